import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";

export const chartDirectory = fileURLToPath(new URL("../../chart", import.meta.url));

/** A program from `COPPICE_KUBE_BIN` or PATH, if it is installed. */
export function findProgram(name: string): string | undefined {
  const { COPPICE_KUBE_BIN = "", PATH = "" } = process.env;
  return [COPPICE_KUBE_BIN, ...PATH.split(delimiter)]
    .filter((directory) => directory !== "")
    .map((directory) => join(directory, name))
    .find((path) => existsSync(path));
}

export const helm = findProgram("helm");

/** The objects that `helm install` would create, without the CRDs. Needs `helm`. */
export function renderChart(values: object = {}, namespace = "coppice-system") {
  const args = ["template", "coppice", chartDirectory, "--namespace", namespace, "--values", "-"];
  const input = JSON.stringify(values);
  const text = execFileSync(helm ?? "helm", args, { input, encoding: "utf8", stdio: "pipe" });
  return parseAllDocuments(text)
    .map((document) => document.toJS())
    .filter((object) => object !== null);
}
