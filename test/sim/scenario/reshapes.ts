import type { Random } from "../model/random.ts";
import { type Step, shapeEdits } from "./scenario.ts";

/** Edits of a set's shape come between the other steps, alone or in quick succession. */
export function withReshapes(random: Random, steps: readonly Step[]): Step[] {
  if (!random.chance(0.3)) return [...steps];
  const reshape = (set: string, longest: number): Step => ({
    after: random.int(0, longest),
    set,
    do: "reshape",
    edit: random.pick(shapeEdits),
    which: random.int(0, 99) / 100,
  });
  return steps.flatMap((step): Step[] => {
    if (!("set" in step)) return [step];
    if (step.do === "create")
      return [step, { ...reshape(step.set, 0), after: random.pick([300, 30_000, 30_000]) }];
    const longest = random.pick([20, 3_000, 60_000]);
    return random.chance(0.4) ? [step, reshape(step.set, longest)] : [step];
  });
}
