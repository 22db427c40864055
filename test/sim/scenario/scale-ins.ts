/** Steps that leave gaps in replica indices, and that move group replicas between gangs. */
import type { Random } from "../model/random.ts";
import type { Step } from "./scenario.ts";

/** Puts them after a step of the set `web`, where there is one. */
export function withScaleIns(random: Random, steps: readonly Step[]): Step[] {
  if (!random.chance(0.15)) return [...steps];
  const set = "web";
  const which = () => random.int(0, 99) / 100;
  const soon = () => random.int(0, random.pick([20, 300, 3_000, 30_000]));
  const group = which();
  const ofSet = random.chance(0.4);
  const scale = (after: number, replicas: number): Step =>
    ofSet
      ? { after, set, do: "scale", replicas }
      : { after, set, do: "scale-group", which: group, replicas };
  const minimum = (): Step => {
    const minAvailable = random.int(1, 3);
    return { after: soon(), set, do: "group-minimum", which: group, minAvailable };
  };
  const fault = (): Step => {
    const kind = random.pick(["crashes", "crashes", "flaps", "deleted"] as const);
    return { after: soon(), do: "pod", which: which(), fault: kind, for: 100_000 };
  };
  const crash = (): Step => ({
    after: 0,
    do: "crash",
    writes: random.int(0, 4),
    when: "after",
    for: 0,
  });
  const sometimes = (step: () => Step) => (random.chance(0.4) ? [step()] : []);
  const added = [
    scale(soon(), 3),
    { ...fault(), after: 30_000 },
    ...sometimes(minimum),
    ...sometimes(crash),
    scale(soon(), random.int(1, 2)),
    ...sometimes(fault),
    ...sometimes(() => scale(soon(), random.int(1, 3))),
    ...sometimes(minimum),
  ];
  return steps.toSpliced(random.int(1, steps.length), 0, ...added);
}
