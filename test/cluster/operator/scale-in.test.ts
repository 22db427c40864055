import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets, podGangs } from "../../../src/api/index.ts";
import { pods, services } from "../../../src/api/kubernetes/index.ts";
import { deletionCostAnnotation, Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { namesOf, type TestNamespace, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

async function annotate(ns: TestNamespace, selector: string, key: string, value: string) {
  for (const { metadata } of await ns.pods(selector))
    await ns.patch(pods, metadata.name, { metadata: { annotations: { [key]: value } } });
}

const grouped = (replicas: number, minAvailable: number) =>
  setOf("w", {
    cliques: [clique("a", 2)],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas, minAvailable }],
  });

const hasGangs = (ns: TestNamespace, ...names: string[]) =>
  ns.eventually(async () => expect(namesOf(await ns.list(podGangs))).toEqual(names));

test("a set drops its crashing replica, then its cheapest, and fills the lowest gap", async ({
  cluster,
  ns,
}) => {
  const at = (index: number) => `${Label.replicaIndex}=${index}`;
  await ns.apply(setOf("w", { cliques: [clique("a", 2)] }, 4));
  await ns.readyPods(8);
  await ns.ready("w");
  const kept = uidsOf([...(await ns.pods(at(1))), ...(await ns.pods(at(3)))]);
  await annotate(ns, at(2), deletionCostAnnotation, "-1");
  await annotate(ns, at(0), SandboxAnnotation.fail, "crash");
  await ns.eventually(
    async () => (await ns.get(podCliqueSets, "w")).status?.availableReplicas === 3,
  );

  await ns.scale(podCliqueSets, "w", 2);
  expect(uidsOf(await ns.readyPods(4))).toEqual(kept);
  await ns.ready("w");
  const coppice = cliIn(cluster, ns);
  expect(await coppice.json("status", "w")).toMatchObject({
    phase: "Ready",
    replicas: [{ index: 1 }, { index: 3 }],
  });
  expect((await coppice("why", "w")).code).toBe(0);

  await ns.scale(podCliqueSets, "w", 3);
  await ns.readyPods(6);
  expect(namesOf(await ns.list(services))).toEqual(["w-0", "w-1", "w-3"]);
});

test("a group keeps its healthy replica, which stays in the base gang", async ({ ns }) => {
  const at = (index: number) => `${Label.groupReplicaIndex}=${index}`;
  await ns.apply(grouped(2, 1));
  await ns.readyPods(4);
  await ns.ready("w");
  const kept = uidsOf(await ns.pods(at(1)));
  await annotate(ns, at(0), SandboxAnnotation.fail, "crash");
  await ns.eventually(
    async () => (await ns.get(podCliqueScalingGroups, "w-0-x")).status?.availableReplicas === 1,
  );

  await ns.scale(podCliqueScalingGroups, "w-0-x", 1);
  expect(uidsOf(await ns.readyPods(2))).toEqual(kept);
  await hasGangs(ns, "w-0");
  await ns.scale(podCliqueScalingGroups, "w-0-x", 2);
  await ns.readyPods(4);
  await hasGangs(ns, "w-0", "w-0-x-r0");
  expect(uidsOf(await ns.pods(`${Label.gang}=w-0`))).toEqual(kept);
});

test("a group's minAvailable changes without a restart", async ({ cluster, ns }) => {
  await ns.apply(grouped(3, 2));
  const first = uidsOf(await ns.readyPods(6));
  const { stdout } = await cliIn(cluster, ns)("plan", "-f", fileOf(grouped(3, 3)));
  expect(stdout).toMatch(/minAvailable/);
  await ns.apply(grouped(3, 3));
  await hasGangs(ns, "w-0");
  await ns.apply(grouped(3, 1));
  await hasGangs(ns, "w-0", "w-0-x-0", "w-0-x-r1");
  await ns.ready("w");
  expect(uidsOf(await ns.readyPods(6))).toEqual(first);
});
