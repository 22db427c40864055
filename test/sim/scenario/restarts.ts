import type { Random } from "../model/random.ts";
import type { Step, UserAction } from "./scenario.ts";

const policies = [
  "RecreateGroupOnPodRestart",
  "RecreateGroupOnPodRestart",
  "RecreateGroupAfterStart",
] as const;

/** Gives sets a restart policy, and adds what it acts on. Without a `which`, the policy is the set's. */
export function withRestarts(random: Random, steps: readonly Step[]): Step[] {
  const fraction = () => random.int(0, 99) / 100;
  const policy = (set: string, mayBeNone: boolean): UserAction => {
    const restartPolicy = mayBeNone && random.chance(0.3) ? "None" : random.pick(policies);
    const limited = restartPolicy !== "None" && random.chance(0.3);
    return {
      set,
      do: "restart-policy",
      which: random.chance(0.6) ? fraction() : undefined,
      restartPolicy,
      maxGroupRestarts: limited ? random.int(0, 2) : undefined,
    };
  };
  return steps.flatMap((step): Step[] => {
    if (step.do === "create") return [step, { after: 0, ...policy(step.set, false) }];
    if (random.chance(0.6)) return [step];
    const after = random.int(0, random.pick([20, 3_000, 30_000]));
    const fault = random.pick(["crashes", "crashes", "deleted", "vanishes", "failed"] as const);
    const added = random.weighted<Step>([
      [5, { after, do: "pod", which: fraction(), fault, for: random.pick([100, 8_000]) }],
      [2, { after, ...policy("web", true) }],
      [2, { after, set: "web", do: "restart", which: fraction() }],
    ]);
    return [step, added];
  });
}
