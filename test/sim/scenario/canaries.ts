import type { Random } from "../model/random.ts";
import type { Step } from "./scenario.ts";

/** Partitions come with some edits, and are lowered and raised between the other steps. */
export function withCanaries(random: Random, steps: readonly Step[]): Step[] {
  if (!random.chance(0.25)) return [...steps];
  const partition = (set: string, after: number): Step => ({
    after,
    set,
    do: "partition",
    which: random.chance(0.6) ? "all" : random.int(0, 99) / 100,
    partition: random.pick([0, 1, 1, 1, 2, 2, 3]),
  });
  return steps.flatMap((step): Step[] => {
    if (!("set" in step)) return [step];
    if (step.do === "create") {
      const edit: Step = { after: 30_000, set: step.set, do: "edit", which: "all", image: "v2" };
      return [step, partition(step.set, 0), ...(random.chance(0.5) ? [edit] : [])];
    }
    const after = random.int(0, random.pick([20, 3_000, 60_000]));
    return random.chance(0.3) ? [step, partition(step.set, after)] : [step];
  });
}
