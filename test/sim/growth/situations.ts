/** Situations whose cost must not grow with their size. The tests count it, and the benchmark times it. */
import type { PodCliqueSet } from "../../../src/api/index.ts";
import { type PodSpec, pods } from "../../../src/api/kubernetes/index.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { Fleet } from "./fleet.ts";

export interface Situation {
  /** What one event is. */
  readonly name: string;
  /** Brings it about with so many pods. The result plays `events` events. */
  prepare(size: number): Promise<() => Promise<void>>;
}

export const events = 16;

const oneGpu = (image = "app"): PodSpec => ({
  containers: [{ name: "main", image, resources: { limits: { "nvidia.com/gpu": "1" } } }],
});

const wide = (size: number): PodCliqueSet =>
  setOf("wide", { cliques: [clique("a", 2, { podSpec: oneGpu() })] }, size / 2);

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

export const situations: readonly Situation[] = [
  rollout("a step of one clique's rollout", () => ({ maxUnavailable: 1 })),
  rollout("the same with a surge, minReadySeconds and a partition", (size) => ({
    maxUnavailable: 0,
    maxSurge: 1,
    minReadySeconds: 2,
    partition: size / 10,
  })),
  {
    name: "a pod event while a quota refuses the other pods",
    async prepare(size) {
      const fleet = new Fleet(4);
      fleet.quota = 16;
      return flapping(await deploy(fleet, wide(size), 2));
    },
  },
  {
    name: "a pod event while the other gangs wait",
    prepare: async (size) => flapping(await deploy(new Fleet(2), wide(size), 16)),
  },
  {
    name: "a pod's replacement while the other gangs wait",
    async prepare(size) {
      const fleet = await deploy(new Fleet(2), wide(size), events);
      const running = fleet.server.storage.all(pods).filter(({ spec }) => spec.nodeName);
      return async () => {
        for (const pod of running) {
          fleet.server.delete(pod, {}, "user");
          await fleet.starting(1);
        }
      };
    },
  },
  {
    name: "a pod event that changes its gang's status",
    async prepare(size) {
      const set = setOf("fat", { cliques: [clique("a", size, { podSpec: oneGpu() })] });
      return flapping(await deploy(new Fleet(Math.ceil(size / 8)), set, size));
    },
  },
];
