import { expect } from "vitest";
import { type PodGang, podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import type { Pod } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { uidsOf } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import {
  failsBy,
  keepsStarting,
  startsIn,
  toVersion,
  withStrategy,
} from "../../support/scenario/edits.ts";
import { type Scenario, scenarioTest as test } from "../../support/scenario/scenario.ts";
import {
  hasEnded,
  isStarting,
  labelOf,
  podsOf,
  readyIn,
  templateNameOf,
  versionOf,
  versionsOf,
} from "../../support/scenario/world.ts";

const roles = "prefill decode";
const next = (version: string) => toVersion(roles, version, startsIn(0.3));

function ofCliques(prefill: number, decode: number, minAvailable = 1) {
  const cliques = [
    clique("prefill", prefill, { minAvailable }),
    clique("decode", decode, { minAvailable }),
    clique("router"),
  ];
  return withStrategy({ type: "Coherent" })(setOf("w", { cliques }));
}

function ofGroups(prefill: number, decode: number) {
  const podCliqueScalingGroups = [
    { name: "p", cliqueNames: ["prefill"], replicas: prefill, minAvailable: 1 },
    { name: "d", cliqueNames: ["decode"], replicas: decode, minAvailable: 1 },
  ];
  const cliques = [clique("prefill"), clique("decode"), clique("router")];
  return withStrategy({ type: "Coherent" })(setOf("w", { cliques, podCliqueScalingGroups }));
}

const layouts = [
  { kind: "cliques", build: ofCliques, resource: podCliques, names: ["w-0-prefill", "w-0-decode"] },
  { kind: "groups", build: ofGroups, resource: podCliqueScalingGroups, names: ["w-0-p", "w-0-d"] },
] as const;

/** The moments at which a step was decided on, and so the one before it was over. */
const stepsOf = (w: Scenario) =>
  w.moments().filter(({ kind, previous, object }) => {
    return kind === "gangs" && !previous && object.metadata.annotations?.[Annotation.step];
  });

/** Between steps, such as `v1 3+2, v2 1+1`: each version's prefill and decode pods. */
function mixes(w: Scenario): string[] {
  return [...stepsOf(w).map(({ after }) => after), w.now].map((world) => {
    const engines = podsOf(world).filter((pod) => templateNameOf(pod) !== "router");
    const count = (version: string, role: string) =>
      engines.filter((pod) => versionOf(pod) === version && templateNameOf(pod) === role).length;
    return [...new Set(versionsOf(engines))]
      .map((version) => `${version} ${count(version, "prefill")}+${count(version, "decode")}`)
      .join(", ");
  });
}

function expectEveryVersionWhole(w: Scenario): void {
  const all = mixes(w);
  expect(
    all.filter((mix) => / 0\+|\+0/.test(mix)),
    all.join(" | "),
  ).toEqual([]);
}

test.for(layouts)(
  "$kind move in proportion, each step one gang of one version",
  async ({ build }, { w }) => {
    await w.start(build(5, 3), 9);
    const router = uidsOf(w.pods("w-0-router"));
    await w.edit(next("v2"));
    await w.finished(9);
    expect(mixes(w)).toEqual(["v1 5+3", "v1 3+2, v2 2+1", "v1 1+1, v2 4+2", "v2 5+3"]);
    for (const { object } of stepsOf(w)) {
      const members = w.pods().filter((pod) => labelOf(pod, Label.gang) === object.metadata.name);
      expect(members.map(templateNameOf).sort()).toEqual(["decode", "prefill"]);
      expect((object as PodGang).spec.podgroups.map((it) => it.minReplicas)).toEqual([1, 1]);
    }
    expect(uidsOf(w.pods("w-0-router"))).toEqual(router);
    expect(w.created()).toHaveLength(8);
  },
);

test("a step is placed whole or not at all", async ({ ns, w }) => {
  const nodes = await ns.privateNodes(9);
  await w.start(ofCliques(4, 4, 2), 9);
  // Whichever two of the four go first, one loses its node.
  await nodes.close([0, 1, 2].map((index) => `${w.pod(`w-0-decode-${index}`).spec?.nodeName}`));
  await w.edit(next("v2"));
  await w.running(5, 9);
  await w.rest();
  expect(w.pods().filter((pod) => versionOf(pod) === "v2" && pod.spec?.nodeName)).toEqual([]);
  expect(readyIn(w.now)).toBe(5);
  await nodes.open();
  await w.finished(9);
  expectEveryVersionWhole(w);
});

/** Rolls `v2` out as far as the end of that step, and pauses there. */
async function pauseAfterStep(w: Scenario, step: number, count: number): Promise<void> {
  await w.edit(toVersion(roles, "v2", keepsStarting));
  const isInStep = (pod: Pod) => labelOf(pod, Label.gang) === `w-0-step${step}`;
  const stepIsStarting = () => w.pods().filter(isInStep).filter(isStarting).length === 2;
  await w.letStartUntil(stepIsStarting, (pod) => !isInStep(pod));
  await w.edit(withStrategy({ paused: true }));
  await w.observed();
  await w.finishStarting(w.pods().filter(isStarting));
  await w.running(count);
}

test.for(layouts)(
  "a further edit in mid-rollout leaves every version of $kind whole",
  async ({ build }, { w }) => {
    await w.start(build(6, 4), 11);
    await pauseAfterStep(w, 2, 11);
    await w.edit(toVersion(roles, "v3"), withStrategy({ paused: false }));
    await w.finished(11);
    expect(mixes(w)).toContain("v1 4+2, v2 2+2");
    expectEveryVersionWhole(w);
  },
);

test.for(layouts)(
  "a bad template stops $kind at one step, and a revert replaces only that",
  async ({ build }, { w }) => {
    await w.start(build(3, 2), 6);
    await w.edit(toVersion(roles, "bad", failsBy("crash")));
    await w.until(() => /CrashLoop/.test(`${w.condition("w", "UpdateInProgress")?.message}`));
    await w.rest();
    expect(w.removed()).toHaveLength(2);
    await w.edit(toVersion(roles, "v1"));
    await w.finished(6);
    expect(w.removed()).toHaveLength(4);
  },
);

test.for(
  layouts.flatMap((layout) => [
    { ...layout, how: "out", prefill: 6, decode: 3 },
    { ...layout, how: "in", prefill: 3, decode: 2 },
  ]),
)(
  "$kind scaled $how in mid-rollout leave every version whole",
  async ({ build, resource, names, prefill, decode, kind, how }, { w }) => {
    await w.start(build(4, 3), 8);
    // A group's scale-in takes a replica that is starting before one that serves, whatever its version.
    const betweenSteps = kind === "groups" && how === "in";
    if (betweenSteps) {
      await pauseAfterStep(w, 1, 8);
    } else {
      await w.edit(toVersion(roles, "v2", keepsStarting));
      await w.until(() => w.pods().filter(isStarting).length === 2);
    }
    await w.scale(resource, names[0], prefill);
    await w.scale(resource, names[1], decode);
    if (betweenSteps) {
      await w.running(prefill + decode + 1);
      await w.edit(withStrategy({ paused: false }));
      await w.observed();
    }
    await w.letStartUntil(() => hasEnded(w.now.sets[0]));
    await w.finished(prefill + decode + 1);
    expectEveryVersionWhole(w);
  },
);

test("an update finishes when a scale-in takes all of the old version's decode", async ({ w }) => {
  await w.start(ofGroups(3, 2), 6);
  await pauseAfterStep(w, 1, 6);
  await w.scale(podCliqueScalingGroups, "w-0-d", 1);
  await w.edit(withStrategy({ paused: false }));
  await w.observed();
  await w.letStartUntil(() => hasEnded(w.now.sets[0]));
  await w.finished(5);
  expect(versionsOf(w.removed())).not.toContain("v2");
});

test("a second update reuses no step, and leaves no gang without pods", async ({ w }) => {
  await w.start(ofGroups(2, 2), 5);
  for (const version of ["v2", "v3", "v2"]) {
    await w.edit(toVersion(roles, version));
    await w.finished(5);
  }
  expectEveryVersionWhole(w);
  expect(stepsOf(w)).toHaveLength(6);
  await w.until(() => w.now.gangs.length === 3);
  await w.deletePod(w.pod("w-0-p-1-prefill-0"));
  await w.running(5);
});
