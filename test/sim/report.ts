import type { Violation } from "./checks/check.ts";
import { describeScenario } from "./describe.ts";
import { run } from "./run.ts";
import type { Scenario } from "./scenario/scenario.ts";
import { shrink } from "./scenario/shrink.ts";

export function describeFailure(seed: number, { check, message }: Violation): string {
  return `Seed ${seed} breaks check ${check}: ${message}`;
}

/** Shrinks a failing scenario, and tells how it fails with the last `lines` of its history. */
export async function explain(failing: Scenario, found: Violation, lines: number): Promise<string> {
  const scenario = await shrink(
    failing,
    async (it) => (await run(it)).violation?.check === found.check,
  );
  const { violation, history } = await run(scenario, { history: true });
  const indent = (line: string) => `  ${line}`;
  return [
    describeFailure(failing.seed, violation ?? found),
    `Shrunk from ${failing.steps.length} steps to ${scenario.steps.length}:`,
    ...describeScenario(scenario).map(indent),
    history.length > lines
      ? `The last ${lines} of ${history.length} happenings:`
      : "What happened:",
    ...history.slice(-lines).map(indent),
    `See it all with: npm run sim -- --seed ${failing.seed}`,
  ].join("\n");
}
