import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import {
  isReady,
  namesOf,
  type TestNamespace,
  clusterTest as test,
  uidsOf,
} from "../../support/cluster.ts";
import { childrenIn } from "../../support/cluster-children.ts";
import { workload } from "../../support/cluster-sets.ts";

/** With startup order and an autoscaler, it has children of every kind. */
const everyKind = workload("elastic", {
  cliqueStartupType: "CliqueStartupTypeInOrder",
  a: { autoScalingConfig: { maxReplicas: 4 } },
  // The API server escapes these characters when it rewrites a revision, whose bytes may not change.
  b: { podSpec: { containers: [{ name: "main", image: "app", args: ["a && b > c"] }] } },
});

const slowToStop = workload("strict", {
  each: {
    annotations: { [SandboxAnnotation.stopSeconds]: "3600" },
    podSpec: { terminationGracePeriodSeconds: 3600, containers: [{ name: "main", image: "app" }] },
  },
});

async function letTerminatingPodsGo(ns: TestNamespace) {
  for (const { metadata } of await ns.pods()) {
    if (metadata.deletionTimestamp) await ns.delete(pods, metadata.name, { gracePeriodSeconds: 0 });
  }
}

const nothingIsLeft = (ns: TestNamespace) =>
  ns.eventually(async () => {
    expect(namesOf([...(await ns.list(podCliqueSets)), ...(await childrenIn(ns))])).toEqual([]);
  }, 60);

test.for(["Background", "Foreground"] as const)(
  "%s deletion leaves nothing",
  async (propagation, { ns }) => {
    await ns.apply(everyKind);
    await ns.readyPods(10);
    const { caughtUp } = await ns.record(pods);
    await ns.delete(podCliqueSets, "w", { propagation });
    await nothingIsLeft(ns);
    expect((await caughtUp()).filter(({ type }) => type === "ADDED")).toEqual([]);
  },
);

test("a set deleted while it is being built leaves nothing", async ({ ns }) => {
  const { changes } = await ns.record(podCliques);
  await ns.apply({ ...everyKind, spec: { ...everyKind.spec, replicas: 5 } });
  await ns.eventually(() => changes.length > 0);
  await ns.delete(podCliqueSets, "w");
  await nothingIsLeft(ns);
  await ns.stays(() => nothingIsLeft(ns), 2);
});

test("foreground deletion keeps the set until its last pod has stopped", async ({ ns }) => {
  await ns.apply(slowToStop);
  await ns.readyPods(10);
  await ns.delete(podCliqueSets, "w", { propagation: "Foreground" });
  await ns.readyPods(0, 10);
  await ns.stays(() => ns.get(podCliqueSets, "w"), 2);
  await letTerminatingPodsGo(ns);
  await nothingIsLeft(ns);
});

test("orphan deletion keeps every pod running, and a new set takes them back", async ({ ns }) => {
  await ns.apply(everyKind);
  const before = uidsOf(await ns.readyPods(10));
  const untouched = async () => expect(uidsOf((await ns.pods()).filter(isReady))).toEqual(before);
  await ns.delete(podCliqueSets, "w", { propagation: "Orphan" });
  await ns.eventually(async () => (await ns.find(podCliqueSets, "w")) === undefined);
  await ns.stays(untouched);

  await ns.apply(everyKind);
  await ns.ready("w");
  await ns.stays(untouched, 2);
  await ns.delete(podCliqueSets, "w");
  await nothingIsLeft(ns);
});

test("a set recreated under the same name starts while the old pods still stop", async ({ ns }) => {
  await ns.apply(slowToStop);
  const old = uidsOf(await ns.readyPods(10));
  await ns.delete(podCliqueSets, "w");
  await ns.apply(workload("strict"));
  const fresh = await ns.eventually(async () => {
    const ready = uidsOf((await ns.pods()).filter(isReady));
    return ready.length === 10 && !ready.some((uid) => old.includes(uid)) && ready;
  });
  await ns.ready("w");
  await letTerminatingPodsGo(ns);
  expect(uidsOf(await ns.readyPods(10))).toEqual(fresh);
});

const units = [
  { kind: podCliqueScalingGroups, name: "w-0-x", selector: `${Label.group}=w-0-x` },
  { kind: podCliques, name: "w-0-x-1-c", selector: `${Label.clique}=w-0-x-1-c` },
  { kind: podCliques, name: "w-0-a", selector: `${Label.clique}=w-0-a` },
].flatMap((unit) =>
  (["Background", "Foreground"] as const).map((propagation) => ({ ...unit, propagation })),
);

test.for(units)(
  "$propagation deletion of $name removes its pods and no others, and it is built anew",
  async ({ kind, name, selector, propagation }, { ns }) => {
    await ns.apply(workload("elastic"));
    const before = uidsOf(await ns.readyPods(10));
    const doomed = uidsOf(await ns.pods(selector));
    await ns.delete(kind, name, { propagation });
    await ns.eventually(
      async () => !uidsOf(await ns.pods()).some((uid) => doomed.includes(uid)),
      60,
    );
    const survivors = uidsOf(await ns.readyPods(10)).filter((uid) => before.includes(uid));
    expect(survivors).toEqual(before.filter((uid) => !doomed.includes(uid)));
  },
);
