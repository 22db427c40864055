/** A set to edit, for the tests of forecasts and of their rendering. */
import type { PodCliqueSet } from "../../src/api/index.ts";
import { forecastApply } from "../../src/views/forecast/forecast.ts";
import { clique, setOf } from "./cluster-sets.ts";
import { deployed, environment, withGpus } from "./loaded-sets.ts";

export interface Edit {
  readonly router?: Parameters<typeof clique>[2];
  readonly engine?: Parameters<typeof clique>[2];
  readonly group?: object;
  readonly spec?: object;
}

/** Four routers, and a group of three replicas with two pods of 8 GPUs each. */
export function chat({ router, engine, group, spec }: Edit = {}): PodCliqueSet {
  const set = setOf("w", {
    cliques: [
      clique("router", 4, { minAvailable: 1, ...router }),
      clique("engine", 2, { ...withGpus(8), ...engine }),
    ],
    podCliqueScalingGroups: [{ name: "model", cliqueNames: ["engine"], replicas: 3, ...group }],
  });
  return { ...set, spec: { ...set.spec, ...spec } };
}

export function forecast(edit: Edit, start: Edit = {}) {
  const [{ object }, ...children] = deployed(chat(start));
  const live = object as PodCliqueSet;
  const set = { ...live, metadata: { ...live.metadata, generation: 2 }, spec: chat(edit).spec };
  return forecastApply({ set, live, children, environment }, Date.now()).forecast;
}

export const newEngine = withGpus(8, "app:2");
export const newRouter = { labels: { v: "2" } };
