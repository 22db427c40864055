import { expect } from "vitest";
import { type PodCliqueSet, podCliques, podGangs } from "../../../src/api/index.ts";
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { clusterTest as test } from "../../support/cluster.ts";
import { childrenIn } from "../../support/cluster-children.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { GpuPool, wholeNode, withGpus } from "../../support/gpu-pool.ts";
import { domainsOf, packed } from "../../support/packing.ts";

const uidsOf = (pods: readonly Pod[]) => pods.map(({ metadata }) => metadata.uid).sort();

function chat(group: string, members: string[], paused?: boolean): PodCliqueSet {
  const set = setOf("w", {
    cliqueStartupType: "CliqueStartupTypeExplicit",
    disruptionBudget: { maxUnavailable: 1 },
    cliques: [clique("fe", 1, { startsAfter: members }), ...members.map((name) => clique(name))],
    podCliqueScalingGroups: [{ name: group, cliqueNames: members, replicas: 2 }],
  });
  return { ...set, spec: { ...set.spec, updateStrategy: { paused } } };
}

test("a group is replaced by another, which plan foretells and undo takes back", async ({
  cluster,
  ns,
}) => {
  const coppice = cliIn(cluster, ns);
  const frontend = async () => uidsOf(await ns.pods(`${Label.clique}=w-0-fe`));
  const named = async (part: string) =>
    (await childrenIn(ns)).filter(({ metadata }) => metadata.name.includes(part));
  await ns.apply(chat("old", ["a"]));
  await ns.ready("w");
  const first = await frontend();

  const next = chat("new", ["b", "c"]);
  expect((await coppice("plan", "-f", fileOf(next))).stdout).toContain(
    "would restart no pod and add 4 pods and remove 2 pods",
  );
  expect((await coppice.json("plan", "-f", fileOf(chat("new", ["b"], true)))).items).toMatchObject([
    { added: { pods: 0 }, removed: { pods: 0 }, heldBack: 2 },
  ]);
  await ns.apply(next);
  expect((await coppice("rollout", "status", "w")).code).toBe(0);
  await ns.readyPods(5);
  await ns.eventually(async () => expect(await named("-old")).toEqual([]));

  expect((await coppice("rollout", "undo", "w")).code).toBe(0);
  await ns.ready("w");
  await ns.readyPods(3);
  await ns.eventually(async () => expect(await named("-new")).toEqual([]));
  expect((await ns.get(podCliques, "w-0-fe")).spec.startsAfter).toEqual(["w-0-old-0-a"]);
  expect(await frontend()).toEqual(first);
});

test("a new role without room binds no pod, and the rest is still repaired", async ({
  cluster,
  ns,
}) => {
  await GpuPool.open(cluster, ns, 2);
  const serving = clique("a", 1, { podSpec: wholeNode });
  await ns.apply(setOf("w", { cliques: [serving] }));
  const [lost] = await ns.readyPods(1);
  await ns.apply(setOf("w", { cliques: [serving, clique("b", 2, { podSpec: wholeNode })] }));
  await ns.eventually(async () => {
    const { status } = await ns.get(podGangs, "w-0-addfirst");
    expect(status?.conditions).toContainEqual(expect.objectContaining({ reason: "Unschedulable" }));
  });
  expect((await cliIn(cluster, ns)("why", "w")).stdout).toContain("w-0-addfirst");

  await ns.kubectl(["delete", "pod", lost.metadata.name]);
  await ns.readyPods(1, 3);
  const bound = (await ns.pods()).filter(({ spec }) => spec?.nodeName);
  expect(bound.map(({ spec }) => spec?.hostname)).toEqual(["w-0-a-0"]);
});

test("a new constraint brings a scattered clique into one rack", async ({ cluster, ns }) => {
  await GpuPool.open(cluster, ns, 6);
  const topologyConstraint = { topologyName: "grove-topology", spreadAcross: "rack" };
  const setWith = (constraint: object) =>
    setOf("w", { cliques: [clique("a", 2, { podSpec: withGpus(1), ...constraint }), clique("b")] });
  const racks = async () => domainsOf(cluster, "rack", await ns.pods(`${Label.clique}=w-0-a`));
  await ns.apply(setWith({ topologyConstraint }));
  await ns.readyPods(3);
  const others = uidsOf(await ns.pods(`${Label.clique}=w-0-b`));
  expect(await racks()).toHaveLength(2);

  await ns.apply(setWith(packed({ required: "rack" })));
  await ns.ready("w");
  await ns.readyPods(3);
  expect(await racks()).toHaveLength(1);
  expect(uidsOf(await ns.pods(`${Label.clique}=w-0-b`))).toEqual(others);
});
