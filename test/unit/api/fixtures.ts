import { withDefaults } from "../../../src/api/defaults.ts";
import { defaultSettings } from "../../../src/api/settings.ts";
import { checkSet } from "../../../src/api/validation/index.ts";

export const C = "spec.template.cliques";
export const G = "spec.template.podCliqueScalingGroups";

export function clique(name, { podSpec = {}, spec = {}, ...rest } = {}) {
  const containers = [{ name: "main", image: "app" }];
  return { name, ...rest, spec: { roleName: name, ...spec, podSpec: { containers, ...podSpec } } };
}

/** A standalone clique `front`, and a group `pool` of `leader` and `worker`, with edits by path. */
export function manifest(edits = {}) {
  const set = {
    apiVersion: "grove.io/v1alpha1",
    kind: "PodCliqueSet",
    metadata: { name: "demo" },
    spec: {
      replicas: 1,
      template: {
        cliques: [clique("front", { spec: { replicas: 2 } }), clique("leader"), clique("worker")],
        podCliqueScalingGroups: [{ name: "pool", cliqueNames: ["leader", "worker"], replicas: 2 }],
      },
    },
  };
  for (const [path, value] of Object.entries(edits)) {
    const keys = path.match(/[^.[\]]+/g);
    const last = keys.pop();
    let parent = set;
    for (const key of keys) parent = parent[key] ??= {};
    if (value === undefined) delete parent[last];
    else parent[last] = structuredClone(value);
  }
  return set;
}

export function binding(name, domains = ["zone", "rack", "host"]) {
  const levels = domains.map((domain) => ({ domain, key: `example.com/${domain}` }));
  return {
    apiVersion: "grove.io/v1alpha1",
    kind: "ClusterTopologyBinding",
    metadata: { name },
    spec: { levels },
  };
}

export const settings = { ...defaultSettings, topologyAware: true, autoMnnvl: true };

/** Checks `manifest(edits)`; with `before`, as an update of `manifest(before)`. */
export function check(edits, { before, ...context } = {}) {
  const previous = before && withDefaults(manifest(before));
  const bindings = new Map([["net", binding("net")]]);
  const set = withDefaults(manifest({ ...before, ...edits }), previous);
  const { faults, warnings } = checkSet(set, { settings, bindings, previous, ...context });
  return {
    faults,
    refused: faults.map(({ type, path }) => `${type} ${path}`),
    warned: warnings.map((warning) => warning.slice(0, warning.indexOf(": "))),
  };
}

export const inlineClaim = (name) => ({
  name,
  templateSpec: {
    spec: { devices: { requests: [{ name: "gpu", exactly: { deviceClassName: "gpu" } }] } },
  },
});
