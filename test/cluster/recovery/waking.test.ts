import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { briefDelay, failsBy } from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { hostnamesOf } from "../../support/scenario/world.ts";

const crashing = { annotations: failsBy("crash") };

test.for([
  {
    resource: podCliqueScalingGroups,
    name: "w-0-x",
    pod: "w-0-x-0-b-0",
    template: {
      cliques: [clique("a"), clique("b", 1, crashing)],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas: 0 }],
    },
  },
  {
    resource: podCliques,
    name: "w-0-b",
    pod: "w-0-b-0",
    template: { cliques: [clique("a"), clique("b", 0, crashing)] },
  },
])(
  "a $resource.kind that crashes as it wakes restarts only itself",
  async ({ resource, name, pod, template }, { ns, w }) => {
    await w.start(setOf("w", template), 1, briefDelay);
    await ns.scale(resource, name, 1);
    await w.until(() => w.removed().length >= 2);
    await ns.scale(resource, name, 0);
    expect([...new Set(hostnamesOf(w.removed()))]).toEqual([pod]);
  },
);
