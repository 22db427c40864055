import { expect } from "vitest";
import { workload } from "../../support/cluster-sets.ts";
import {
  briefDelay,
  keepsStarting,
  toVersion,
  withStrategy,
} from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { components } from "../../support/scenario/sets.ts";
import { hasEnded, isStarting, versionsOf } from "../../support/scenario/world.ts";

test.for(components)(
  "a switch to OnDelete in mid-rollout closes the records of a $kind, and a switch back resumes",
  async ({ build, name, role, unitPods }, { w }) => {
    await w.start(build(2, { minAvailable: 1 }), 2 * unitPods);
    await w.edit(toVersion(role, "v2", keepsStarting));
    await w.until(() => w.pods().some(isStarting));
    await w.edit(withStrategy({ type: "OnDelete" }));
    await w.observed();
    await w.finishStarting(w.pods().filter(isStarting));
    await w.running(2 * unitPods);
    await w.rest();
    expect(w.removed()).toHaveLength(unitPods);
    expect(hasEnded(w.now.sets[0])).toBe(true);
    await w.until(() =>
      expect(w.object(name)?.status?.updateProgress).toHaveProperty("updateEndedAt"),
    );
    expect(w.condition(name, "MinAvailableBreached")?.status).toBe("False");

    await w.edit(withStrategy({ type: "RollingRecreate" }));
    await w.until(() => w.pods().some(isStarting));
    await w.finishStarting(w.pods().filter(isStarting));
    await w.finished(2 * unitPods);
    expect(w.removed()).toHaveLength(2 * unitPods);
  },
);

test.for(["RollingRecreate", "Coherent"] as const)(
  "a switch from OnDelete to %s replaces what OnDelete left, with an edit that spares the group",
  async (type, { w }) => {
    await w.start(workload("manual"), 10);
    await w.edit(toVersion("c", "v2"));
    await w.observed();
    await w.deletePod(w.pod("w-0-x-0-c-1"));
    await w.running(10);
    await w.edit(withStrategy({ type }), toVersion("a", "v2"));
    await w.finished(10);
  },
);

test.for([
  { from: "RollingRecreate", to: "Coherent" },
  { from: "Coherent", to: "RollingRecreate" },
] as const)("a switch from $from to $to in mid-rollout finishes", async ({ from, to }, { w }) => {
  await w.start(workload("elastic"), 10, withStrategy({ type: from }));
  await w.edit(toVersion("a b", "v2"));
  await w.until(() => w.removed().length > 0);
  await w.edit(withStrategy({ type: to }));
  await w.finished(10);
  expect(versionsOf(w.removed())).toEqual(Array(10).fill("v1"));
});

test("gang termination stays active under OnDelete, and brings the new template", async ({
  ns,
  w,
}) => {
  const nodes = await ns.privateNodes(10);
  await w.start(workload("manual"), 10, briefDelay);
  await w.edit(toVersion("a b c", "v2"));
  await w.observed();
  const victim = w.pod("w-0-x-0-b-0");
  await nodes.close([`${victim.spec?.nodeName}`]);
  await w.deletePod(victim);
  await w.until(() => expect(versionsOf(w.pods())).toEqual(Array(10).fill("v2")));
  await nodes.open();
  await w.finished(10);
});
