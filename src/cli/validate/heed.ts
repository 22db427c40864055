/** The checks of `validate`, for commands that go on to use what they read. */
import type { Findings } from "../../api/findings.ts";
import { QuietExit } from "../errors.ts";
import { type Manifest, readManifests } from "../manifests/manifests.ts";
import { print } from "../output.ts";
import { isOurs, shapeFaults } from "./check.ts";
import { type Problem, problemsOf, renderProblem } from "./problems.ts";

/** Reads objects of any kind, and stops if one of ours does not fit its schema. */
export async function readWellFormed(paths: readonly string[]): Promise<Manifest[]> {
  const manifests = await readManifests(paths, (position, message) =>
    show([{ ...position, severity: "warning", message }]),
  );
  const ours = manifests.filter(({ object }) => isOurs(object));
  show(ours.flatMap((it) => problemsOf(it, { faults: shapeFaults(it.object), warnings: [] })));
  return manifests;
}

/** Shows what was found, where it was written, and stops at a fault. */
export function heed(manifest: Manifest, findings: Findings): void {
  show(problemsOf(manifest, findings));
}

function show(problems: readonly Problem[]): void {
  print(problems.map(renderProblem), process.stderr);
  if (problems.some(({ severity }) => severity === "error")) throw new QuietExit();
}
