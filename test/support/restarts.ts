/** Sets with a restart policy, for the planner's tests. */
import type { GroupTemplate, SetTemplate } from "../../src/api/index.ts";
import { timestamp } from "../../src/plan/data/text.ts";
import { clique, setOf } from "./cluster-sets.ts";
import { World } from "./plan-world.ts";

export const onPodRestart = { restartPolicy: "RecreateGroupOnPodRestart" } as const;
export const afterStart = { restartPolicy: "RecreateGroupAfterStart" } as const;

/** A standalone clique `a` of two pods, and a group `x` of two replicas, each a leader and a worker. */
export function engine(group: Partial<GroupTemplate>, template: Partial<SetTemplate> = {}) {
  return setOf("w", {
    cliques: [clique("a", 2, { minAvailable: 1 }), clique("l"), clique("k")],
    podCliqueScalingGroups: [
      { name: "x", cliqueNames: ["l", "k"], replicas: 2, minAvailable: 1, ...group },
    ],
    ...template,
  });
}

export function runningEngine(...shape: Parameters<typeof engine>): World {
  return World.running(engine(...shape));
}

/** The container has exited, and the kubelet has started it again. */
export function restartContainer(world: World, pod: string, name = "main"): World {
  const time = timestamp(world.now);
  const status = {
    name,
    ready: true,
    restartCount: 1,
    state: { running: { startedAt: time } },
    lastState: { terminated: { exitCode: 137, reason: "OOMKilled", finishedAt: time } },
  };
  const list = name === "main" ? "containerStatuses" : "initContainerStatuses";
  return world.patch("Pod", pod, { status: { [list]: [status] } });
}

export function editGroup(world: World, fields: object): World {
  const [group] = world.get("PodCliqueSet").spec.template.podCliqueScalingGroups;
  return world.setSpec({ template: { podCliqueScalingGroups: [{ ...group, ...fields }] } });
}
