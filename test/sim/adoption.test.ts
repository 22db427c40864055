import { expect, test } from "vitest";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

const one = { replicas: 1, minAvailable: 1 };
const components = [
  { name: "fe", ...one },
  { name: "pf", ...one, members: [{ name: "wrk", ...one }] },
];
const design = { replicas: 1, components, extras: [] };

test("a coherent step leaves out no role that is yet to be adopted", async () => {
  const strategy = { type: "Coherent", maxUnavailable: 2 };
  const steps = [
    { after: 0, do: "create", set: "web", design },
    { after: 5_000, do: "edit", set: "web", which: "all", image: "v3" },
    { after: 800, do: "delete", set: "web", policy: "Orphan" },
    { after: 15_000, do: "create", set: "web", design: { ...design, strategy } },
  ];
  for (let seed = 0; seed < 40; seed++) {
    const { cluster } = generateScenario(seed);
    const { violation } = await run({ seed, cluster: { ...cluster, hop: 80, turn: 50 }, steps });
    expect(violation, `seed ${seed}`).toBeUndefined();
  }
});
