/** `npm run bench:planner`: what planning costs at two sizes, without a cluster. */
import { Command } from "commander";
import { multipleOf, someOf } from "./flags.ts";
import { measurePlanner } from "./fleet/planner.ts";
import { report } from "./fleet/report.ts";
import { emptyResults } from "./fleet/results.ts";
import { type ShapeName, shapeNames } from "./shapes.ts";

const oneSet = shapeNames.filter((shape) => shape !== "many");
const { shapes, pods } = new Command("npm run bench:planner --")
  .option("--shapes <list>", "what to plan", someOf(oneSet), oneSet)
  .option("--pods <n>", "the smaller size; the larger is ten times it", multipleOf(4), 10_000)
  .parse()
  .opts<{ shapes: ShapeName[]; pods: number }>();

console.log(report({ ...emptyResults(), planner: await measurePlanner(shapes, pods) }));
