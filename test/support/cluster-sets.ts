import type { CliqueTemplate, PodCliqueSet, SetTemplate } from "../../src/api/index.ts";

type CliqueOptions = Partial<CliqueTemplate["spec"]> &
  Partial<Omit<CliqueTemplate, "name" | "spec">>;

export function clique(name: string, replicas = 1, options: CliqueOptions = {}): CliqueTemplate {
  const { minAvailable, startsAfter, autoScalingConfig, podSpec, ...template } = options;
  return {
    ...template,
    name,
    spec: {
      roleName: name,
      replicas,
      minAvailable,
      startsAfter,
      autoScalingConfig,
      podSpec: podSpec ?? { containers: [{ name: "main", image: "app" }] },
    },
  };
}

export function setOf(name: string, template: SetTemplate, replicas = 1): PodCliqueSet {
  return { metadata: { name }, spec: { replicas, template } };
}

/** Cells are [replicas, minAvailable]. The group `x` holds `b` and `c`: ten pods in all. */
export const shapes = {
  strict: { a: [2, 2], b: [1, 1], c: [3, 3], x: [2, 2] },
  elastic: { a: [2, 1], b: [1, 1], c: [3, 1], x: [2, 1] },
  mixed: { a: [2, 1], b: [1, 1], c: [3, 3], x: [2, 1] },
  manual: { a: [2, 1], b: [1, 1], c: [3, 3], x: [2, 2] },
} as const;

export interface WorkloadOptions extends Partial<SetTemplate> {
  /** For every clique. */
  readonly each?: CliqueOptions;
  readonly a?: CliqueOptions;
  readonly b?: CliqueOptions;
  readonly c?: CliqueOptions;
}

/** The acceptance scenarios' workload. It is named `w`, so its children are `w-0-a`, `w-0-x`... */
export function workload(shape: keyof typeof shapes, options: WorkloadOptions = {}): PodCliqueSet {
  const { each, a: _a, b: _b, c: _c, ...template } = options;
  const cliques = (["a", "b", "c"] as const).map((name) => {
    const [replicas, minAvailable] = shapes[shape][name];
    return clique(name, replicas, { minAvailable, ...each, ...options[name] });
  });
  const [replicas, minAvailable] = shapes[shape].x;
  const group = { name: "x", cliqueNames: ["b", "c"], replicas, minAvailable };
  const set = setOf("w", { cliques, podCliqueScalingGroups: [group], ...template });
  if (shape !== "manual") return set;
  return { ...set, spec: { ...set.spec, updateStrategy: { type: "OnDelete" } } };
}

/** The set `w`, whose one clique `a` has eight claims for each pod. */
export function withClaims(pods: number, deviceClassName = "absent"): PodCliqueSet {
  const names = [..."stuvwxyz"];
  const resourceSharing = names.map((name) => ({ name, scope: "PerReplica" as const }));
  const requests = [{ name: "gpu", exactly: { deviceClassName } }];
  return setOf("w", {
    cliques: [clique("a", pods, { minAvailable: 1, resourceSharing })],
    resourceClaimTemplates: names.map((name) => ({
      name,
      templateSpec: { spec: { devices: { requests } } },
    })),
  });
}
