/** A group replica that fills its required rack, and loses a node. A rack has four. */
import { expect, test } from "vitest";
import { nodes, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { packed } from "../../support/packing.ts";
import { atEveryWrite, Rig } from "./rig.ts";

const served = ({
  replicas = 1,
  workers = 3,
  terminationDelay = "4h",
  restartPolicy = "None",
} = {}) =>
  setOf("w", {
    terminationDelay,
    cliques: [clique("router", 1), clique("l", 1), clique("k", workers)],
    podCliqueScalingGroups: [
      {
        name: "g",
        cliqueNames: ["l", "k"],
        replicas,
        restartPolicy,
        ...packed({ required: "rack" }),
      },
    ],
  });

async function running(nodeCount: number, set = served()): Promise<Rig> {
  const rig = new Rig(nodeCount);
  rig.apply(set);
  await rig.wait(20);
  return rig;
}

const indexOf = (pod) => Number(pod.spec.nodeName.slice("node-".length));
const podsOf = (rig: Rig, replica: number) =>
  rig.running("w").filter(({ spec }) => spec.hostname?.startsWith(`w-0-g-${replica}-`));
const racksOf = (rig: Rig, replica: number) => podsOf(rig, replica).map((it) => indexOf(it) >> 2);
const uidsOf = (list) => list.map(({ metadata }) => metadata.uid).sort();
const othersThan = (rig: Rig, replica: number) =>
  uidsOf(rig.running("w").filter((pod) => !podsOf(rig, replica).includes(pod)));
const moves = (rig: Rig) => rig.events.filter((it) => it.startsWith("GroupReplicaMoved"));

function setReady(rig: Rig, hostname: string, status: string): void {
  const pod = rig.pod(hostname);
  const conditions = [
    { type: "PodScheduled", status: "True" },
    { type: "ContainersReady", status: "True" },
    { type: "Ready", status },
  ];
  rig.server.storage.put({ ...pod, status: { ...pod.status, conditions } }, "kubelet");
}

const losses = {
  drained: (rig: Rig, hostname: string) => rig.drain(hostname),
  deleted(rig: Rig, hostname: string) {
    const pod = rig.pod(hostname);
    rig.delete(nodes, pod.spec.nodeName ?? "");
    rig.server.delete(pod, { gracePeriodSeconds: 0 }, "user");
  },
  dead(rig: Rig, hostname: string) {
    rig.cordon([indexOf(rig.pod(hostname))]);
    setReady(rig, hostname, "False");
  },
};

test.for(
  Object.keys(losses).flatMap((loss) => [
    { loss, replica: 0 },
    { loss, replica: 1 },
  ]),
)("replica $replica moves two minutes after its node is $loss", async ({ loss, replica }) => {
  const rig = await running(16, served({ replicas: 2 }));
  const [[old], others] = [racksOf(rig, replica), othersThan(rig, replica)];
  const leader = rig.pod(`w-0-g-${replica}-l-0`).metadata.uid;
  losses[loss](rig, `w-0-g-${replica}-k-1`);
  await rig.wait(115);
  expect(rig.pod(`w-0-g-${replica}-l-0`).metadata.uid).toBe(leader);

  await rig.wait(20);
  const [rack] = racksOf(rig, replica);
  expect(racksOf(rig, replica)).toEqual([rack, rack, rack, rack]);
  expect(rack).not.toBe(old);
  expect([othersThan(rig, replica), moves(rig).length, rig.faults]).toEqual([others, 1, []]);
  expect(rig.server.storage.all(pods)).toHaveLength(9);
});

test.for([false, true])(
  "with a shorter delay it moves then, and its set replica is not terminated (operator down: %s)",
  async (down) => {
    const rig = await running(12, served({ terminationDelay: "5s" }));
    const others = othersThan(rig, 0);
    rig.stopMilliseconds = () => 30_000;
    rig.drain("w-0-g-0-k-1");
    await rig.wait(3);
    if (down) rig.kill();
    await rig.wait(90);
    expect([podsOf(rig, 0).length, moves(rig).length]).toEqual([4, 1]);
    expect([othersThan(rig, 0), rig.faults]).toEqual([others, []]);
  },
);

test("without a free rack it keeps its pods, and moves once there is one", async () => {
  const rig = await running(12);
  const taken = new Set(rig.running().map((pod) => indexOf(pod) >> 2));
  const spare = 4 * ([0, 1, 2].find((rack) => !taken.has(rack)) ?? 0);
  rig.cordon([spare]);
  losses.dead(rig, "w-0-g-0-k-1");
  const before = uidsOf(rig.running());
  await rig.wait(600);
  expect(uidsOf(rig.running())).toEqual(before);

  rig.cordon([spare], false);
  await rig.wait(20);
  expect(racksOf(rig, 0)).toEqual(Array(4).fill(spare >> 2));
});

test("without a free rack, gang termination still comes", async () => {
  const rig = await running(8, served({ terminationDelay: "30s" }));
  rig.drain("w-0-g-0-k-1");
  await rig.wait(60);
  expect(rig.events.join()).toContain("Restarting all pods of w-0:");
  expect(moves(rig)).toEqual([]);
});

test("it stays if its own rack can take the pod of a dead node", async () => {
  const rig = new Rig(12);
  const { spec, ...set } = served({ workers: 2 });
  const template = { ...spec.template, cliques: spec.template.cliques.slice(1) };
  rig.apply({ ...set, spec: { ...spec, template } });
  await rig.wait(20);
  losses.dead(rig, "w-0-g-0-k-1");
  const before = uidsOf(rig.running());
  await rig.wait(280);
  expect([uidsOf(rig.running()), before.length]).toEqual([before, 3]);
});

test("it stays if its node comes back in time", async () => {
  const rig = await running(12);
  const before = uidsOf(rig.running());
  losses.dead(rig, "w-0-g-0-k-1");
  await rig.wait(100);
  setReady(rig, "w-0-g-0-k-1", "True");
  await rig.wait(300);
  expect(uidsOf(rig.running())).toEqual(before);
});

test("it moves although placeholders are refused", async () => {
  const rig = await running(12);
  rig.forbid(({ verb, body }) => verb === "create" && body?.metadata?.labels?.[Label.placeholder]);
  rig.drain("w-0-g-0-k-1");
  await rig.wait(140);
  expect([podsOf(rig, 0).length, rig.faults]).toEqual([4, []]);
});

test("its new rack is reserved before a pod goes, wherever the operator is killed", () =>
  atEveryWrite(async (writes) => {
    const rig = await running(12);
    const others = othersThan(rig, 0);
    rig.drain("w-0-g-0-k-1");
    await rig.wait(118);
    const leader = rig.pod("w-0-g-0-l-0").metadata.uid;
    let flooded = false;
    rig.server.storage.onChange(({ object: { metadata } }) => {
      if (flooded || metadata.uid !== leader || !metadata.deletionTimestamp) return;
      flooded = true;
      rig.clock.after(0, () => rig.submit(12));
    });
    rig.killAfter(writes);
    await rig.wait(60);
    const found = [podsOf(rig, 0).length, othersThan(rig, 0), flooded];
    expect(found, `killed after ${writes} writes`).toEqual([4, others, true]);
    return rig;
  }, 8));

test("under a pause it keeps its template", async () => {
  const rig = await running(12);
  const { spec, ...set } = served();
  const cliques = spec.template.cliques.map((it) => ({ ...it, labels: { edited: "yes" } }));
  const updateStrategy = { paused: true };
  rig.apply({ ...set, spec: { ...spec, updateStrategy, template: { ...spec.template, cliques } } });
  await rig.wait(5);
  rig.drain("w-0-g-0-k-1");
  await rig.wait(140);
  const edited = podsOf(rig, 0).map(({ metadata }) => metadata.labels?.edited ?? "no");
  expect([edited, moves(rig).length]).toEqual([["no", "no", "no", "no"], 1]);
});

test("under a restart policy it restarts once, and keeps its new rack while old pods stop", async () => {
  const rig = await running(12, served({ restartPolicy: "RecreateGroupOnPodRestart" }));
  rig.stopMilliseconds = () => 25_000;
  losses.dead(rig, "w-0-g-0-k-1");
  await rig.wait(123);
  rig.submit(12);
  await rig.wait(90);
  const restarts = rig.events.filter((it) => /(Moving|Restarting) all pods/.test(it));
  expect([podsOf(rig, 0).length, restarts.length, rig.faults]).toEqual([4, 1, []]);
});
