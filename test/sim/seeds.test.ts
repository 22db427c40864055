import { expect, test } from "vitest";
import { runBundled } from "./bundle.ts";
import { explain } from "./report.ts";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";
import { shrink } from "./scenario/shrink.ts";

async function pass(seed: number): Promise<void> {
  const scenario = generateScenario(seed);
  const { violation } = await run(scenario);
  if (violation) expect.fail(await explain(scenario, violation, 60));
}

test("the first 100 seeds keep every invariant", { timeout: 600_000 }, async () => {
  const { stdout, stderr } = await runBundled(["--seeds", "100"]);
  expect(stdout + stderr).toContain("100 of 100 seeds passed");
});

test.each([
  { seed: 3047, where: "a replica restarts beside an orphan of an earlier set" },
  { seed: 50000055, where: "a group scales in while its crashing member is being removed" },
  { seed: 30000334, where: "a webhook strips a placeholder's annotation" },
  { seed: 20001601, where: "placeholders crowd a node that a pod is about to be released for" },
])("seed $seed, where $where, keeps every invariant", ({ seed }) => pass(seed));

test("a seed always plays out the same way", async () => {
  const historyOf = async () => (await run(generateScenario(7), { history: true })).history;
  const history = await historyOf();
  expect(history.length).toBeGreaterThan(20);
  expect(await historyOf()).toEqual(history);
});

test("shrinking leaves only what a failure needs", async () => {
  const needed = ["create", "crash"];
  const fails = ({ steps }: ReturnType<typeof generateScenario>) =>
    needed.every((kind) => steps.some((step) => step.do === kind));
  const failing = Array.from({ length: 50 }, (_, seed) => generateScenario(seed)).find(fails);
  const { steps } = await shrink(failing as never, async (scenario) => fails(scenario));
  expect(steps.map((step) => step.do).sort()).toEqual(needed.toSorted());
  expect(steps.find((step) => step.do === "create")).toMatchObject({ design: { replicas: 1 } });
});
