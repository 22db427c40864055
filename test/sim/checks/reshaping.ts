/** Invariants 2 and 8 for a set whose roles come and go. */
import {
  horizontalPodAutoscalers,
  type PodSpec,
  podDisruptionBudgets,
} from "../../../src/api/kubernetes/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import type { Storage } from "../model/storage.ts";
import { surroundingsMark } from "../scenario/manifest.ts";
import { controllerUid } from "../world/world.ts";
import { type Check, violated } from "./check.ts";
import { roleKey, roleKeys } from "./layouts.ts";
import {
  type Clique,
  componentsOf,
  type Place,
  placesIn,
  type Replica,
  type SetTree,
} from "./set-tree.ts";
import { isAvailable, isCurrent, replicaBudgetOf, rolls, shortOf, uidOf } from "./unit-state.ts";

const check = "2 (shape)";

function isReshaping(replica: Replica): boolean {
  return componentsOf(replica).some(
    (it) => it.object?.metadata.annotations?.[Annotation.previousLayout],
  );
}

export function isHeld({ set }: SetTree, { rank }: Replica): boolean {
  const { paused, partition = 0 } = set.spec.updateStrategy ?? {};
  return paused === true || rank < partition;
}

/** A held replica keeps its layout. A role goes before its successor serves only within the set's budget. */
export const reshaping: Check = ({ before, after }, context) => {
  const tree = before && context.tree();
  const holds = (it: Replica) =>
    componentsOf(it).find((part) => uidOf(part) === before?.metadata.uid);
  const replica = tree?.replicas.find(holds);
  if (!tree || !replica) return undefined;
  const others = tree.replicas.filter((it) => it !== replica);
  const [was, now] = [before, after].map((it) => it?.metadata.annotations?.[Annotation.layout]);
  const removes = !after && holds(replica)?.removed;
  if (!removes && (!after || was === now)) return undefined;
  if (isHeld(tree, replica)) return violated(check, `replica ${replica.index} is held back`);
  const part = holds(replica);
  const serves =
    !shortOf("minimum", replica, "all").includes(before.metadata.uid) && part?.replicas;
  if (!removes || !serves || part.joining || !awaitsNewRole(replica)) return undefined;
  if (!others.some(isAvailable))
    return violated(check, "neither its successor nor another replica serves");
  const stripped = others.filter(
    (it) =>
      rolls(tree, it) && awaitsNewRole(it) && !componentsOf(it).some(({ removed }) => removed),
  );
  return stripped.length >= replicaBudgetOf(tree.set)
    ? violated(check, `replicas ${stripped.map((it) => it.index)} already wait for its successor`)
    : undefined;
};

function awaitsNewRole(replica: Replica): boolean {
  const short = shortOf("minimum", replica, "all");
  return componentsOf(replica).some((it) => it.joining && !it.removed && short.includes(uidOf(it)));
}

/** Whether some of its pods were made before the template required a rack of all that they are part of. */
export function mustRepack({ tree, replica, clique }: Place, level: "set" | "clique"): boolean {
  const holder = level === "set" ? tree.set.spec.template : clique.template;
  const covered =
    level === "set" ? placesIn(tree).filter((it) => it.replica === replica) : [{ clique }];
  return (
    holder.topologyConstraint !== undefined &&
    rolls(tree, replica) &&
    covered.some(
      ({ clique }) => isMarked(clique) && clique.pods.some((pod) => !isCurrent(pod, clique)),
    )
  );
}

function markOf({ containers }: PodSpec): string | undefined {
  return containers[0].args?.find((it) => it.startsWith(surroundingsMark));
}

/** Its surroundings have changed at some time. */
export function isMarked({ template }: Clique): boolean {
  return markOf(template.spec.podSpec) !== undefined;
}

/** A member that was made for another size, other peers or other constraints than the template's. */
export function hasOldShape({ object, template, resized, regrouped }: Clique): boolean {
  if (resized || regrouped) return true;
  return object !== undefined && markOf(object.spec.podSpec) !== markOf(template.spec.podSpec);
}

export function* shapeProblems(tree: SetTree, storage: Storage): Generator<string> {
  const { set } = tree;
  for (const replica of tree.replicas.filter((it) => !isHeld(tree, it))) {
    const [wanted, found] = [
      roleKeys(set.spec.template),
      componentsOf(replica).map((it) => roleKey(it.template)),
    ];
    const partitioned = componentsOf(replica).some((it) => it.template.rollingUpdate?.partition);
    if (wanted.toSorted().join() !== found.toSorted().join() && !partitioned)
      yield `replica ${replica.index} has ${found}`;
    if (isReshaping(replica) && !partitioned)
      yield `replica ${replica.index} still names its previous layout`;
    for (const { name, object, template } of replica.standalone) {
      if (
        object &&
        object.spec.minAvailable !== (template.spec.minAvailable ?? object.spec.minAvailable)
      )
        yield `${name} has the minimum ${object.spec.minAvailable}`;
    }
  }
  const targets = new Set(tree.replicas.flatMap(componentsOf).map(({ name }) => name));
  for (const it of [horizontalPodAutoscalers, podDisruptionBudgets].flatMap((kind) =>
    storage.all(kind),
  )) {
    if (controllerUid(it) === set.metadata.uid && !targets.has(it.metadata.name))
      yield `${it.kind} ${it.metadata.name} outlives its role`;
  }
}
