/** Sets that stand at two of the stated limits at once. */
import { withDefaults } from "../../src/api/defaults.ts";
import { footprintOfSet, footprintsOf, limitPassedBy } from "../../src/api/footprint.ts";
import type { PodCliqueSet, ResourceSharing } from "../../src/api/index.ts";
import { limits } from "../../src/api/limits.ts";
import { clique, setOf } from "./cluster-sets.ts";

const smallest = {
  setReplicas: 1,
  /** With 0, the cliques stand alone. */
  groupReplicas: 0,
  /** Replicas of the group that are all in the base gang. */
  baseGang: 0,
  ordered: false,
  pods: 1,
  cliques: 1,
  claims: 0,
  longNames: false,
  annotationBytes: 0,
  templateBytes: 0,
  nesting: 0,
};
export type Shape = typeof smallest;

const atLimit: Record<string, Partial<Shape>> = {
  "set replicas": { setReplicas: limits.setReplicas },
  "group replicas": { groupReplicas: limits.groupReplicas },
  "base gang": { baseGang: limits.cliquesPerGang },
  "clique pods": { pods: limits.podsPerClique },
  cliques: { cliques: limits.cliquesPerSet },
  "startup order": { ordered: true },
  claims: { claims: limits.sharedClaims },
  names: { longNames: true },
  annotations: { annotationBytes: 238 * 1024 },
  template: { templateBytes: limits.templateBytes },
  nesting: { nesting: limits.nesting },
};

const counts = ["setReplicas", "groupReplicas", "baseGang", "pods"] as const;

export interface Trial {
  readonly name: string;
  readonly shape: Shape;
  /** The same, with its counts lowered until it just meets the limits on a whole set. */
  readonly fitted: Shape;
}

/** Every pair, and each count with the largest template spread over the most cliques. */
export function limitTrials(): Trial[] {
  const names = Object.keys(atLimit);
  const pairs = names.flatMap((a, index) => names.slice(index + 1).map((b) => [a, b]));
  const triples = names.slice(0, counts.length).map((count) => [count, "cliques", "template"]);
  return [...pairs, ...triples].map((parts) => {
    const shape: Shape = Object.assign({}, smallest, ...parts.map((part) => atLimit[part]));
    return { name: parts.join(" × "), shape, fitted: lowered(shape) };
  });
}

function lowered(shape: Shape): Shape {
  const capped = (most: number): Shape => ({
    ...shape,
    ...Object.fromEntries(counts.map((count) => [count, Math.min(most, shape[count])])),
  });
  const fits = (most: number): boolean => {
    const set = withDefaults(setAt(capped(most)));
    const gang = Math.min(most, shape.baseGang) * set.spec.template.cliques.length;
    const footprint = footprintOfSet(footprintsOf(set), set.spec.replicas);
    return gang <= limits.cliquesPerGang && !limitPassedBy(footprint);
  };
  let [low, high]: [number, number] = [1, limits.setReplicas];
  if (fits(high)) return shape;
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle;
  }
  return capped(low);
}

export function setAt(shape: Shape): PodCliqueSet {
  const bare = build(shape, 0);
  const room = shape.templateBytes - JSON.stringify(withDefaults(bare).spec.template).length;
  const variables = Math.floor(room / JSON.stringify([variable(0)]).length);
  return variables > 0 ? build(shape, variables) : bare;
}

/** Of 1 KiB. Over a pod with tens of thousands of small ones, kube-apiserver itself times out. */
function variable(index: number): { name: string; value: string } {
  return { name: `V${String(index).padStart(5, "0")}`, value: "x".repeat(994) };
}

function range<T>(length: number, item: (index: number) => T): T[] {
  return Array.from({ length }, (_, index) => item(index));
}

function build(shape: Shape, variables: number): PodCliqueSet {
  const named = (start: string, length: number): string =>
    shape.longNames ? start.padStart(length, "n") : start;
  const third = limits.nameLength / 3;
  // Names of many words that differ only at the end are the most work to tell apart.
  const claimName = (index: number): string => `${shape.longNames ? "k-".repeat(88) : "k"}${index}`;
  const claims = range(Math.max(shape.claims, Number(shape.nesting > 0)), claimName);
  // Each takes 256 bytes.
  const annotations = Object.fromEntries(
    range(Math.floor(shape.annotationBytes / 256), (index) => [
      variable(index).name,
      "x".repeat(250),
    ]),
  );
  const count = Math.max(shape.cliques, shape.ordered ? 2 : 1);
  const cliques = range(count, (position) =>
    clique(named(`c${position}`, third), shape.pods, {
      annotations: position === 0 ? annotations : undefined,
      resourceSharing: claims
        .filter((_, index) => index % count === position)
        .map((name): ResourceSharing => ({ name, scope: "PerReplica" })),
      podSpec: {
        containers: [
          { name: "main", image: "app", env: range(Math.floor(variables / count), variable) },
        ],
      },
    }),
  );
  const group = {
    name: named("g", third),
    cliqueNames: cliques.map(({ name }) => name),
    replicas: Math.max(shape.groupReplicas, shape.baseGang),
    minAvailable: Math.max(1, shape.baseGang),
  };
  // The template's own fields take the first nine levels.
  const parameters = range(Math.max(0, shape.nesting - 10), () => 0).reduce<object>(
    (inner) => ({ inner }),
    {},
  );
  const devices = {
    requests: [{ name: "gpu", exactly: { deviceClassName: "absent" } }],
    config: [{ opaque: { driver: "example.com", parameters } }],
  };
  const template = {
    cliques,
    cliqueStartupType: shape.ordered ? ("CliqueStartupTypeInOrder" as const) : undefined,
    podCliqueScalingGroups: group.replicas > 0 ? [group] : undefined,
    resourceClaimTemplates: claims.map((name) => ({ name, templateSpec: { spec: { devices } } })),
  };
  return setOf(named("w", third), template, shape.setReplicas);
}
