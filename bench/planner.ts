/** `npm run bench:planner`: what planning costs at two sizes, without a cluster. */

import { Command, Option } from "commander";
import { multipleOf, someOf } from "./flags.ts";
import { measureGrowth, measurePlanner } from "./fleet/planner.ts";
import { report } from "./fleet/report.ts";
import { emptyResults } from "./fleet/results.ts";
import { table } from "./fleet/rows.ts";
import { type ShapeName, shapeNames } from "./shapes.ts";

const oneSet = shapeNames.filter((shape) => shape !== "many");
const { shapes, pods, enginePods, only } = new Command("npm run bench:planner --")
  .option("--shapes <list>", "what to plan", someOf(oneSet), oneSet)
  .option("--pods <n>", "the smaller size; the larger is ten times it", multipleOf(4), 10_000)
  .option(
    "--engine-pods <n>",
    "the same for the rows that run the whole engine",
    multipleOf(4),
    400,
  )
  .addOption(new Option("--only <rows>", "one of the two tables").choices(["planner", "engine"]))
  .parse()
  .opts<{ shapes: ShapeName[]; pods: number; enginePods: number; only?: string }>();

if (only !== "engine")
  console.log(report({ ...emptyResults(), planner: await measurePlanner(shapes, pods) }));
if (only !== "planner") console.log(table([await measureGrowth(enginePods)]).join("\n"));
