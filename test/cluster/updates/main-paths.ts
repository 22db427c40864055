import { expect } from "vitest";
import { podCliques } from "../../../src/api/index.ts";
import { uidsOf } from "../../support/cluster.ts";
import { workload } from "../../support/cluster-sets.ts";
import { toVersion, withSpec } from "../../support/scenario/edits.ts";
import type { scenarioTest } from "../../support/scenario/scenario.ts";
import {
  groupReplicaOf,
  hostnamesOf,
  podsOf,
  readyIn,
  replicaOf,
  servingSetReplicas,
  versionOf,
  versionsOf,
} from "../../support/scenario/world.ts";

/** What must hold both with gang placement and without it. */
export function mainPaths(test: typeof scenarioTest): void {
  test("a standalone clique rolls pod by pod", async ({ ns, w }) => {
    await ns.privateNodes(10);
    await w.start(workload("strict"), 10);
    await w.edit(toVersion("a", "v2"));
    await w.finished(10);
    expect(hostnamesOf(w.removed())).toEqual(["w-0-a-0", "w-0-a-1"]);
    expect(hostnamesOf(w.created())).toEqual(["w-0-a-0", "w-0-a-1"]);
    expect(Math.min(...w.trace((world) => readyIn(world)))).toBe(9);
  });

  test("a group rolls replica by replica, unchanged members included", async ({ ns, w }) => {
    await ns.privateNodes(10);
    await w.start(workload("strict"), 10);
    const owners = () => uidsOf([...w.now.groups, ...w.now.cliques, ...w.now.gangs]);
    const before = owners();
    await w.edit(toVersion("b", "v2"));
    await w.finished(10);
    const order = ["w-0-x-0", "w-0-x-1"].flatMap((replica) => Array(4).fill(replica));
    expect(w.removed().map(groupReplicaOf)).toEqual(order);
    const whole = w.trace((it) => Math.max(readyIn(it, "w-0-x-0"), readyIn(it, "w-0-x-1")));
    expect(Math.min(...whole)).toBe(4);
    expect(owners()).toEqual(before);
  });

  test("without capacity the roll stops at one pod", async ({ ns, w }) => {
    const nodes = await ns.privateNodes(10);
    await w.start(workload("strict"), 10);
    await nodes.close();
    await w.edit(toVersion("a", "v2"));
    await w.until(() => w.created().length > 0);
    await w.rest();
    expect(w.removed()).toHaveLength(1);
    expect(w.pods().filter((pod) => pod.status?.phase === "Pending")).toHaveLength(1);
    await nodes.open();
    await w.finished(10);
  });

  test("a clique grows while it rolls, and no new pod is rolled again", async ({ ns, w }) => {
    await w.start(workload("strict"), 20, withSpec({ replicas: 2 }));
    await w.edit(toVersion("a b c", "v2"));
    await w.until(() => w.removed().length > 0);
    await Promise.all(["w-0-a", "w-1-a"].map((name) => ns.scale(podCliques, name, 4)));
    await w.finished(24);
    expect(versionsOf(w.removed())).toEqual(Array(20).fill("v1"));
    expect(w.removed().map(replicaOf)).toEqual([...Array(10).fill(0), ...Array(10).fill(1)]);
    expect(Math.min(...w.trace((world) => servingSetReplicas(world).length))).toBe(1);
  });

  test("under OnDelete an edit disturbs nothing, and a deleted pod comes back new", async ({
    w,
  }) => {
    await w.start(workload("manual"), 10);
    await w.edit(toVersion("a c", "v2"));
    await w.rest();
    expect(w.removed()).toEqual([]);
    const ended = { updateStartedAt: expect.any(String), updateEndedAt: expect.any(String) };
    for (const name of ["w", "w-0-a", "w-0-x", "w-0-x-1-c"]) {
      expect(w.object(name)?.status?.updateProgress, name).toMatchObject(ended);
    }
    const progress = w.now.sets[0]?.status?.updateProgress;
    expect(progress).not.toHaveProperty("currentlyUpdating");
    expect(progress).toMatchObject({ podCliquesUpdateProgress: "2/5" });

    await w.deletePod(w.pod("w-0-a-1"));
    await w.deletePod(w.pod("w-0-x-1-c-0"));
    await w.running(10);
    const updated = podsOf(w.now).filter((pod) => versionOf(pod) === "v2");
    expect(hostnamesOf(updated)).toEqual(["w-0-a-1", "w-0-x-1-c-0"]);
    await w.until(() => w.object("w-0-a")?.status?.updatedReplicas === 1);
    expect(w.removed()).toHaveLength(2);
  });
}
