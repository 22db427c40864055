import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { ShapeName } from "../shapes.ts";
import type { PlannerFigures } from "./results.ts";

const worker = fileURLToPath(new URL("planner-worker.ts", import.meta.url));

/** Each size gets a process of its own, so that neither inherits the other's heap. */
export async function measurePlanner(
  shapes: readonly ShapeName[],
  pods: number,
): Promise<PlannerFigures[]> {
  const node = ["--import=tsx", "--expose-gc", "--max-old-space-size=8192"];
  const figures: PlannerFigures[] = [];
  // Sets are planned apart, so `many` has nothing to show here.
  for (const shape of shapes.filter((it) => it !== "many")) {
    for (const size of [pods, pods * 10]) {
      process.stderr.write(`planner ${shape}, ${size} pods\n`);
      const args = [...node, worker, shape, String(size)];
      figures.push(JSON.parse((await promisify(execFile)(process.execPath, args)).stdout));
    }
  }
  return figures;
}
