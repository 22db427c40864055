import type { Place } from "../../api/yaml/read.ts";
import { CliError, ExitCode } from "../errors.ts";

export interface Position extends Place {
  readonly file: string;
}

export function formatPosition({ file, line, column }: Position): string {
  return `${file}:${line}:${column}`;
}

/** A file that cannot be read as Kubernetes objects. */
export class ManifestError extends CliError {
  override readonly name = "ManifestError";
  readonly where: Position | string;
  readonly problem: string;

  constructor(where: Position | string, problem: string) {
    super(
      `${typeof where === "string" ? where : formatPosition(where)}: ${problem}`,
      ExitCode.usage,
    );
    this.where = where;
    this.problem = problem;
  }
}

/** Splits a Kubernetes field path, such as `spec.cliques[1].labels[grove.io/name]`. */
export function splitPath(path: string): string[] {
  return [...path.matchAll(/\[([^\]]*)\]|([^.[]+)/g)].map((match) => match[1] ?? match[2] ?? "");
}
