/** Random edits, evictions and crashes. `QUOTA_SEEDS=500` runs more of them. */
import { expect, test } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { workloads } from "../../../src/api/kueue.ts";
import { createRandom } from "../model/random.ts";
import { QueuedRig, queued, role } from "./queued.ts";

const seeds = Array.from({ length: Number(process.env.QUOTA_SEEDS ?? 3) }, (_, seed) => seed);

test.for(seeds)("seed %i: no pod runs without quota, and none leaks", async (seed) => {
  const random = createRandom(seed, "quota");
  const rig = new QueuedRig(random.int(4, 30), { seed, nodes: 32 });
  // Writes then overtake each other.
  if (seed % 2 === 1) rig.latency = () => rig.random.pick([1, 1, 5, 300]);
  const type = random.pick(["RollingRecreate", "RollingRecreate", "Coherent", "OnDelete"]);
  const rollingUpdate = type === "RollingRecreate" ? { maxSurge: random.int(0, 1) } : undefined;
  const draw = () => ({
    gpus: random.int(1, 2),
    image: `v${random.int(1, 2)}`,
    requests: random.pick([{}, {}, { cpu: `${random.int(1, 2)}` }]),
  });
  const apply = (): void => {
    const added = random.pick([[], [], [role("c", 1, draw())]]);
    const cliqueNames = ["b", ...random.pick([[], added]).map(({ name }) => name)];
    const cliques = [
      role("a", 3, { minAvailable: 2, rollingUpdate, ...draw() }),
      role("b", random.int(1, 2), { minAvailable: 1, ...draw() }),
      ...added,
    ];
    const groups = [
      { name: "x", cliqueNames, replicas: 2, minAvailable: random.pick([1, 1, 2]), rollingUpdate },
    ];
    const template = { cliques, podCliqueScalingGroups: groups, terminationDelay: "1m" };
    rig.apply(queued(template, { replicas: random.int(1, 2), updateStrategy: { type } }));
  };
  const anyWorkload = (): string => random.pick(["w-0", ...rig.workloadNames]);
  const steps = [
    apply,
    apply,
    () => rig.scale(podCliques, "w-0-a", random.int(0, 5)),
    () => rig.scale(podCliqueScalingGroups, "w-0-x", random.int(0, 4)),
    () => rig.kueue.setQuota(random.int(4, 30)),
    () => rig.kueue.evict(anyWorkload(), random.pick(["Preempted", "PodsReadyTimeout"])),
    () => rig.kueue.setActive(anyWorkload(), random.int(0, 1) === 1),
    () => rig.kueue.requeue(),
    () => rig.delete(workloads, anyWorkload()),
    () => rig.delete(pods, random.pick(["", ...rig.running().map((it) => it.metadata.name)])),
    () => rig.killAfter(random.int(1, 20)),
  ];
  apply();
  for (let step = 0; step < 16; step++) {
    await rig.wait(random.pick([0.1, 1, 5, 30]));
    random.pick(steps)();
  }
  await rig.wait(30);
  rig.killAfter(Infinity);
  rig.kueue.setQuota(1000);
  for (const name of rig.workloadNames) rig.kueue.setActive(name, true);
  await rig.wait(30);
  rig.kueue.requeue();
  // Old and new pods that share a podSet are all charged as the largest.
  if (type === "OnDelete") for (const it of rig.running()) rig.delete(pods, it.metadata.name);
  await rig.settle(300);
  expect(rig.running()).toHaveLength(rig.server.storage.all(pods).length);
  expect(rig.kueue.workloads.filter((it) => !it.status?.admission)).toEqual([]);
});

test.for(seeds)("seed %i: whatever the quota, updates leave every pod running", async (seed) => {
  const random = createRandom(seed, "updates");
  const rig = new QueuedRig(100, { seed });
  // Writes then overtake each other.
  if (seed % 2 === 1) rig.latency = () => rig.random.pick([1, 1, 5, 300]);
  const type = random.pick(["RollingRecreate", "RollingRecreate", "Coherent"]);
  const rollingUpdate = { maxUnavailable: random.int(1, 2) };
  const draw = () => ({
    gpus: random.int(1, 3),
    requests: random.pick([{}, { cpu: "1" }, { memory: "1Gi" }]),
  });
  const apply = (): void => {
    const cliques = [
      role("a", 3, { minAvailable: 1, rollingUpdate, ...draw() }),
      role("b", 2, draw()),
    ];
    const groups = [{ name: "x", cliqueNames: ["b"], replicas: 3, minAvailable: 1, rollingUpdate }];
    rig.apply(queued({ cliques, podCliqueScalingGroups: groups }, { updateStrategy: { type } }));
  };
  apply();
  await rig.settle(30);
  for (let round = 0; round < 3; round++) {
    rig.kueue.setQuota(rig.kueue.usage + random.int(0, 12));
    apply();
    await rig.wait(120);
    expect([rig.running().length, rig.faults]).toEqual([9, []]);
  }
  rig.kueue.setQuota(100);
  await rig.settle();
});
