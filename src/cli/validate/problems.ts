import type { Findings } from "../../api/findings.ts";
import type { Manifest } from "../manifests/manifests.ts";
import type { Position } from "../manifests/position.ts";
import { type Line, styled } from "../text.ts";

/** Without a line, it is about the whole file. */
export interface Problem extends Partial<Position> {
  readonly file: string;
  readonly severity: "error" | "warning";
  readonly path?: string;
  readonly message: string;
}

export function problemsOf({ locate }: Manifest, { faults, warnings }: Findings): Problem[] {
  const problem = (
    severity: Problem["severity"],
    path: string | undefined,
    message: string,
  ): Problem => ({
    ...locate(path),
    severity,
    path,
    message,
  });
  return [
    ...faults.map(({ path, message }) => problem("error", path, message)),
    ...warnings.map((warning) => {
      const [, path, message = warning] = /^(\S+): (.*)$/s.exec(warning) ?? [];
      return problem("warning", path, message);
    }),
  ].sort(byPosition);
}

export function byPosition(a: Problem, b: Problem): number {
  return (a.line ?? 0) - (b.line ?? 0) || (a.column ?? 0) - (b.column ?? 0);
}

/** In the form that compilers use, so that editors and CI systems can link it. */
export function renderProblem({ file, line, column, severity, path, message }: Problem): Line {
  return [
    styled("bold", `${file}${line === undefined ? "" : `:${line}:${column}`}: `),
    styled(severity === "error" ? "red" : "yellow", `${severity}: `),
    styled("dim", path ? `${path}: ` : ""),
    message,
  ];
}
