/** Situations whose cost must not grow with their size. The tests count it, and the benchmark times it. */
import type { PodCliqueSet } from "../../../src/api/index.ts";
import { type PodSpec, pods } from "../../../src/api/kubernetes/index.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { Fleet } from "./fleet.ts";

export interface Situation {
  /** What one event is. */
  readonly name: string;
  /** From how many pods on its cost is level. Without it, only the benchmark has the time for it. */
  readonly least?: number;
  /** Brings it about with so many pods. The result plays `events` events. */
  prepare(size: number): Promise<() => Promise<void>>;
}

export const events = 16;

const oneGpu = (image = "app"): PodSpec => ({
  containers: [{ name: "main", image, resources: { limits: { "nvidia.com/gpu": "1" } } }],
});

const wide = (size: number): PodCliqueSet =>
  setOf("wide", { cliques: [clique("a", 2, { podSpec: oneGpu() })] }, size / 2);

const deep = (size: number): PodCliqueSet =>
  setOf("deep", {
    cliques: [clique("a", 2, { podSpec: oneGpu() })],
    podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas: size / 2 }],
  });

async function deploy(fleet: Fleet, set: PodCliqueSet, running: number): Promise<Fleet> {
  fleet.start();
  fleet.apply(set);
  await fleet.starting(running);
  await fleet.wait(300);
  return fleet;
}

/** One running pod turns unready, and Ready again. */
function flapping(fleet: Fleet): () => Promise<void> {
  const pod = fleet.server.storage.all(pods).find(({ spec }) => spec.nodeName);
  return async () => {
    for (let count = 1; count <= events; count++) {
      fleet.setReady(pod?.metadata.uid ?? "", count % 2 === 0);
      await fleet.wait(1);
    }
  };
}

function rollout(name: string, pace: (size: number) => object): Situation {
  return {
    name,
    async prepare(size) {
      const options = { minAvailable: 2, rollingUpdate: pace(size) };
      const fat = (image: string): PodCliqueSet =>
        setOf("fat", { cliques: [clique("a", size, { ...options, podSpec: oneGpu(image) })] });
      const fleet = await deploy(new Fleet(Math.ceil(size / 8) + 1), fat("old"), size);
      fleet.apply(fat("new"));
      await fleet.starting(5);
      return () => fleet.starting(events);
    },
  };
}

type Shape = (size: number) => PodCliqueSet;

function refused(units: string, shape: Shape): Situation {
  return {
    name: `a pod event while a quota refuses the other ${units}`,
    async prepare(size) {
      const fleet = new Fleet(4);
      fleet.quota = events;
      return flapping(await deploy(fleet, shape(size), 2));
    },
  };
}

function waiting(units: string, shape: Shape): Situation {
  return {
    name: `a pod's replacement while the other ${units} wait for room`,
    async prepare(size) {
      const fleet = await deploy(new Fleet(events / 8 + 1), shape(size), events + 8);
      const running = fleet.server.storage.all(pods).filter(({ spec }) => spec.nodeName);
      return async () => {
        // Not those of a base gang, since every scaled gang waits for that.
        for (const pod of running.slice(-events)) {
          fleet.server.delete(pod, {}, "user");
          await fleet.starting(1);
        }
      };
    },
  };
}

export const situations: readonly Situation[] = [
  rollout("a step of one clique's rollout", () => ({ maxUnavailable: 1 })),
  {
    least: 260,
    ...rollout("a step with a surge, minReadySeconds and a partition", (size) => ({
      maxUnavailable: 0,
      maxSurge: 1,
      minReadySeconds: 2,
      partition: Math.floor(size / 10),
    })),
  },
  { least: 150, ...refused("set replicas", wide) },
  refused("group replicas", deep),
  { least: 150, ...waiting("set replicas", wide) },
  waiting("group replicas", deep),
  {
    name: "a pod event that changes its gang's status",
    async prepare(size) {
      const set = setOf("fat", { cliques: [clique("a", size, { podSpec: oneGpu() })] });
      return flapping(await deploy(new Fleet(Math.ceil(size / 8)), set, size));
    },
  },
];
