import { expect, test } from "vitest";
import { type Action, describeAction } from "../../../../src/plan/actions/actions.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

const spec = { devices: { requests: [{ name: "dev", exactly: { deviceClassName: "dev" } }] } };
const devices = { resourceClaimTemplates: [{ name: "dev", templateSpec: { spec } }] };
const resourceSharing = [{ name: "dev", scope: "PerReplica" }];
const groupOf = (more: object) => ({
  podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], ...more }],
});

const refusing = (writes: RegExp) => (action: Action) => !writes.test(describeAction(action));
const isReleased = (world: World, pod: string) =>
  world.get("Pod", pod)?.spec.nodeName !== undefined;

/** Loses all pods, and runs until they are back. */
function survivesDrain(
  world: World,
  allowed: (action: Action) => boolean,
  pods = world.names("Pod"),
) {
  for (const pod of world.names("Pod")) world.remove("Pod", pod, true);
  world.stepUntil(() => pods.every((pod) => isReleased(world, pod)), allowed);
  expect(world.names("Pod")).toEqual(pods);
}

test.for([
  ["PodClique", "w-0-a", { cliques: [clique("a", 2, { resourceSharing })] }, 1],
  ["PodCliqueScalingGroup", "w-0-x", groupOf({ replicas: 2, resourceSharing }), 1],
  ["PodCliqueSet", "w", { resourceSharing }, 2],
] as const)(
  "a %s whose third claim is refused repairs and updates the rest",
  ([kind, name, template, replicas]) => {
    for (const settings of [{}, enforcedGangs]) {
      const set = setOf("w", { ...devices, cliques: [clique("a")], ...template }, replicas);
      const world = World.running(set, settings).scale(kind, name, 3);
      const failure = { code: "ERR_CREATE_RESOURCECLAIM", description: "no", observedAt: "" };
      world.note("PodCliqueSet", "w", { failure });
      const allowed = refusing(/create ResourceClaim/);
      survivesDrain(world, allowed);
      const progress = () => world.get("PodCliqueSet").status.updateProgress;
      world.edit("2", "a").stepUntil(() => progress()?.updateEndedAt, allowed);
      expect(world.podsAt("2")).toHaveLength(2);
    }
  },
);

test("no pod waits for a Service, an autoscaler, a disruption budget or an identity", () => {
  const autoScalingConfig = { minReplicas: 1, maxReplicas: 2 };
  const cliques = [clique("a", 1, { autoScalingConfig }), clique("b")];
  const template = {
    cliques,
    cliqueStartupType: "CliqueStartupTypeInOrder",
    disruptionBudget: { maxUnavailable: 1 },
  };
  const allowed = refusing(/ (Service|HorizontalPodAutoscaler|PodDisruptionBudget|Role|Secret)/);
  survivesDrain(new World(setOf("w", template), enforcedGangs), allowed, ["w-0-a-0", "w-0-b-0"]);
});

test("a refused ComputeDomain holds back only the cliques in it", () => {
  const resources = { limits: { "nvidia.com/gpu": 1 } };
  const podSpec = { containers: [{ name: "main", image: "app", resources }] };
  const annotations = { "grove.io/mnnvl-group": "model" };
  const set = setOf("w", { cliques: [clique("a", 1, { annotations, podSpec }), clique("b")] });
  survivesDrain(new World(set, { autoMnnvl: true }), refusing(/ComputeDomain/), ["w-0-b-0"]);
});

test("a missing claim template holds back neither other claims nor the scheduler's objects", () => {
  const labels = { "kai.scheduler/queue": "q" };
  const absent = [{ name: "absent", scope: "AllReplicas" }];
  const cliques = [clique("a", 1, { labels }), clique("b", 0, { labels, resourceSharing: absent })];
  const kai = { schedulers: ["kai-scheduler"], defaultScheduler: "kai-scheduler" } as const;
  const world = World.running(setOf("w", { ...devices, resourceSharing, cliques }), kai);
  expect(isReleased(world, "w-0-a-0")).toBe(true);
});

test.for([
  ["PodClique", (replicas) => ({ cliques: [clique("a", replicas, { minAvailable: 1 })] })],
  ["PodCliqueScalingGroup", (replicas) => ({ cliques: [clique("a")], ...groupOf({ replicas }) })],
] as const)(
  "a %s that can't be given its smaller size replaces the pods that stay",
  ([kind, sized]) => {
    const world = World.running(setOf("w", sized(3))).setSpec({ template: sized(2) });
    survivesDrain(world, refusing(new RegExp(`^patch ${kind} `)), world.names("Pod").slice(0, 2));
  },
);
