import { expect } from "vitest";
import { events, type Pod } from "../../../src/api/kubernetes/index.ts";
import { type TestNamespace, uidsOf } from "../../support/cluster.ts";
import type { PrivateNodes } from "../../support/cluster-nodes.ts";
import { workload } from "../../support/cluster-sets.ts";
import { briefDelay } from "../../support/scenario/edits.ts";
import type { Scenario, scenarioTest } from "../../support/scenario/scenario.ts";

/** Deletes pods so that their replacements have nowhere to go. */
export async function kill(w: Scenario, nodes: PrivateNodes, victims: readonly Pod[]) {
  await nodes.close(victims.map((pod) => `${pod.spec?.nodeName}`));
  for (const victim of victims) await w.deletePod(victim);
}

/** Waits until the unit has as many live pods as before, and none of those. */
export async function replaced(w: Scenario, unit: string, before: readonly Pod[]) {
  await w.until(() => {
    expect(uidsOf(w.now.pods).filter((uid) => uidsOf(before).includes(uid))).toEqual([]);
    expect(w.pods(unit)).toHaveLength(before.length);
  });
}

/** For timers that must not fire: no further pod goes for so long. */
export async function nothingRestarts(ns: TestNamespace, w: Scenario, seconds: number) {
  const before = uidsOf(w.pods());
  await ns.stays(() => expect(uidsOf(w.pods())).toEqual(expect.arrayContaining(before)), seconds);
}

export const toldOf = (ns: TestNamespace, reason: string) =>
  ns.eventually(async () => (await ns.list(events)).some((event) => event.reason === reason));

/** What must hold both with gang placement and without it. */
export function mainPaths(test: typeof scenarioTest): void {
  test("losing a required pod recycles the set replica, once", async ({ ns, w }) => {
    const nodes = await ns.privateNodes(10);
    const before = await w.start(workload("strict"), 10, briefDelay);
    await kill(w, nodes, [w.pod("w-0-a-0")]);
    await replaced(w, "w-0", before);
    await toldOf(ns, "PodCliqueSetReplicaDeleteSuccessful");
    // The gang cannot be scheduled now, and recycling it again would not change that.
    await nothingRestarts(ns, w, 5);
    await nodes.open();
    await w.running(10);
    await w.until(() => expect(w.condition("w-0-x", "GangTerminationInProgress")).toBeUndefined());
  });

  test("a broken group replica is recycled alone", async ({ ns, w }) => {
    const nodes = await ns.privateNodes(10);
    await w.start(workload("mixed"), 10);
    const others = () => uidsOf([...w.pods("w-0-a"), ...w.pods("w-0-x-1")]);
    const [spared, broken] = [others(), w.pods("w-0-x-0")];
    await kill(w, nodes, w.pods("w-0-x-0-c"));
    await w.edit(briefDelay);
    await replaced(w, "w-0-x-0", broken);
    await toldOf(ns, "PodCliqueScalingGroupReplicaDeleteSuccessful");
    await nodes.open();
    await w.running(10);
    expect(others()).toEqual(spared);
  });
}
