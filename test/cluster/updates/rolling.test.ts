import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import { workload } from "../../support/cluster-sets.ts";
import {
  briefDelay,
  failsBy,
  keepsStarting,
  toVersion,
  withCliques,
  withSpec,
  withStrategy,
  withTemplate,
} from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components } from "../../support/scenario/sets.ts";
import { hostnamesOf, isStarting, replicaOf, versionsOf } from "../../support/scenario/world.ts";
import { mainPaths } from "./main-paths.ts";

mainPaths(test);

test.for(components)(
  "a bad template stops at the first unit of a $kind, is not terminated, and is corrected",
  async ({ build, name, role, unitPods }, { ns, w }) => {
    await w.start(
      build(2, { minAvailable: 2 }),
      4 * unitPods,
      withSpec({ replicas: 2 }),
      briefDelay,
    );
    await w.edit(toVersion(role, "bad", failsBy("crash")));
    await w.until(() => /CrashLoop/.test(`${w.condition("w", "UpdateInProgress")?.message}`));
    await ns.stays(() => w.removed().length === unitPods, 3);
    expect(w.removed().map(replicaOf)).toEqual(Array(unitPods).fill(0));
    expect(w.object("w")?.status?.updateProgress).not.toHaveProperty("updateEndedAt");
    expect(w.condition(name, "MinAvailableBreached")?.status).toBe("Unknown");

    await w.edit(toVersion(role, "v3"));
    await w.finished(4 * unitPods);
    expect(w.removed()).toHaveLength(5 * unitPods);
  },
);

test.for(components)(
  "a corrected template gets through when every unit of a $kind is broken",
  async ({ build, role, unitPods }, { w }) => {
    const bad = toVersion(role, "bad", failsBy("image-pull"));
    await w.create(build(2, { minAvailable: 2 }), withSpec({ replicas: 2 }), bad);
    await w.until(() => /ImagePull/.test(`${w.condition("w", "Ready")?.message}`));
    await w.edit(toVersion(role, "v2"));
    await w.finished(4 * unitPods);
  },
);

test("an edit that comes before the first status stops at the partition", async ({ w }) => {
  await w.create(cliqueSet(1), withSpec({ replicas: 2 }), toVersion("a", "v1", keepsStarting));
  await w.until(() => w.pods("w").length === 2);
  await w.edit(toVersion("a", "v2"), withStrategy({ partition: 1 }));
  await w.until(() => w.condition("w", "UpdateInProgress")?.reason === "Partitioned");
  const { status } = w.now.sets[0];
  expect(status.currentRevision).not.toBe(status.updateRevision);
  await w.until(() =>
    expect([versionsOf(w.pods("w-0")), versionsOf(w.pods("w-1"))]).toEqual([["v1"], ["v2"]]),
  );
});

test("a broken set replica takes its turn first", async ({ w }) => {
  await w.start(cliqueSet(1), 3, withSpec({ replicas: 3 }));
  await w.annotate(w.pods("w-2"), failsBy("unready"));
  await w.until(() => w.now.sets[0]?.status?.availableReplicas === 2);
  await w.edit(toVersion("a", "v2"));
  await w.finished(3);
  expect(w.removed().map(replicaOf)).toEqual([2, 0, 1]);
});

test.for([
  { ...components[0], resource: podCliques },
  { ...components[1], resource: podCliqueScalingGroups },
])(
  "a $kind keeps its scale through an update, and finishes when scaled in on the way",
  async ({ build, name, role, unitPods, resource }, { ns, w }) => {
    await w.start(build(2, { minAvailable: 1 }), 2 * unitPods);
    await ns.scale(resource, name, 4);
    await w.running(4 * unitPods);
    await w.edit(toVersion(role, "v2", keepsStarting));
    const isThird = (pod: Pod) => /^w-0-[ax]-2/.test(`${pod.spec?.hostname}`);
    const thirdIsStarting = () => w.pods().filter(isThird).some(isStarting);
    await w.letStartUntil(thirdIsStarting, (pod) => !isThird(pod));
    expect(w.object(name)?.spec.replicas).toBe(4);
    await ns.scale(resource, name, 1);
    await w.finished(unitPods);
  },
);

test("edits that change no pod's template roll nothing", async ({ w }) => {
  await w.start(workload("elastic"), 10);
  await w.edit(withTemplate({ terminationDelay: "1h" }), withStrategy({ type: "OnDelete" }));
  await w.edit(withStrategy({ type: "Coherent" }), (set) =>
    withTemplate({ cliques: set.spec.template.cliques.toReversed() })(set),
  );
  await w.observed();
  await w.edit(
    withStrategy({ type: "RollingRecreate" }),
    withCliques("a", (clique) => ({ ...clique, rollingUpdate: { maxSurge: 1 } })),
  );
  await w.rest();
  expect([...w.removed(), ...w.created()]).toEqual([]);
  await w.until(() => expect(w.condition("w", "Ready")?.status).toBe("True"));
});

test("scale-in takes unready pods, then outdated ones, then the highest index", async ({
  ns,
  w,
}) => {
  await w.start(cliqueSet(5, { minAvailable: 1 }), 5, withStrategy({ type: "OnDelete" }));
  await w.edit(toVersion("a", "v2"));
  await w.observed();
  for (const index of [0, 1, 3, 4]) await w.deletePod(w.pod(`w-0-a-${index}`));
  const reportsReady = (readyReplicas) =>
    w.until(() =>
      expect(w.object("w-0-a")?.status).toMatchObject({ readyReplicas, updatedReplicas: 4 }),
    );
  await reportsReady(5);
  await w.annotate([w.pod("w-0-a-1")], failsBy("unready"));
  await reportsReady(4);

  const left = [];
  for (const size of [4, 3, 2]) {
    await ns.scale(podCliques, "w-0-a", size);
    await w.running(size);
    left.push(
      hostnamesOf(w.pods())
        .map((hostname) => hostname?.at(-1))
        .join(""),
    );
  }
  expect(left).toEqual(["0234", "034", "03"]);
  expect(versionsOf(w.pods())).toEqual(["v2", "v2"]);
});

test("scale-in takes a pod without a node before any other", async ({ ns, w }) => {
  const nodes = await ns.privateNodes(3);
  await w.start(cliqueSet(3, { minAvailable: 1 }), 3);
  await w.annotate([w.pod("w-0-a-2")], failsBy("crash"));
  await nodes.close();
  await w.deletePod(w.pod("w-0-a-0"));
  await w.running(1, 3);
  await ns.scale(podCliques, "w-0-a", 2);
  await w.running(1, 2);
  expect(hostnamesOf(w.pods())).toEqual(["w-0-a-1", "w-0-a-2"]);
});
