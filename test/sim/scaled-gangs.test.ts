import { expect, test } from "vitest";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

const one = { replicas: 1, minAvailable: 1 };
const members = [{ name: "wrk", ...one }];
const components = [
  { name: "fe", ...one },
  { name: "pf", ...one, members, rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
];

test("a scaled gang is not released once an update has taken its base down", async () => {
  for (let seed = 0; seed < 40; seed++) {
    // Nothing goes down before the second of the edit is over, so its end must meet the surge.
    const steps = [
      { after: 0, do: "create", set: "web", design: { replicas: 1, components } },
      { after: 30_400 + 10 * seed, do: "edit", set: "web", which: "all", image: "v2" },
    ];
    const cluster = { ...generateScenario(seed).cluster, gangs: "built-in", hop: 80, turn: 0 };
    const { violation } = await run({ seed, cluster, steps });
    expect(violation, `seed ${seed}`).toBeUndefined();
  }
});
