import { expect } from "vitest";
import { type PodCliqueSet, podCliqueSets } from "../../../src/api/index.ts";
import { resourceClaimTemplates } from "../../../src/api/kubernetes/index.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { clusterTest as test } from "../../support/cluster.ts";
import { createFor, send } from "../../support/cluster-edits.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { resize, runsAt, sized } from "../admission/member-size.ts";

/** A group of three replicas, each a leader and its workers. */
function engine(workers: number, image = "v1", paused?: boolean): PodCliqueSet {
  const podSpec = { containers: [{ name: "main", image }] };
  const set = setOf("w", {
    cliques: [clique("leader", 1, { podSpec }), clique("worker", workers, { podSpec })],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["leader", "worker"], replicas: 3 }],
  });
  return { ...set, spec: { ...set.spec, updateStrategy: { paused } } };
}

test("plan, history and undo take a member's size for a revision", async ({ cluster, ns }) => {
  const coppice = cliIn(cluster, ns);
  const first = (await ns.apply(engine(3))).spec;
  await ns.ready("w");

  const plan = await coppice("plan", "-f", fileOf(engine(1)), "--fail-on-restart");
  expect(plan.code).toBe(3);
  expect(plan.stdout).toContain("would restart 6 pods and remove 6 pods");
  expect(plan.stdout).toMatch(/Changes that replace pods\s+worker\s+replicas\s+- 3\s+\+ 1/);
  expect(plan.stdout).not.toContain("Other changes");
  expect((await coppice.json("plan", "-f", fileOf(engine(1, "v1", true)))).items).toMatchObject([
    { restarted: { pods: 0 }, removed: { pods: 0 }, heldBack: 12 },
  ]);

  for (const edit of [engine(1), engine(1, "v2")]) {
    await ns.apply(edit);
    await ns.ready("w");
    await ns.readyPods(6);
    expect((await coppice("rollout", "history", "w")).stdout).toContain("replicas 1");
    expect((await coppice("rollout", "undo", "w")).code).toBe(0);
    expect((await ns.ready("w")).spec).toEqual(first);
    await ns.readyPods(12);
  }
});

test("after an undo, a default minimum still follows the size", async ({ cluster, ns }) => {
  for (const replicas of [2, 3]) {
    await ns.apply(sized(replicas));
    await runsAt(ns, replicas, replicas);
  }
  await cliIn(cluster, ns)("rollout", "undo", "w");
  await runsAt(ns, 2, 2);
  await resize(ns, "patch", 4);
  await runsAt(ns, 4, 4);
});

test("undo restores a minimum that equals today's default", async ({ cluster, ns }) => {
  await createFor(ns, "apply", sized(3, 2));
  await runsAt(ns, 3, 2);
  await send(ns, "apply", sized(2));
  await runsAt(ns, 2, 2);
  await cliIn(cluster, ns)("rollout", "undo", "w");
  await runsAt(ns, 3, 2);
});

test("undo restores the minimum of a member that it does not resize", async ({ cluster, ns }) => {
  for (const [replicas, minAvailable] of [
    [3, 2],
    [1, 1],
    [3, 3],
  ] as const) {
    await ns.apply(sized(replicas, minAvailable));
    await runsAt(ns, replicas, minAvailable);
  }
  expect(await cliIn(cluster, ns)("rollout", "undo", "w", "--to-revision=1")).toMatchObject({
    code: 0,
  });
  await runsAt(ns, 3, 2);
});

test("plan reads a claim template in another namespace", async ({ cluster, ns }) => {
  const resourceSharing = [{ name: ns.name, namespace: "default", scope: "AllReplicas" }] as const;
  const file = fileOf(setOf("w", { cliques: [clique("a", 2)], resourceSharing }));
  const plan = async () => (await cliIn(cluster, ns).json("plan", "-f", file)).items[0];
  expect(await plan()).toMatchObject({ obstacle: expect.stringContaining("does not exist") });
  const requests = [{ name: "nic", exactly: { deviceClassName: "nic" } }];
  await cluster.api.create(resourceClaimTemplates, {
    metadata: { name: ns.name, namespace: "default" },
    spec: { spec: { devices: { requests } } },
  });
  expect(await plan()).toMatchObject({ added: { pods: 2 }, unseen: [] });
  expect(await ns.list(podCliqueSets)).toEqual([]);
});
