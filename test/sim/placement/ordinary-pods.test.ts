/** A set keeps its room from pods that only kube-scheduler knows of. */

import { expect, test } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { isPlaceholder, placeholderLabel } from "../../support/placeholders.ts";
import { withStrategy } from "../../support/scenario/edits.ts";
import type { Priority } from "../scenario/scenario.ts";
import { atEveryWrite, Rig } from "./rig.ts";

type Strategy = "RollingRecreate" | "Coherent";

const version = (revision: string, type: Strategy = "RollingRecreate") =>
  withStrategy({ type })(workload("elastic", { each: { annotations: { revision } } }));

/** The set has every node, and two batch pods wait. */
async function contended(seed: number, priority?: Priority, type?: Strategy): Promise<Rig> {
  const rig = new Rig(10, seed);
  rig.apply(version("1", type));
  await rig.wait(10);
  rig.submit(2, priority);
  await rig.wait(5);
  return rig;
}

function expectKept(rig: Rig, revision: string, when?: string): void {
  expect(
    {
      revisions: rig.running("w").map(({ metadata }) => metadata.annotations?.revision),
      placeholders: rig.server.storage.all(pods).filter(isPlaceholder),
      victims: rig.victims,
      faults: rig.faults,
    },
    when,
  ).toEqual({ revisions: Array(10).fill(revision), placeholders: [], victims: [], faults: [] });
}

test.for([
  { type: "RollingRecreate", priority: "low", stop: 1 },
  { type: "RollingRecreate", priority: undefined, stop: 1 },
  { type: "RollingRecreate", priority: undefined, stop: 20_000 },
  { type: "Coherent", priority: undefined, stop: 1 },
  { type: "Coherent", priority: "low", stop: 20_000 },
] as const)(
  "a $type rollout keeps its nodes from priority $priority, where pods stop in $stop ms",
  async ({ type, priority, stop }) => {
    for (const seed of [0, 1]) {
      const rig = await contended(seed, priority, type);
      rig.stopMilliseconds = () => stop;
      rig.scheduleMilliseconds = 1;
      rig.apply(version("2", type));
      await rig.wait(300);
      expectKept(rig, "2", `seed ${seed}`);
    }
  },
);

test("and whenever the operator is killed", () =>
  atEveryWrite(async (writes) => {
    const rig = await contended(writes);
    rig.killAfter(writes);
    rig.apply(version("2"));
    await rig.wait(120);
    expectKept(rig, "2", `killed after ${writes}`);
    return rig;
  }, 11));

test.for([
  { across: "nothing else", disturb: () => {} },
  { across: "a restart of kube-scheduler", disturb: (rig: Rig) => rig.scheduler.restart(2_000) },
  { across: "a restart of the operator", disturb: (rig: Rig) => rig.kill() },
])("a deleted pod's room is kept for its replacement, across $across", async ({ disturb }) => {
  const rig = await contended(0);
  rig.stopMilliseconds = () => 25_000;
  rig.server.delete(rig.pod("w-0-a-0"), {}, "user");
  await rig.wait(3);
  disturb(rig);
  await rig.wait(60);
  expectKept(rig, "1");
});

test("a pod that was lost at once gets its room back from a lower priority", async () => {
  const rig = await contended(0, "low");
  rig.scheduleMilliseconds = 1;
  rig.server.delete(rig.pod("w-0-x-0-b-0"), { gracePeriodSeconds: 0 }, "user");
  await rig.wait(30);
  expect([rig.running("w").length, rig.faults]).toEqual([10, []]);
});

test.for([0.1, 0.3, 1, 3])(
  "a set that is deleted %f s into a rollout keeps no room",
  async (seconds) => {
    const rig = await contended(0);
    rig.apply(version("2"));
    await rig.wait(seconds);
    rig.delete(podCliqueSets, "w");
    rig.submit(8);
    await rig.wait(30);
    expect([rig.running("batch").length, rig.server.storage.all(pods).length]).toEqual([10, 10]);
  },
);

test("a placeholder gives way to a replacement that needs its quota", async () => {
  const rig = new Rig(2);
  const gpusOf = (pod) => Number(pod.spec.containers[0].resources?.limits?.["nvidia.com/gpu"] ?? 0);
  const used = () => rig.server.storage.all(pods).reduce((sum, pod) => sum + gpusOf(pod), 0);
  rig.forbid(
    ({ verb, resource, body }) =>
      verb === "create" && resource === pods && used() + gpusOf(body) > 16,
  );
  const sized = (gpus: number) => {
    const containers = [
      { name: "main", image: "app", resources: { limits: { "nvidia.com/gpu": `${gpus}` } } },
    ];
    return setOf("w", { cliques: [clique("a", 2, { minAvailable: 1, podSpec: { containers } })] });
  };
  rig.apply(sized(4));
  await rig.wait(10);
  rig.submit(1, "low");
  await rig.wait(5);
  rig.apply(sized(8));
  await rig.wait(300);
  expect(rig.running("w").map(gpusOf)).toEqual([8, 8]);
});

test("a placeholder that lost its annotation unseen is deleted", async () => {
  const rig = new Rig(1);
  const metadata = { name: "w-0-a-0-placeholder", labels: { [placeholderLabel]: "true" } };
  const containers = [{ name: "main", image: "app" }];
  rig.create(pods, {
    metadata,
    spec: { containers, schedulingGates: [{ name: placeholderLabel }] },
  });
  await rig.wait(10);
  expect(rig.find(pods, metadata.name)).toBeUndefined();
});
