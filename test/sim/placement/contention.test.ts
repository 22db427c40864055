import { expect, test } from "vitest";
import { podCliqueSets, podGangs } from "../../../src/api/index.ts";
import { nodes, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { decodeRecord, digestOf } from "../../../src/plan/gang/placement-record.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { packed } from "../../support/packing.ts";
import { Rig } from "./rig.ts";

const gangOf = (name: string, size: number) => setOf(name, { cliques: [clique("a", size)] });
const upTo = (length: number) => Array.from({ length }, (_, index) => index);
const labelOf = (pod: Pod, key: string) => pod.metadata.labels?.[key];

test("a set created on few nodes serves every base minimum first", async () => {
  for (const seed of upTo(2)) {
    const rig = new Rig(24, seed);
    const set = workload("elastic");
    rig.apply({ ...set, spec: { ...set.spec, replicas: 8 } });
    await rig.wait(20);
    const gangs = rig.running().map((pod) => labelOf(pod, Label.gang));
    expect(gangs.sort()).toEqual(upTo(24).map((index) => `w-${Math.floor(index / 3)}`));
  }
});

test("a gang costs at most one record, and a pod a nomination and a release; waiting costs nothing", async () => {
  const rig = new Rig(10);
  const records: unknown[] = [];
  rig.server.storage.onChange(({ before, object }) => {
    const [was, is] = [before, object].map(
      (one) => one?.metadata.annotations?.[Annotation.placement],
    );
    if (before && is && was !== is) records.push(object.metadata.name);
  });
  rig.apply(workload("elastic"));
  await rig.wait(10);
  rig.apply(gangOf("waiting", 2));
  await rig.wait(30);
  expect(records.sort()).toEqual(["w-0", "w-0-x-0"]);
  expect(rig.writes.filter((write) => write === "patch Pod")).toHaveLength(10);
  // The two pods that wait are marked for autoscalers.
  expect(rig.writes.filter((write) => write === "patch Pod status")).toHaveLength(12);

  const { length } = rig.writes;
  await rig.wait(1200);
  expect(rig.writes).toHaveLength(length);
});

test("a gang that loses a pod as its nodes are recorded is not released without it", async () => {
  const rig = new Rig(3);
  rig.latency = () => 10;
  let lost = false;
  rig.server.storage.onChange(({ object }) => {
    if (lost || !object.metadata.annotations?.[Annotation.placement]) return;
    lost = true;
    rig.server.delete(rig.server.storage.all(pods)[0], { gracePeriodSeconds: 0 }, "user");
  });
  rig.apply(gangOf("w", 3));
  await rig.wait(10);
  const beforeRelease = rig.writes.slice(0, rig.writes.indexOf("patch Pod"));
  expect(beforeRelease.filter((write) => write === "create Pod")).toHaveLength(4);
  expect([rig.running().length, rig.faults]).toEqual([3, []]);
});

test("gangs that lost their pods and can't return don't hold each other's nodes", async () => {
  const rig = new Rig(6);
  for (const name of ["one", "two"]) rig.apply(gangOf(name, 3));
  await rig.wait(10);
  const lost = ["one", "two"].map((set) => Number(rig.running(set)[0].spec.nodeName?.slice(5)));
  rig.cordon(lost);
  for (const pod of rig.running()) rig.server.delete(pod, {}, "user");
  await rig.wait(20);
  expect(["one", "two"].map((set) => rig.running(set).length).sort()).toEqual([0, 3]);
});

test("a replacement doesn't wait for a predecessor that is stuck, if there is room", async () => {
  const rig = new Rig(8);
  rig.stopMilliseconds = () => 1e9;
  rig.apply(setOf("w", { cliques: [clique("a", 4, packed({ preferred: "rack" }))] }));
  await rig.wait(10);
  rig.server.delete(rig.running()[0], {}, "user");
  await rig.wait(20);
  expect(rig.running()).toHaveLength(3);
  await rig.wait(60);
  expect(rig.running()).toHaveLength(4);
  expect(rig.find(podGangs, "w-0")?.status?.placementScore).toBe(0.75);
});

test("an edited record is harmless", async () => {
  for (const text of [
    "{",
    "[]",
    '{"nodes":{"w-0-a":[7,"gone",{}],"__proto__":1},"first":{"pods":3}}',
  ]) {
    const rig = new Rig(3);
    rig.apply(gangOf("w", 3));
    await rig.wait(10);
    const [victim] = rig.running();
    const gang = rig.find(podGangs, "w-0") ?? expect.fail("no gang");
    rig.server.patch(gang, { metadata: { annotations: { [Annotation.placement]: text } } }, "user");
    rig.killAfter(0);
    rig.server.delete(victim, {}, "user");
    await rig.wait(40);
    expect([rig.running().length, rig.faults]).toEqual([3, []]);
  }
});

const seeds = upTo(Number(process.env.PLACEMENT_SEEDS ?? 10));

test.for(seeds)(
  "random contention %i breaks no rule, splits no domain and starves nobody",
  async (seed) => {
    const rig = new Rig(16, seed);
    const { random } = rig;
    const designs = ["p", "q", "r"].map((name) => {
      const members = random.int(1, 2);
      const group = {
        name: "x",
        cliqueNames: ["b"],
        replicas: random.int(1, 2),
        minAvailable: 1,
        ...packed({ required: "rack" }),
      };
      const priorityClassName = random.pick([undefined, undefined, "high", "patient"]);
      const replicas = random.int(1, 2);
      return (revision: number) => {
        const annotations = { revision: String(revision) };
        const cliques = [
          clique("a", 3, { minAvailable: 2, annotations }),
          clique("b", members, { annotations }),
        ];
        const template = {
          cliques,
          podCliqueScalingGroups: [group],
          priorityClassName,
          terminationDelay: "30s",
        };
        return setOf(name, { ...template, ...packed({ required: "block" }) }, replicas);
      };
    });
    const expectPacked = () => {
      for (const [keys, size] of [
        [[Label.partOf, Label.replicaIndex], 8],
        [[Label.clique], 4],
      ] as const) {
        const domains = new Map<string, number>();
        for (const pod of rig.running().filter((one) => size === 8 || labelOf(one, Label.group))) {
          const scope = keys.map((key) => labelOf(pod, key)).join();
          const domain = Math.floor(Number(pod.spec.nodeName?.slice(5)) / size);
          expect(domains.get(scope) ?? domain, scope).toBe(domain);
          domains.set(scope, domain);
        }
      }
    };

    for (const step of upTo(25)) {
      random.pick([
        () => rig.apply(random.pick(designs)(step)),
        () => rig.apply(random.pick(designs)(step)),
        () => rig.delete(podCliqueSets, random.pick(["p", "q", "r"])),
        () => rig.cordon([random.int(0, 15)], random.chance(0.7)),
        () => rig.delete(pods, rig.running()[random.int(0, 7)]?.metadata.name ?? "none"),
        () => rig.killAfter(random.int(0, 30)),
      ])();
      await rig.wait(random.pick([0.05, 0.5, 5, 40]));
      expectPacked();
    }

    // Any change to a node makes every gang try again, so it shows one that missed its chance.
    for (const name of ["p", "q", "r"]) {
      const set = rig.find(podCliqueSets, name);
      if (set) rig.server.patch(set, { spec: { template: { terminationDelay: "4h" } } }, "user");
    }
    rig.killAfter(Number.POSITIVE_INFINITY);
    await rig.wait(380);
    const { fired } = rig.clock;
    await rig.wait(20);
    expect(rig.clock.fired - fired, "timers that fire while nothing happens").toBeLessThan(1000);
    const settled = rig.running();
    rig.server.patch(
      rig.find(nodes, "node-0") ?? expect.fail(),
      { metadata: { labels: { touched: "yes" } } },
      "user",
    );
    await rig.wait(5);
    expect(rig.running()).toEqual(settled);

    // If any room were still reserved, a gang that needs every node would not get it.
    rig.cordon(upTo(16), false);
    for (const name of ["p", "q", "r"]) rig.delete(podCliqueSets, name);
    rig.apply(gangOf("all", 16));
    await rig.wait(60);
    expect([rig.running("all").length, rig.faults]).toEqual([16, []]);
  },
);

test("no pod is released once its gang is being taken apart", async () => {
  const withGroup = (replicas: number) =>
    setOf("w", {
      cliques: [clique("a", 1), clique("b", 1)],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a", "b"], replicas, minAvailable: 1 }],
    });
  for (let milliseconds = 140; milliseconds < 320; milliseconds += 20) {
    const rig = new Rig(4);
    // With even latency, writes land in the order in which they were sent.
    rig.latency = () => 30;
    rig.apply(withGroup(1));
    await rig.wait(10);
    rig.apply(withGroup(2));
    await rig.wait(milliseconds / 1000);
    rig.apply(withGroup(1));
    await rig.wait(10);
    const since = rig.writes.slice(rig.writes.indexOf("delete PodClique"));
    expect(since, `scaled in after ${milliseconds} ms`).toContain("delete PodClique");
    expect(since, `scaled in after ${milliseconds} ms`).not.toContain("patch Pod");
  }
});

test("a gang that needs all its pods is created with its record", async () => {
  const rig = new Rig(3);
  rig.apply(gangOf("w", 3));
  await rig.wait(10);
  const [{ metadata }] = rig.server.storage.all(podGangs);
  const listed = decodeRecord(metadata.annotations[Annotation.placement]);
  expect(listed).toEqual(new Set(rig.running().map((pod) => digestOf(pod.metadata.uid))));
  expect([listed.size, rig.writes.includes("patch PodGang")]).toEqual([3, false]);
});
