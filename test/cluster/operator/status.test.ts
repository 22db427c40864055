import { expect } from "vitest";
import {
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import { controllerRevisions, events, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { conditionOf, clusterTest as test } from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";

test("status counts what runs, at every level and in kubectl's columns", async ({ ns }) => {
  await ns.apply(workload("elastic"));
  await ns.readyPods(10);
  const selector = "app.kubernetes.io/managed-by=grove-operator,app.kubernetes.io/part-of=w";
  await ns.eventually(async () => {
    const set = await ns.get(podCliqueSets, "w");
    const group = await ns.get(podCliqueScalingGroups, "w-0-x");
    const a = await ns.get(podCliques, "w-0-a");
    expect(set.status).toMatchObject({
      replicas: 1,
      availableReplicas: 1,
      updatedReplicas: 1,
      hpaPodSelector: `${selector},${Label.representative}=true`,
    });
    expect(group.status).toMatchObject({
      replicas: 2,
      scheduledReplicas: 2,
      availableReplicas: 2,
      updatedReplicas: 2,
      selector: `${selector},${Label.group}=w-0-x,${Label.groupPodIndex}=0`,
    });
    expect(a.status).toMatchObject({
      observedGeneration: 1,
      replicas: 2,
      readyReplicas: 2,
      scheduledReplicas: 2,
      scheduleGatedReplicas: 0,
      updatedReplicas: 2,
      hpaPodSelector: `${selector},${Label.clique}=w-0-a`,
      currentPodCliqueSetGenerationHash: set.status?.currentGenerationHash,
    });
    expect(conditionOf(a, "PodCliqueScheduled")?.status).toBe("True");
    for (const unit of [a, group])
      expect(conditionOf(unit, "MinAvailableBreached")?.status).toBe("False");
  });
  await ns.eventually(async () => {
    const table = await ns.kubectl(["get", "pcs,pcsg,pclq,pg", "--no-headers"]);
    expect(table).toMatch(/\/w +True +1 +1 +1 /);
    expect(table).toMatch(/\/w-0-x +1 +2 +2 +2 +2 /);
    expect(table).toMatch(/\/w-0-x-1-c +1 +3 +3 +3 +3 /);
  });
  await ns.kubectl(["wait", "--for=condition=Ready", "pcs/w"]);
});

test("a gang's phase and the set's Ready condition follow the pods", async ({ ns }) => {
  const nodes = await ns.privateNodes(1, { open: 0 });
  await ns.apply(
    setOf("s", {
      cliques: [clique("a", 1, { annotations: { [SandboxAnnotation.startSeconds]: "3600" } })],
    }),
  );
  const reaches = (phase: string | undefined, ready: string) =>
    ns.eventually(async () => {
      if (phase) expect((await ns.get(podGangs, "s-0")).status?.phase).toBe(phase);
      expect(conditionOf(await ns.get(podCliqueSets, "s"), "Ready")?.status).toBe(ready);
    });
  const [pod] = await ns.readyPods(0, 1);
  const annotate = (annotations: object) =>
    ns.patch(pods, `${pod?.metadata.name}`, { metadata: { annotations } });
  await reaches("Pending", "False");
  await nodes.open();
  await reaches("Starting", "False");
  await annotate({ [SandboxAnnotation.startSeconds]: null });
  await reaches("Running", "True");
  await annotate({ [SandboxAnnotation.fail]: "crash" });
  await reaches(undefined, "False");
  await ns.eventually(async () => {
    const breach = conditionOf(await ns.get(podCliques, "s-0-a"), "MinAvailableBreached");
    expect(breach).toMatchObject({ status: "True", reason: "InsufficientReadyPods" });
  });
});

test("the revision is recorded before the first pod", async ({ ns }) => {
  const [podLog, revisionLog] = [await ns.record(pods), await ns.record(controllerRevisions)];
  await ns.apply(workload("strict"));
  await ns.readyPods(10);
  await Promise.all([podLog.caughtUp(), revisionLog.caughtUp()]);
  expect(revisionLog.current()).toHaveLength(1);
  // One etcd numbers the writes to every kind.
  const [revisionAt, podAt] = [revisionLog, podLog].map(({ changes }) =>
    Number(changes[0]?.object.metadata.resourceVersion),
  );
  expect(revisionAt).toBeLessThan(podAt ?? 0);
});

const reportsIn = ({ count, message }) =>
  count * (1 + Number(/\(and (\d+) similar\)$/.exec(message)?.[1] ?? 0));

test("events tell of changes only, and never of single pods", async ({ ns }) => {
  const told = async () =>
    (await ns.list(events)).filter((event) => event.involvedObject.kind !== "Pod");
  const eventCounts = async () =>
    (await told()).map(({ reason, message, count }) => `${reason} ${message} ${count}`).sort();
  await ns.apply(workload("strict"));
  await ns.ready("w");
  // Events trail the writes: one group, five cliques, and each of the gang's specs.
  await ns.eventually(async () => {
    const writes = 6 + (await ns.get(podGangs, "w-0")).metadata.generation;
    expect((await told()).reduce((sum, event) => sum + reportsIn(event), 0)).toBe(writes);
  });
  const before = await eventCounts();
  expect((await told()).filter(({ reason }) => /^Pod(Create|Delete)/.test(reason ?? ""))).toEqual(
    [],
  );

  for (const round of ["1", "2", "3"]) {
    await ns.patch(podCliqueSets, "w", {
      metadata: { annotations: { "grove.io/reconcile-trigger": round } },
    });
    await ns.apply(workload("strict"));
  }
  await ns.stays(async () => expect(await eventCounts()).toEqual(before));
  await ns.scale(podCliqueSets, "w", 2);
  await ns.eventually(async () => expect(await eventCounts()).not.toEqual(before));
});
