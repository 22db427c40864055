import { expect, test } from "vitest";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { packed } from "../../support/packing.ts";
import { Rig } from "./rig.ts";

const hostnames = (rig: Rig, set = "w") => rig.running(set).map(({ spec }) => spec.hostname);
const rival = (size: number) =>
  setOf("rival", { cliques: [clique("a", size)], priorityClassName: "patient" });

/** One group replica in one rack, of which half suffices. */
const elasticInRack = (revision: string) =>
  setOf("w", {
    cliques: [clique("b", 4, { minAvailable: 2, annotations: { revision } })],
    podCliqueScalingGroups: [
      { name: "x", cliqueNames: ["b"], replicas: 1, ...packed({ required: "rack" }) },
    ],
  });

test("a minimum that has lost its node takes the room kept for its gang's extra pods", async () => {
  const rig = new Rig(3);
  rig.apply(setOf("w", { cliques: [clique("a", 2, { minAvailable: 1 }), clique("b")] }));
  await rig.wait(10);
  rig.apply(rival(1));
  rig.drain("w-0-a-0");
  rig.server.delete(rig.pod("w-0-a-1"), {}, "user");
  await rig.wait(20);
  expect([hostnames(rig).length, rig.faults]).toEqual([2, []]);
});

test("a base gang takes the room kept for a scaled gang that waits for it", async () => {
  const rig = new Rig(5);
  const group = { name: "x", cliqueNames: ["b"], replicas: 2, minAvailable: 1 };
  rig.apply(
    setOf("w", { cliques: [clique("a"), clique("b", 2)], podCliqueScalingGroups: [group] }),
  );
  await rig.wait(10);
  rig.drain("w-0-a-0");
  await rig.wait(10);
  rig.server.delete(rig.pod("w-0-x-1-b-0"), {}, "user");
  await rig.wait(20);
  expect(hostnames(rig)).toContain("w-0-a-0");
  expect(rig.faults).toEqual([]);
});

test("a rolled unit waits for its own rack rather than move to one that is too small", async () => {
  const rig = new Rig(6);
  rig.stopMilliseconds = () => 20_000;
  rig.apply(elasticInRack("1"));
  await rig.wait(10);
  rig.apply(elasticInRack("2"));
  await rig.wait(60);
  expect(rig.running().map(({ metadata }) => metadata.annotations?.revision)).toEqual(
    Array(4).fill("2"),
  );
});

test("a unit that had to move keeps no room in the rack that it left", async () => {
  const rig = new Rig(6);
  rig.apply(elasticInRack("1"));
  await rig.wait(10);
  for (const index of [0, 1, 2, 3]) rig.drain(`w-0-x-0-b-${index}`);
  await rig.wait(20);
  expect(hostnames(rig)).toHaveLength(2);
  rig.cordon([0, 1, 2, 3], false);
  rig.apply(rival(4));
  await rig.wait(20);
  expect(hostnames(rig, "rival")).toHaveLength(4);
});

test("a pod that a kubelet rejects is replaced on another node", async () => {
  const rig = new Rig(3);
  rig.rejects = (node) => node !== "node-2";
  rig.apply(setOf("w", { cliques: [clique("a")] }));
  await rig.wait(30);
  expect([hostnames(rig), rig.faults]).toEqual([["w-0-a-0"], []]);
});

test("or on the same one, if there is no other", async () => {
  const rig = new Rig(1);
  rig.rejects = () => true;
  rig.apply(setOf("w", { cliques: [clique("a")] }));
  await rig.wait(5);
  rig.apply(rival(1));
  await rig.wait(5);
  rig.rejects = () => false;
  await rig.wait(10);
  expect(hostnames(rig)).toEqual(["w-0-a-0"]);
});

test("a coherent step that waits for its budget does not hold up the scale-out that spent it", async () => {
  const version = (revision: string, replicas: number) => {
    const cliques = [clique("a", 1, { annotations: { revision } })];
    const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas, minAvailable: 1 }];
    const set = setOf("w", { cliques, podCliqueScalingGroups });
    return { ...set, spec: { ...set.spec, updateStrategy: { type: "Coherent" } } };
  };
  for (let milliseconds = 0; milliseconds < 200; milliseconds += 10) {
    const rig = new Rig(8);
    rig.apply(version("1", 2));
    await rig.wait(10);
    rig.apply(version("2", 2));
    await rig.wait(milliseconds / 1000);
    rig.apply(version("2", 4));
    await rig.wait(60);
    const revisions = rig.running().map(({ metadata }) => metadata.annotations?.revision);
    expect(revisions, `scaled after ${milliseconds} ms`).toEqual(["2", "2", "2", "2"]);
  }
});

test("a base gang that leaves its block counts the scaled gangs that were lost just now", async () => {
  const group = { name: "x", cliqueNames: ["b"], replicas: 3, minAvailable: 1 };
  const template = { cliques: [clique("b", 1)], podCliqueScalingGroups: [group] };
  const [tooSmall, enough] = [
    [0, 1],
    [8, 9, 10],
  ];
  for (let seed = 0; seed < 20; seed++) {
    const rig = new Rig(19, seed);
    rig.cordon(Array.from({ length: 16 }, (_, index) => index));
    rig.apply(setOf("w", { ...packed({ required: "block" }), ...template }));
    await rig.wait(10);
    rig.cordon([...tooSmall, ...enough], false);
    rig.drain("w-0-x-0-b-0");
    await rig.wait(5);
    rig.latency = () => rig.random.int(1, 200);
    for (const hostname of hostnames(rig)) rig.drain(hostname);
    await rig.wait(60);
    expect([hostnames(rig).length, rig.faults], `seed ${seed}`).toEqual([3, []]);
  }
});

const slowToStop = {
  terminationGracePeriodSeconds: 900,
  containers: [{ name: "main", image: "app" }],
};

const sized = (replicas: number) =>
  setOf("w", {
    ...packed({ required: "block" }),
    priorityClassName: "patient",
    cliques: [clique("b", 1, { podSpec: slowToStop })],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas, minAvailable: 1 }],
  });

/** Without its pod, replica 1 is no healthier than replica 0, and so is the one that goes. */
function dropScaledGang(rig: Rig): void {
  rig.server.delete(rig.pod("w-0-x-1-b-0"), {}, "user");
  rig.apply(sized(1));
}

test("a base gang keeps its place in line while its group is scaled in", async () => {
  const rig = new Rig(3);
  rig.cordon([2]);
  rig.apply(sized(2));
  await rig.wait(10);
  rig.drain("w-0-x-0-b-0");
  rig.apply(setOf("low", { cliques: [clique("a")] }));
  await rig.wait(10);
  rig.stopMilliseconds = () => 900_000;
  dropScaledGang(rig);
  await rig.wait(2);
  rig.cordon([2], false);
  await rig.wait(20);
  expect([hostnames(rig).length, hostnames(rig, "low"), rig.faults]).toEqual([1, [], []]);
});

test("a base gang does not hold out for room for a gang that was scaled away", async () => {
  const rig = new Rig(9);
  rig.cordon([2, 3, 4, 5, 6, 7]);
  rig.apply(sized(2));
  await rig.wait(10);
  rig.stopMilliseconds = () => 900_000;
  rig.drain("w-0-x-0-b-0");
  await rig.wait(10);
  dropScaledGang(rig);
  await rig.wait(10);
  expect([rig.running().map(({ spec }) => spec.nodeName), rig.faults]).toEqual([["node-8"], []]);
});

test("a minimum takes its extra pods' room without waiting for a pod on a drained node", async () => {
  const rig = new Rig(2);
  rig.apply(setOf("w", { cliques: [clique("a", 2, { minAvailable: 1, podSpec: slowToStop })] }));
  await rig.wait(10);
  rig.stopMilliseconds = () => 900_000;
  rig.drain("w-0-a-0");
  rig.server.delete(rig.pod("w-0-a-1"), { gracePeriodSeconds: 0 }, "user");
  await rig.wait(10);
  expect([hostnames(rig).length, rig.faults]).toEqual([1, []]);
});
