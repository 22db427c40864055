import fc from "fast-check";
import { expect, test } from "vitest";
import { type Action, describeAction } from "../../../src/plan/actions/actions.ts";
import { candidateKindOf } from "../../../src/plan/clique/outdated-pods.ts";
import { classify } from "../../../src/plan/clique/pod-order.ts";
import { unroll } from "../../../src/plan/data/rope.ts";
import { projectPod } from "../../../src/plan/snapshot/project-pod.ts";
import { isStopped } from "../../../src/plan/snapshot/views.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";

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

test("report 2: every outdated pod has a class, and only a Ready one is sound", () => {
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

test("a plan that reuses earlier work equals one made from nothing", () => {
  const pick = (names, choice) => names[choice % names.length];
  const onPod = (change) => (world, n) => {
    const name = pick(world.names("Pod"), n);
    if (name) change(world, name);
  };
  const scaling = (kind) => (world, n) => {
    const name = pick(world.names(kind), n);
    if (name) world.scale(kind, name, n % 4);
  };
  const moves = [
    (world, n) => world.edit(String(n % 3), pick(["a", "b", "c"], n)),
    (world, n) => world.setSpec({ replicas: n % 3 }),
    (world, n) =>
      world.setSpec({
        updateStrategy: { type: pick(["OnDelete", "Coherent", "RollingRecreate"], n) },
      }),
    (world, n) => world.settle(n),
    (world) => world.step(),
    (world) => world.step(),
    scaling("PodClique"),
    scaling("PodCliqueScalingGroup"),
    onPod((world, name) => world.remove("Pod", name)),
    onPod((world, name) => world.turn("crashing", name)),
    onPod((world, name) => world.turn("pending", name)),
  ];
  const summary = ({ work, reports }) =>
    [...unroll<Action>([work, reports])].map(describeAction).sort();
  const options = {
    terminationDelay: "10s",
    cliqueStartupType: "CliqueStartupTypeInOrder",
  } as const;
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom(...moves), fc.nat(20)), { maxLength: 25, size: "max" }),
      (history) => {
        const world = World.running(workload("mixed", options));
        for (const [move, n] of history) {
          move(world, n);
          expect(summary(world.plan())).toEqual(summary(world.coldPlan()));
        }
      },
    ),
  );
});
