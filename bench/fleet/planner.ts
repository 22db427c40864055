import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { situations } from "../../test/sim/growth/situations.ts";
import type { ShapeName } from "../shapes.ts";
import type { PlannerFigures } from "./results.ts";
import { type Row, ratio, type Section } from "./rows.ts";

async function inWorker<T>(file: string, ...args: readonly (string | number)[]): Promise<T> {
  const node = ["--import=tsx", "--expose-gc", "--max-old-space-size=8192"];
  const worker = fileURLToPath(new URL(file, import.meta.url));
  const all = [...node, worker, ...args.map(String)];
  return JSON.parse((await promisify(execFile)(process.execPath, all)).stdout);
}

/** Each size gets a process of its own, so that neither inherits the other's heap. */
export async function measurePlanner(
  shapes: readonly ShapeName[],
  pods: number,
): Promise<PlannerFigures[]> {
  const figures: PlannerFigures[] = [];
  // Sets are planned apart, so `many` has nothing to show here.
  for (const shape of shapes.filter((it) => it !== "many")) {
    for (const size of [pods, pods * 10]) {
      process.stderr.write(`planner ${shape}, ${size} pods\n`);
      figures.push(await inWorker("planner-worker.ts", shape, size));
    }
  }
  return figures;
}

/** The whole engine in memory, where an event could cost as much as there are pods. */
export async function measureGrowth(pods: number): Promise<Section> {
  const rows: Row[] = [];
  for (const [position, { name }] of situations.entries()) {
    process.stderr.write(`planner: ${name}\n`);
    const [small, large] = await inWorker<[number, number]>(
      "planner-growth-worker.ts",
      position,
      pods,
      pods * 10,
    );
    rows.push(ratio(name, large, small, "ms", 2));
  }
  return [`${pods * 10} pods over ${pods}`, rows];
}
