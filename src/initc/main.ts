import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Access, inClusterAccess } from "../kube/access.ts";
import { createClient } from "../kube/client.ts";
import { sleep, systemClock } from "../kube/clock.ts";
import { messageOf } from "../kube/errors.ts";
import type { Logger } from "../kube/log.ts";
import { cliqueVariable, parseFlags, usage } from "./flags.ts";
import { readingTransport } from "./transport.ts";
import { waitForCliques } from "./wait.ts";

function say(first: object | string, message?: string): void {
  const { err, error = err }: { err?: unknown; error?: unknown } = Object(first);
  const cause = error === undefined ? "" : `: ${messageOf(error)}`;
  process.stdout.write(`${new Date().toISOString()} ${message ?? first}${cause}\n`);
}

// Plain lines for `kubectl logs`, without the weight of a logging library in every pod.
const log: Logger = { debug() {}, info: say, warn: say, error: say, child: () => log };

/** The kubelet may mount the Secret before Kubernetes has put the token in, and add it later. */
async function accessOnceMounted(directory: string): Promise<Access> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await inClusterAccess(directory);
    } catch (error) {
      if (Object(error).code !== "ENOENT") throw error;
      if (attempt === 0) say({ error }, "Waiting for the service account's token");
      await sleep(systemClock, 250);
    }
  }
}

async function main(args: readonly string[]): Promise<void> {
  const { needs, help, serviceAccountDirectory, podInfoDirectory } = parseFlags(args);
  if (help) {
    process.stdout.write(usage);
    return;
  }
  const namespace = (await readFile(join(podInfoDirectory, "namespace"), "utf8")).trim();
  const access = await accessOnceMounted(serviceAccountDirectory);
  const api = createClient(readingTransport(access), systemClock);
  say(`Starting after ${needs.map(({ clique, count }) => `${count} of ${clique}`).join(", ")}`);
  const clique = process.env[cliqueVariable];
  await waitForCliques({ api, clock: systemClock, log, namespace, clique, needs }).done;
  say("Everything that this pod waits for is up");
}

function fail(why: string): never {
  process.stderr.write(`grove-initc: ${why}\n`);
  process.exit(1);
}

// Process 1 of a container ignores every signal that it has no handler for.
for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => fail(`stopped by ${signal}`));

main(process.argv.slice(2)).then(
  () => process.exit(0),
  (error) => fail(messageOf(error)),
);
