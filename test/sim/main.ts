import { fork } from "node:child_process";
import { once } from "node:events";
import { Command, InvalidArgumentError } from "commander";
import { describeFailure, explain } from "./report.ts";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

interface Options {
  readonly seeds: number;
  readonly from: number;
  readonly jobs: number;
  readonly seed?: number;
  readonly check?: string;
  readonly keepGoing?: boolean;
  readonly shrink: boolean;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

async function replay(seed: number, shrinks: boolean): Promise<boolean> {
  const scenario = generateScenario(seed);
  const { violation, history } = await run(scenario, { history: true });
  if (violation && shrinks) console.log(await explain(scenario, violation, Infinity));
  else
    console.log(
      [...history, violation ? describeFailure(seed, violation) : "It passes."].join("\n"),
    );
  return violation === undefined;
}

async function sweep({ seeds, from, check = "", keepGoing, shrink }: Options): Promise<boolean> {
  const totals = new Map<string, number>();
  let failures = 0;
  for (let seed = from; seed < from + seeds; seed++) {
    const scenario = generateScenario(seed);
    const { violation, counts } = await run(scenario);
    for (const [what, count] of counts) totals.set(what, (totals.get(what) ?? 0) + count);
    if (violation?.check.startsWith(check) && !keepGoing) {
      console.log(
        shrink ? await explain(scenario, violation, 60) : describeFailure(seed, violation),
      );
      return false;
    }
    if (violation) console.log(describeFailure(seed, violation));
    failures += Number(violation !== undefined);
    if ((seed - from + 1) % 1_000 === 0) console.log(`${seed - from + 1} seeds run`);
  }
  for (const [what, count] of [...totals].sort())
    console.log(`${String(count).padStart(9)}  ${what}`);
  console.log(`${seeds - failures} of ${seeds} seeds passed, from seed ${from} on.`);
  return failures === 0;
}

/** Each process sweeps a part of the range, and reports on that. */
async function sweepInParts({ seeds, from, jobs }: Options): Promise<boolean> {
  const start = (job: number) => from + Math.floor((seeds * job) / jobs);
  const parts = Array.from({ length: jobs }, async (_, job) => {
    const range = ["--from", `${start(job)}`, "--seeds", `${start(job + 1) - start(job)}`];
    const child = fork(import.meta.filename, [...process.argv.slice(2), ...range, "--jobs", "1"]);
    process.once("SIGTERM", () => child.kill());
    await once(child, "exit");
    return child.exitCode === 0;
  });
  return (await Promise.all(parts)).every(Boolean);
}

const options = new Command("npm run sim --")
  .description("Runs the operator against a model cluster, with faults chosen by a seed.")
  .option("--seeds <count>", "how many seeds to run", wholeNumber, 1_000)
  .option("--from <seed>", "the first of them", wholeNumber, 0)
  .option("--jobs <count>", "how many processes share the seeds", wholeNumber, 1)
  .option("--check <name>", "go on until a check whose name starts so fails")
  .option("--keep-going", "list every failing seed, instead of explaining the first")
  .option(
    "--seed <seed>",
    "run only this one, and print its history (shrunk, if it fails)",
    wholeNumber,
  )
  .option("--no-shrink", "report a failure as it is, without looking for a simpler one")
  .parse()
  .opts<Options>();
const passed = await (options.seed === undefined
  ? (options.jobs > 1 ? sweepInParts : sweep)(options)
  : replay(options.seed, options.shrink));
process.exitCode = passed ? 0 : 1;
