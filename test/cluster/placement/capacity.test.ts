import { expect } from "vitest";
import { type PodCliqueSet, podCliqueSets, podGangs } from "../../../src/api/index.ts";
import { type Pod, pods, priorityClasses } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { pinnedNode } from "../../../src/operator/placement/pin.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import {
  conditionOf,
  type TestNamespace,
  clusterTest as test,
  uidsOf,
} from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";

const gangOf = (name: string, size: number, priorityClassName?: string): PodCliqueSet =>
  setOf(name, { cliques: [clique("a", size)], priorityClassName });
const podsOf = (ns: TestNamespace, set: string) => ns.pods(`${Label.partOf}=${set}`);
const hasNode = (pod: Pod) => Boolean(pod.spec?.nodeName ?? pinnedNode(pod.spec));

function waiting(ns: TestNamespace, gang: string, reason = "Unschedulable") {
  return ns.eventually(async () => {
    const scheduled = conditionOf(await ns.get(podGangs, gang), "Scheduled");
    expect(scheduled).toMatchObject({ status: "False", reason });
    return scheduled;
  });
}

test("a gang costs one record, and each pod one patch", async ({ ns }) => {
  const pool = await ns.privateNodes(4);
  const [gangs, watched] = [await ns.record(podGangs), await ns.record(pods)];
  await ns.apply(setOf("w", { cliques: [clique("a", 4, { minAvailable: 2 })] }));
  const placed = await ns.readyPods(4);
  await Promise.all([gangs.caughtUp(), watched.caughtUp()]);

  const records = new Set(
    gangs.changes.flatMap(
      ({ object }) => object.metadata.annotations?.[Annotation.placement] ?? [],
    ),
  );
  expect(records.size).toBe(1);
  const recorded: string[] = JSON.parse([...records].join()).nodes["w-0-a"];
  expect(recorded.toSorted()).toEqual(pool.names.toSorted());
  for (const { metadata, spec } of placed)
    expect(spec?.nodeName).toBe(recorded[Number(metadata.labels?.[Label.podIndex])]);
  for (const { object } of watched.changes)
    expect(hasNode(object)).toBe(!object.spec?.schedulingGates);
});

test("of two gangs that each need most of the nodes, one runs, then the other", async ({ ns }) => {
  const pool = await ns.privateNodes(4, { open: 0 });
  for (const name of ["older", "younger"]) {
    await ns.apply(gangOf(name, 3));
    await waiting(ns, `${name}-0`);
  }
  await pool.open();
  await ns.ready("older");
  expect((await podsOf(ns, "younger")).filter(hasNode)).toEqual([]);

  // The gang that waits doesn't keep a smaller one from the last node.
  await ns.apply(gangOf("small", 1));
  await ns.ready("small");
  await ns.delete(podCliqueSets, "older");
  await ns.ready("younger");
});

test("priority goes before age", async ({ cluster, ns }) => {
  await cluster.api.create(priorityClasses, {
    metadata: { name: ns.name },
    value: 10,
    preemptionPolicy: "Never",
  });
  const pool = await ns.privateNodes(2, { open: 0 });
  await ns.apply(gangOf("old", 2));
  await waiting(ns, "old-0");
  await ns.apply(gangOf("urgent", 2, ns.name));
  await waiting(ns, "urgent-0");
  await pool.open();
  await ns.ready("urgent");
});

test("a rollout on a full cluster keeps its nodes from a waiting gang of higher priority", async ({
  cluster,
  ns,
}) => {
  await cluster.api.create(priorityClasses, {
    metadata: { name: ns.name },
    value: 10,
    preemptionPolicy: "Never",
  });
  await ns.privateNodes(10);
  const slow = { [SandboxAnnotation.stopSeconds]: "1" };
  await ns.apply(workload("elastic", { each: { annotations: slow } }));
  const homes = (all: readonly Pod[]) =>
    all.map(({ spec }) => `${spec?.hostname} on ${spec?.nodeName}`).sort();
  const before = await ns.readyPods(10);
  await ns.apply(gangOf("other", 1, ns.name));
  await waiting(ns, "other-0");

  await ns.apply(workload("elastic", { each: { annotations: { ...slow, revision: "2" } } }));
  await ns.ready("w");
  await ns.readyPods(10, 11);
  const after = await podsOf(ns, "w");
  expect(homes(after)).toEqual(homes(before));
  expect(uidsOf(after).filter((uid) => uidsOf(before).includes(uid))).toEqual([]);
});

/** Placement doesn't model pod affinity, so it learns of it only from kube-scheduler. */
const besideCache = {
  containers: [{ name: "main", image: "app" }],
  affinity: {
    podAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "cache" } } },
      ],
    },
  },
};

test("a pod that kube-scheduler refuses is tried elsewhere, alone", async ({ ns }) => {
  const pool = await ns.privateNodes(2, { resources: { pods: "4" } });
  // Placement prefers the emptier node, which is the wrong one.
  const cache = {
    ...pool.confine({ containers: besideCache.containers }),
    nodeName: pool.names[1],
  };
  for (const name of ["cache-0", "cache-1"])
    await ns.create(pods, { metadata: { name, labels: { app: "cache" } }, spec: cache });
  const watched = await ns.record(pods);
  await ns.apply(
    setOf("w", { cliques: [clique("a", 1), clique("b", 1, { podSpec: besideCache })] }),
  );
  await ns.ready("w");
  const deleted = (await watched.caughtUp())
    .filter(({ type }) => type === "DELETED")
    .map(({ object }) => object.spec?.hostname);
  expect(deleted).toEqual(["w-0-b-0"]);
});

// That it then gives back all its nodes takes a minute, and is shown in virtual time.
test("a first placement that can't be completed quotes kube-scheduler", async ({ ns }) => {
  await ns.privateNodes(3);
  await ns.apply(
    setOf("w", { cliques: [clique("a", 2), clique("b", 1, { podSpec: besideCache })] }),
  );
  const { message } = await waiting(ns, "w-0", "PlacementRefused");
  expect(message).toContain("pod affinity");
});
