/** `npm run bench`: the operator against Kubernetes' own controllers, on a real control plane. */
import { writeFileSync } from "node:fs";
import { Command } from "commander";
import { messageOf } from "../src/kube/errors.ts";
import { multipleOf, someOf } from "./flags.ts";
import { chart } from "./fleet/chart.ts";
import { measureCommands } from "./fleet/commands.ts";
import { measureMemory } from "./fleet/memory.ts";
import { measurePlanner } from "./fleet/planner.ts";
import { baselineOf, report, summary, type Which } from "./fleet/report.ts";
import {
  emptyResults,
  type Figures,
  loadResults,
  type Results,
  saveResults,
  type Trial,
  titleOf,
} from "./fleet/results.ts";
import { runTrial } from "./fleet/trial.ts";
import { nameOf, shapeNames, workloads } from "./shapes.ts";

const usualMeasures = ["deploy", "scale", "repair", "restart", "rollout", "commands"] as const;
const measures = [...usualMeasures, "delete", "memory", "planner"] as const;
const drivers = ["baseline", "coppice", "statefulsets", "bare"] as const;

interface Flags {
  readonly shapes?: readonly string[];
  readonly measures: readonly (typeof measures)[number][];
  readonly drivers: readonly (typeof drivers)[number][];
  readonly pods: number;
  readonly repeats: number;
  readonly out: string;
  readonly resume?: boolean;
  readonly chart?: string;
  readonly profile?: string;
  readonly spreading: boolean;
}

const help = `
Measures, and the shapes that they take without --shapes:
  deploy   time to Ready, writes and a bystander's requests (wide-gpus, wide, deep, many)
  scale    the same with ten times the pods, once (wide-gpus)
  repair   scale, and then the time to replace a deleted pod
  restart  scale, and then restarts of the operator
  rollout  a tenth of the pods at a time (always fat-gpus)
  commands plan, status, why and topology, with ten times the pods
  delete   a set's deletion, with a stock garbage collector (wide)
  memory   the operator's, among others' pods (always wide-gpus)
  planner  as npm run bench:planner

Shapes are wide, deep, fat and many. With -gpus after the name, each pod takes a GPU.

Drivers:
  baseline      StatefulSets of 2 pods, or for a rollout a Deployment
  coppice       the operator, with the chart's values
  statefulsets  StatefulSets of the same shape
  bare          pods without a controller

One trial:
  npm run bench -- --measures deploy --shapes wide-gpus --drivers coppice --repeats 1`;

const flags = new Command("npm run bench --")
  .option("--measures <list>", "what to measure", someOf(measures), [...usualMeasures])
  .option("--shapes <list>", "what to deploy", someOf(workloads.map(nameOf)))
  .option("--drivers <list>", "what makes the pods", someOf(drivers), drivers.slice(0, 2))
  .option("--pods <n>", "the size of a deploy; the other sizes follow it", multipleOf(4), 1000)
  .option("--repeats <n>", "of each deploy and rollout; the median counts", multipleOf(1), 3)
  .option("--out <file>", "the JSON, written after every step", "build/bench.json")
  .option("--resume", "keep what that file holds, and measure only the rest")
  .option("--chart <file>", "draw the deploys' times as SVG")
  .option(
    "--profile <directory>",
    "save CPU profiles of the operator's deploy, repairs and rollout",
  )
  .option("--no-spreading", "turn kube-scheduler's default topology spread off")
  .addHelpText("after", help)
  .parse()
  .opts<Flags>();

const wants = (measure: Flags["measures"][number]): boolean => flags.measures.includes(measure);

/** One of everything comes first, so that a run that is cut short still fills the table. */
function schedule({ shapes, pods, repeats }: Flags): Trial[] {
  const trialsOf = (measure: Trial["measure"], names: readonly string[], round = 1): Trial[] =>
    workloads
      .filter((workload) => names.includes(nameOf(workload)))
      .flatMap((workload) =>
        flags.drivers.map((driver) => {
          const which: Which = { ...workload, measure, driver: "coppice" };
          const chosen = driver === "baseline" ? baselineOf(which) : { ...which, driver };
          return { ...chosen, pods: measure === "scale" ? pods * 10 : pods, round };
        }),
      );
  const deploys = (round: number): Trial[] =>
    wants("deploy")
      ? trialsOf("deploy", shapes ?? ["wide-gpus", "wide", "deep", "many"], round)
      : [];
  const large = wants("scale") || wants("repair") || wants("restart");
  const trials = [
    ...deploys(1),
    ...trialsOf("rollout", wants("rollout") ? ["fat-gpus"] : []).filter(
      ({ driver }) => driver === "coppice" || driver === "deployment",
    ),
    ...trialsOf("delete", wants("delete") ? (shapes ?? ["wide"]) : []).filter(
      ({ driver }) => driver === "coppice",
    ),
    ...trialsOf("scale", large ? (shapes ?? ["wide-gpus"]) : []),
    ...Array.from({ length: repeats - 1 }, (_, index) => deploys(index + 2)).flat(),
  ];
  // Shapes share a baseline.
  return [...new Map(trials.map((trial) => [titleOf(trial), trial])).values()];
}

const fresh = emptyResults(flags.spreading);
let results = (flags.resume && loadResults(flags.out)) || fresh;
if (results.machine !== fresh.machine) {
  throw new Error(`${flags.out} was measured on ${results.machine}: give another --out`);
}
if (results.trials.some((it) => it.pods !== flags.pods * (it.measure === "scale" ? 10 : 1))) {
  throw new Error(
    `${flags.out} holds trials of another size: give the same --pods, or another --out`,
  );
}

function update(change: Partial<Results>): void {
  results = { ...results, ...change };
  saveResults(flags.out, results);
}

for (const trial of schedule(flags)) {
  const title = titleOf(trial);
  if (results.trials.some((it) => titleOf(it) === title && !it.error)) continue;
  const others = results.trials.filter((it) => titleOf(it) !== title);
  let known: Figures = {};
  const record = (figures: Figures): void => {
    known = { ...known, ...figures };
    update({ trials: [...others, { ...trial, ...known, error: "cut short" }] });
  };
  process.stderr.write(`${title}: `);
  const options = { ...flags, repair: wants("repair"), restart: wants("restart"), record };
  const error = await runTrial(trial, options).then(() => undefined, messageOf);
  update({ trials: [...others, { ...trial, ...known, error }] });
  process.stderr.write(`${error ?? summary({ ...trial, ...known })}\n`);
  if (error) process.exitCode = 1;
}
if (wants("commands") && !results.commands) {
  process.stderr.write(`commands, ${flags.pods * 10} pods\n`);
  update({ commands: await measureCommands(flags.pods * 10) });
}
if (wants("memory") && !results.memory) {
  process.stderr.write(`memory, ${flags.pods * 10} pods\n`);
  update({ memory: await measureMemory(flags.pods * 10) });
}
if (wants("planner") && !results.planner) {
  update({ planner: await measurePlanner(shapeNames, flags.pods * 10) });
}
if (flags.chart) writeFileSync(flags.chart, chart(results, flags.pods));
console.log(`${report(results)}\n\nEvery figure is in ${flags.out}`);
