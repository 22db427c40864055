import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { resourceClaims } from "../../../src/api/kubernetes/index.ts";
import { namesOf } from "../../support/cluster.ts";
import {
  failsBy,
  keepsStarting,
  startsIn,
  toVersion,
  withCliques,
  withTemplate,
} from "../../support/scenario/edits.ts";
import { type Scenario, scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components } from "../../support/scenario/sets.ts";
import { hostnamesOf, podsOf, readyIn, versionsOf } from "../../support/scenario/world.ts";

const [ofClique, ofGroup] = components;
const surging = (maxSurge: number | string) => ({
  minAvailable: 1,
  rollingUpdate: { maxSurge, maxUnavailable: 0 },
});
const fewestReady = (w: Scenario) => Math.min(...w.trace((world) => readyIn(world)));

test.for([
  { ...ofClique, maxSurge: 1, extra: 1 },
  { ...ofClique, maxSurge: "34%", extra: 2 },
  { ...ofGroup, maxSurge: 1, extra: 1 },
  { ...ofGroup, maxSurge: 2, extra: 2 },
])(
  "with maxSurge $maxSurge the Ready count of a $kind never dips, and its hostnames end without gaps",
  async ({ build, name, role, unitPods, maxSurge, extra }, { w }) => {
    const before = await w.start(build(3, surging(maxSurge)), 3 * unitPods);
    const gangs = namesOf(w.now.gangs);
    await w.edit(toVersion(role, "v2", startsIn(0.3)));
    await w.finished(3 * unitPods);
    expect(fewestReady(w)).toBe(3 * unitPods);
    expect(Math.max(...w.trace((world) => podsOf(world).length))).toBe((3 + extra) * unitPods);
    expect(w.created()).toHaveLength((3 + extra) * unitPods);
    expect(hostnamesOf(w.pods())).toEqual(hostnamesOf(before));
    expect(w.object(name)?.spec.replicas).toBe(3);
    await w.until(() => expect(namesOf(w.now.gangs)).toEqual(gangs));
  },
);

test.for(components)(
  "without room for its surge a $kind waits, says why and takes nothing down",
  async ({ build, role, unitPods }, { ns, w }) => {
    const nodes = await ns.privateNodes(3 * unitPods, { open: 2 * unitPods });
    await w.start(build(2, surging(1)), 2 * unitPods);
    await w.edit(toVersion(role, "v2"));
    await w.running(2 * unitPods, 3 * unitPods);
    const why = () => w.condition("w", "UpdateInProgress")?.message;
    await w.until(() => expect(why()).toMatch(/w-0-(a|x-2).*(Unschedulable|PodGang)/));
    await w.rest();
    expect(w.removed()).toEqual([]);
    await nodes.open();
    await w.finished(2 * unitPods);
    expect(fewestReady(w)).toBe(2 * unitPods);
  },
);

test.for(components)(
  "a $kind under surge keeps serving through a bad template, a revert and further edits",
  async ({ build, role, unitPods }, { w }) => {
    await w.start(build(2, surging(1)), 2 * unitPods);
    await w.edit(toVersion(role, "bad", failsBy("crash")));
    await w.until(() => /CrashLoop/.test(`${w.condition("w", "UpdateInProgress")?.message}`));
    await w.edit(toVersion(role, "v1"));
    await w.finished(2 * unitPods);
    expect(w.removed().every((pod) => /^w-0-[ax]-2/.test(`${pod.spec?.hostname}`))).toBe(true);

    await w.edit(toVersion(role, "v2", startsIn(0.3)));
    await w.until(() => w.removed().length > unitPods);
    await w.edit(toVersion(role, "v3", startsIn(0.3)));
    await w.finished(2 * unitPods);
    expect(fewestReady(w)).toBe(2 * unitPods);
    expect(hostnamesOf(w.pods()).join()).not.toMatch(/w-0-[ax]-2/);
  },
);

test.for([
  { ...ofClique, resource: podCliques, size: 4 },
  { ...ofClique, resource: podCliques, size: 2 },
  { ...ofGroup, resource: podCliqueScalingGroups, size: 4 },
  { ...ofGroup, resource: podCliqueScalingGroups, size: 2 },
])(
  "a $kind scaled from 3 to $size while it surges ends with no surge left",
  async ({ build, name, role, unitPods, resource, size }, { ns, w }) => {
    await w.start(build(3, surging(1)), 3 * unitPods);
    await w.edit(toVersion(role, "v2", startsIn(0.5)));
    await w.until(() => w.removed().length > 0);
    await ns.scale(resource, name, size);
    await w.finished(size * unitPods);
    expect(fewestReady(w)).toBeGreaterThanOrEqual(Math.min(3, size) * unitPods);
    const indices = hostnamesOf(w.pods()).map((it) => Number(it?.split("-")[3]));
    // A group that shrinks drops whichever replica is being replaced.
    const end = resource === podCliqueScalingGroups ? Math.max(3, size) : size;
    expect(new Set(indices).size).toBe(size);
    expect(Math.max(...indices)).toBeLessThan(end);
  },
);

test("a surge update closes the gaps that a scale-in left", async ({ ns, w }) => {
  await w.start(cliqueSet(4, surging(1)), 4);
  await w.annotate([w.pod("w-0-a-0"), w.pod("w-0-a-1")], failsBy("unready"));
  await w.until(() => w.now.cliques[0]?.status?.readyReplicas === 2);
  await ns.scale(podCliques, "w-0-a", 2);
  await w.running(2);
  expect(hostnamesOf(w.pods())).toEqual(["w-0-a-2", "w-0-a-3"]);
  await w.edit(toVersion("a", "v2"));
  await w.finished(2);
  expect(hostnamesOf(w.pods())).toEqual(["w-0-a-0", "w-0-a-1"]);
  expect(fewestReady(w)).toBe(2);
});

test("a surge pod has a claim of its own, which goes with it", async ({ ns, w }) => {
  const requests = [{ name: "gpu", exactly: { deviceClassName: "none" } }];
  const claimed = [
    withTemplate({
      resourceClaimTemplates: [{ name: "gpu", templateSpec: { spec: { devices: { requests } } } }],
    }),
    withCliques("a", (it) => ({ ...it, resourceSharing: [{ name: "gpu", scope: "PerReplica" }] })),
  ];
  const claims = await ns.record(resourceClaims);
  // No such device exists, so no pod runs: that the claims come and go is all that this shows.
  await w.create(cliqueSet(1, surging(1)), ...claimed);
  await w.running(0, 1);
  await w.edit(toVersion("a", "v2", keepsStarting));
  await w.until(() => expect(versionsOf(w.pods())).toEqual(["v2", "v2"]));
  expect(w.pod("w-0-a-1").spec?.resourceClaims?.[0]?.resourceClaimName).toBe("w-0-a-1-gpu");
  await w.until(() => expect(namesOf(claims.current())).toEqual(["w-0-a-0-gpu", "w-0-a-1-gpu"]));
  await ns.scale(podCliques, "w-0-a", 0);
  await w.until(() => expect(claims.current()).toEqual([]));
});
