import { Command, InvalidArgumentError } from "commander";
import { explain } from "./report.ts";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

interface Options {
  readonly seeds: number;
  readonly from: number;
  readonly seed?: number;
  readonly keepGoing?: boolean;
}

function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

async function replay(seed: number): Promise<boolean> {
  const scenario = generateScenario(seed);
  const { violation, history } = await run(scenario, { history: true });
  console.log(violation ? await explain(scenario, violation, Infinity) : history.join("\n"));
  return violation === undefined;
}

async function sweep({ seeds, from, keepGoing }: Options): Promise<boolean> {
  const totals = new Map<string, number>();
  let failures = 0;
  for (let seed = from; seed < from + seeds; seed++) {
    const scenario = generateScenario(seed);
    const { violation, tally } = await run(scenario);
    for (const [what, count] of tally) totals.set(what, (totals.get(what) ?? 0) + count);
    if (violation && !keepGoing) {
      console.log(await explain(scenario, violation, 60));
      return false;
    }
    if (violation)
      console.log(`Seed ${seed} breaks check ${violation.check}: ${violation.message}`);
    failures += Number(violation !== undefined);
    if ((seed - from + 1) % 1_000 === 0) console.log(`${seed - from + 1} seeds run`);
  }
  for (const [what, count] of [...totals].sort())
    console.log(`${String(count).padStart(9)}  ${what}`);
  console.log(`${seeds - failures} of ${seeds} seeds passed, from seed ${from} on.`);
  return failures === 0;
}

const options = new Command("npm run sim --")
  .description("Runs the operator against a model cluster, with faults chosen by a seed.")
  .option("--seeds <count>", "how many seeds to run", wholeNumber, 1_000)
  .option("--from <seed>", "the first of them", wholeNumber, 0)
  .option("--keep-going", "list every failing seed, instead of explaining the first")
  .option(
    "--seed <seed>",
    "run only this one, and print its history (shrunk, if it fails)",
    wholeNumber,
  )
  .parse()
  .opts<Options>();
const passed = await (options.seed === undefined ? sweep(options) : replay(options.seed));
process.exitCode = passed ? 0 : 1;
