import fc from "fast-check";
import { expect, test } from "vitest";
import { candidateKindOf } from "../../../../src/plan/clique/outdated-pods.ts";
import { classify } from "../../../../src/plan/clique/pod-order.ts";
import { projectPod } from "../../../../src/plan/snapshot/project-pod.ts";
import { isStopped } from "../../../../src/plan/snapshot/views.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const sparse = (fields) => fc.record(fields, { requiredKeys: [] });

const containerState = sparse({
  waiting: sparse({ reason: fc.constantFrom("ImagePullBackOff", "PodInitializing", "") }),
  running: fc.constant({}),
  terminated: sparse({ exitCode: fc.constantFrom(0, 1, 137) }),
});

const containerStatuses = fc.array(
  sparse({
    ready: fc.boolean(),
    started: fc.boolean(),
    state: containerState,
    lastState: containerState,
  }),
  { maxLength: 2 },
);

const podStatus = sparse({
  phase: fc.constantFrom("Pending", "Running", "Succeeded", "Failed", "Unknown", "", "Novel"),
  conditions: fc.uniqueArray(
    fc.record({
      type: fc.constantFrom("Ready", "PodScheduled", "Initialized", "ContainersReady"),
      status: fc.constantFrom("True", "False", "Unknown"),
    }),
    { selector: (condition) => condition.type },
  ),
  containerStatuses,
  initContainerStatuses: containerStatuses,
});

const isServing = (status) =>
  !["Failed", "Succeeded"].includes(status?.phase) &&
  (status?.conditions ?? []).some((it) => it.type === "Ready" && it.status === "True");

test("every outdated pod has a class, and only a Ready one counts as serving", () => {
  const seen = new Set();
  fc.assert(
    fc.property(fc.option(podStatus, { nil: undefined }), fc.boolean(), (status, terminating) => {
      const metadata = {
        name: "p",
        deletionTimestamp: terminating ? "2030-01-01T00:00:00Z" : undefined,
      };
      const pod = projectPod({ metadata, status }, undefined, 0);
      seen.add(classify(pod));
      if (terminating || isStopped(pod)) return;
      const candidacy = candidateKindOf(pod, { now: 0, editedAt: 0, brokenAt: undefined });
      expect(isServing(status) ? ["serving"] : ["expendable", "unready"]).toContain(candidacy);
    }),
    { numRuns: 3000 },
  );
  expect([...seen].sort()).toEqual([
    "pending",
    "ready",
    "starting",
    "terminating",
    "unhealthy",
    "unknown",
  ]);
});

test("an update replaces a pod in any state, exactly once", () => {
  fc.assert(
    fc.property(podStatus, (status) => {
      const world = World.running(setOf("w", { cliques: [clique("a", 2)] }));
      world.patch("Pod", "w-0-a-1", { status: null }).patch("Pod", "w-0-a-1", { status });
      // One that has stopped comes back as it was, before the update begins.
      if (["Failed", "Succeeded"].includes(status.phase)) world.settle().forget();
      world.edit("2", "a").settle();
      expect(world.podsAt("2")).toEqual(["w-0-a-0", "w-0-a-1"]);
      expect(world.wrote("create Pod").sort()).toEqual(["w-0-a-0", "w-0-a-1"]);
    }),
  );
});
