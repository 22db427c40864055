import { AsyncLocalStorage } from "node:async_hooks";
import { join } from "node:path";
import { podCliqueSets } from "../../src/api/index.ts";
import { runCommandLine } from "../../src/cli/program.ts";
import { scratch } from "./scratch.ts";

const captures = new AsyncLocalStorage<{ stdout: string; stderr: string }>();

// Tests run concurrently, so what is written goes to whichever command line wrote it.
for (const name of ["stdout", "stderr"] as const) {
  const write = process[name].write.bind(process[name]);
  process[name].write = (...args: Parameters<typeof write>) => {
    const capture = captures.getStore();
    if (!capture) return write(...args);
    capture[name] += args[0];
    return true;
  };
}

/** Runs a command line in this process, which spares each call the start of a new one. */
export async function cli(...args: string[]) {
  const capture = { stdout: "", stderr: "" };
  const code = await captures.run(capture, () => runCommandLine(args));
  return { code, ...capture };
}

/** The same, with the flags for a test's cluster and namespace. */
export function cliIn(cluster: { kubeconfig: string }, ns: { name: string }) {
  const run = (...args: string[]) =>
    cli(...args, "--kubeconfig", cluster.kubeconfig, "-n", ns.name);
  const json = async (...args: string[]) => JSON.parse((await run(...args, "-o", "json")).stdout);
  return Object.assign(run, { json });
}

/** Writes text, or a set as JSON, to a scratch file. */
export function fileOf(content: string | object): string {
  const { apiVersion, kind } = podCliqueSets;
  const text =
    typeof content === "string" ? content : JSON.stringify({ apiVersion, kind, ...content });
  return join(scratch({ "set.yaml": text }), "set.yaml");
}
