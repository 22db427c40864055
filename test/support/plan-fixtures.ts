import { clique, setOf, workload } from "./cluster-sets.ts";
import { World } from "./plan-world.ts";

/** One component of `units` units: the pods of a clique, or group replicas of two pods. */
export const layouts = [
  {
    kind: "clique",
    size: 1,
    template: (units: number, rollingUpdate?: object, minAvailable = 1) => ({
      cliques: [clique("a", units, { minAvailable, rollingUpdate })],
    }),
  },
  {
    kind: "group",
    size: 2,
    template: (replicas: number, rollingUpdate?: object, minAvailable = 1) => ({
      cliques: [clique("a", 2)],
      podCliqueScalingGroups: [
        { name: "x", cliqueNames: ["a"], replicas, minAvailable, rollingUpdate },
      ],
    }),
  },
];

const surge = { maxSurge: 1, maxUnavailable: 0 };

export const paces = [
  { pace: "RollingRecreate", type: "RollingRecreate", rollingUpdate: undefined, kept: 3 },
  { pace: "Coherent", type: "Coherent", rollingUpdate: undefined, kept: 3 },
  { pace: "a surge", type: "RollingRecreate", rollingUpdate: surge, kept: 4 },
];

/** At rest for a while. What is made from now on stays in its startup probe. */
export function slow(template, replicas = 1, updateStrategy = {}): World {
  const world = World.running(setOf("w", template, replicas)).setSpec({ updateStrategy });
  world.newPods = "starting";
  return world.settle().forget();
}

/** One clique of three pods, whose replacements stay in their startup probe. */
export const threePods = (options = {}, replicas = 1) =>
  slow({ cliques: [clique("a", 3, { minAvailable: 1, ...options })] }, replicas);

/** The first pod is updated, and the delete of the second has timed out but may yet land. */
export const afterTimedOutDelete = (world: World) =>
  world
    .edit("2", "a")
    .settle()
    .forget()
    .turn("ready", "w-0-a-0")
    .note("Pod", "w-0-a-1", { disrupted: true });

export const fourPods = () =>
  World.running(setOf("w", { cliques: [clique("a", 4, { minAvailable: 1 })] }));

/** A running workload, whose first replacements will stay in their startup probe. */
export function slowWorkload(shape: Parameters<typeof workload>[0]): World {
  const world = World.running(workload(shape));
  world.newPods = "starting";
  return world;
}

/** Four units, on an update to a template that never turns Ready. */
export function stuckUpdate({ template }, { type, rollingUpdate }, options = {}): World {
  const world = slow({ ...template(4, rollingUpdate), ...options }, 1, { type });
  return world.edit("bad", "a").settle().forget();
}

export const oldPods = (world: World) => world.podsAt(undefined);

export const isReady = (world: World, pod: string) =>
  world.get("Pod", pod).status?.conditions?.some((it) => it.status === "True");

export const progress = (world: World) => world.get("PodCliqueSet").status.updateProgress;
export const hasEnded = (world: World) => progress(world)?.updateEndedAt !== undefined;

/** How many pods are deleted in the next `seconds`. */
export const restarts = (world: World, seconds: number) =>
  world.forget().settle(seconds).wrote("delete Pod").length;
