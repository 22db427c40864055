import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";
import { findProgram, pathDirectories } from "../../src/sandbox/binaries/binaries.ts";
import { cacheDirectory } from "../../src/sandbox/binaries/locate.ts";

export const chartDirectory = fileURLToPath(new URL("../../chart", import.meta.url));

/** A program from where the sandbox finds its own, if it is installed. */
export function installed(name: string): string | undefined {
  const { env } = process;
  const named = env.COPPICE_KUBE_BIN ? [env.COPPICE_KUBE_BIN] : [];
  return findProgram(name, [...named, ...pathDirectories(env), cacheDirectory(env)]);
}

export const helm = installed("helm");

/** The objects that `helm install` would create; the CRDs only if `values` ask. Needs `helm`. */
export function renderChart(values: object = {}, namespace = "coppice-system") {
  const args = ["template", "coppice", chartDirectory, "--namespace", namespace, "--values", "-"];
  const input = JSON.stringify({ crds: { enabled: false }, ...values });
  const text = execFileSync(helm ?? "helm", args, { input, encoding: "utf8", stdio: "pipe" });
  return parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter((object) => object !== null);
}
