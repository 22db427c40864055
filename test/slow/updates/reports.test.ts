import { expect } from "vitest";
import { podCliqueScalingGroups } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { scaleAwayTheUpdatingReplica } from "../../cluster/updates/scaled-away.ts";
import { isReady } from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import {
  failsBy,
  keepsStarting,
  restartedAs,
  startsIn,
  toVersion,
  withSpec,
  withStrategy,
} from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components, groupSet } from "../../support/scenario/sets.ts";
import {
  hasEnded,
  hostnamesOf,
  isStarting,
  podsOf,
  readyIn,
  replicaOf,
  versionOf,
  versionsOf,
} from "../../support/scenario/world.ts";

// The faults that were reported against Grove, each of which started this project.

test("RU12: the set replica being updated is scaled away", async ({ cluster, w }) => {
  await scaleAwayTheUpdatingReplica(cluster.api, w, 1);
});

test.for(components)(
  "a second edit while a replacement in a $kind is in its startup probe ends on the last template",
  async ({ build, name, role, unitPods }, { w }) => {
    await w.start(build(1), unitPods);
    await w.edit(restartedAs(role, "v2", keepsStarting));
    await w.until(() => w.pods().some(isStarting));
    await w.edit(restartedAs(role, "v3", startsIn(1)));
    await w.finished(unitPods);

    const endings = w.moments().filter(({ object }) => {
      return (
        object.status?.updateProgress?.updateEndedAt && ["w", name].includes(object.metadata.name)
      );
    });
    expect(endings).not.toEqual([]);
    for (const { after } of endings) {
      expect(versionsOf(podsOf(after).filter(isReady))).toContain("v3");
    }
  },
);

test("edits and reverts at any moment end on the last template, one set replica at a time", async ({
  w,
}) => {
  const small = workload("elastic");
  const cliques = [clique("a", 2, { minAvailable: 1 }), clique("b"), clique("c")];
  await w.start(setOf("w", { ...small.spec.template, cliques }, 2), 12);
  const script = [
    { roles: "a b", version: "v2", deletions: 1 },
    { roles: "a b", version: "v1", deletions: 0 },
    { roles: "a c", version: "v3", deletions: 7 },
    { roles: "a b c", version: "v4", deletions: 2 },
    { roles: "a", version: "v3", deletions: 0 },
  ];
  for (const { roles, version, deletions } of script) {
    const goal = w.removed().length + deletions;
    await w.edit(toVersion(roles, version, version === "v1" ? undefined : startsIn(0.3)));
    await w.until(() => w.removed().length >= goal);
  }
  await w.finished(12);
  const whole = w.trace((world) => Math.max(readyIn(world, "w-0"), readyIn(world, "w-1")));
  expect(Math.min(...whole)).toBe(6);
});

test("on its replica's turn every failing outdated pod goes at once, and the others in turn", async ({
  ns,
  w,
}) => {
  const nodes = await ns.privateNodes(7);
  await w.start(cliqueSet(7, { minAvailable: 1 }), 7);
  await nodes.close();
  await w.deletePod(w.pod("w-0-a-0"));
  const troubles = [failsBy("crash"), failsBy("unready"), failsBy("image-pull")];
  for (const [index, trouble] of troubles.entries()) {
    await w.annotate([w.pod(`w-0-a-${index + 1}`)], trouble);
  }
  const silence = { status: { phase: "Unknown", conditions: null, containerStatuses: null } };
  await ns.patch(pods, w.pod("w-0-a-4").metadata.name, silence, { subresource: "status" });
  await w.running(2, 7);

  await w.edit(toVersion("a", "v2"));
  await w.until(() => w.pods().filter((pod) => versionOf(pod) === "v2").length === 3);
  await w.rest();
  expect(hostnamesOf(w.removed()).slice(1)).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-3"]);
  expect(hostnamesOf(w.pods().filter(isReady))).toEqual(["w-0-a-5", "w-0-a-6"]);
  await nodes.open();
  await w.finished(7);
});

test("status is bounded, and its counts stay right through scale-in", async ({ ns, w }) => {
  const wide = withStrategy({ maxUnavailable: "100%" });
  await w.start(groupSet(1), 14, withSpec({ replicas: 7 }), wide);
  await w.edit(toVersion("b", "v2", keepsStarting));
  await w.until(() => w.pods().filter(isStarting).length === 7);
  const progress = () => w.now.sets[0]?.status?.updateProgress;
  await w.until(() => expect(progress()).toMatchObject({ podCliquesUpdateProgress: "7/14" }));
  expect(progress()?.currentlyUpdating).toHaveLength(5);
  expect(await ns.kubectl(["get", "pcs"])).toMatch(/PCLQS-UPDATED.*\n.* 7\/14 /);
  await ns.eventually(async () => {
    expect(await ns.kubectl(["get", "pcsg", "w-0-x"])).toMatch(/PCLQS-UPDATED.*\n.* 1\/2 /);
  });

  await w.edit(withSpec({ replicas: 2 }));
  await w.until(() => w.pods().every((pod) => replicaOf(pod) < 2));
  await w.finishStarting(w.pods().filter(isStarting));
  await w.finished(4);
  expect(progress()).toMatchObject({ podCliquesUpdateProgress: "4/4" });
  await ns.scale(podCliqueScalingGroups, "w-1-x", 0);
  await w.until(() => expect(progress()).toMatchObject({ podCliquesUpdateProgress: "2/2" }));
  expect(hasEnded(w.now.sets[0])).toBe(true);
});
