import { expect, test } from "vitest";
import { Label } from "../../src/api/labels.ts";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

const one = { replicas: 1, minAvailable: 1 };
const set = "web";
const create = (component: object) => ({
  do: "create",
  set,
  design: { replicas: 1, components: [component], extras: [] },
});
const group = (members: string[], rollingUpdate?: object) => ({
  name: "pf",
  replicas: 3,
  minAvailable: 1,
  rollingUpdate,
  members: members.map((name) => ({ name, ...one })),
});

async function violationAfter(steps: object[]) {
  const cluster = { ...generateScenario(0).cluster, gangs: "unenforced", podStart: 200 };
  return (await run({ seed: 0, cluster, steps })).violation;
}

test("a group's surge retires while a replica that its partition holds is down", async () => {
  const steps = [
    { after: 0, ...create(group(["wrk"], { maxSurge: 1, maxUnavailable: 0, partition: 1 })) },
    { after: 30_000, do: "pod", which: "all", fault: "crashes", for: 60_000 },
    { after: 2_000, do: "edit", set, which: "all", image: "v2" },
  ];
  expect(await violationAfter(steps)).toBeUndefined();
});

test("a held pod stays, though nobody remembers its hash", async () => {
  const rollingUpdate = { partition: 1 };
  const steps = [
    { after: 0, ...create({ name: "fe", replicas: 2, minAvailable: 1, rollingUpdate }) },
    { after: 30_000, do: "edit", set, which: "all", image: "v2" },
    { after: 30_000, do: "crash", writes: 0, when: "before", for: 20_000 },
    { after: 10, do: "pod", which: 0, fault: "flaps", for: 100 },
    { after: 5_000, do: "relabel", which: "all", labels: [Label.templateHash], is: "removed" },
  ];
  expect(await violationAfter(steps)).toBeUndefined();
});

test.for([0, 1])(
  "adopted group replicas take the new set's members, but for the %i held",
  async (partition) => {
    const steps = [
      { after: 0, ...create(group(["ldr"])) },
      { after: 30_000, do: "delete", set, policy: "Orphan" },
      { after: 15_000, ...create(group(["ldr", "wrk"], { partition })) },
    ];
    expect(await violationAfter(steps)).toBeUndefined();
  },
);
