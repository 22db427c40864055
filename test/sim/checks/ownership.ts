/** Invariant 6: nothing that we don't own is touched. It is judged by what really happened. */
import { podCliqueSets } from "../../../src/api/index.ts";
import { type Pod, persistentVolumeClaims, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import { same } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { Storage } from "../model/storage.ts";
import { foreignGate } from "../scenario/manifest.ts";
import { isOrdinary } from "../world/ordinary-pods.ts";
import { foreignLabel } from "../world/users.ts";
import { controllerUid } from "../world/world.ts";
import { type Violation, violated, type Write } from "./check.ts";
import { isVictim } from "./unit-state.ts";

const check = "6 (not ours)";

/** The top of the object's chain of controllers; nothing, if a link is gone. */
export function rootOf(object: Stored | undefined, storage: Storage): Stored | undefined {
  const owner = object && controllerUid(object);
  return owner === undefined ? object : rootOf(storage.withUid(owner), storage);
}

export function foreignWrite({ before, after }: Write, storage: Storage): Violation | undefined {
  if (before === undefined || isPlaceholder(before)) return undefined;
  if (isOrdinary(before) || rootOf(before, storage)?.kind === "ReplicaSet")
    return isPreemption(before, after) ? undefined : violated(check, "it has another owner");
  if (before.kind === podCliqueSets.kind) {
    const onlyStatus = after?.metadata.generation === before.metadata.generation;
    return onlyStatus ? undefined : violated(check, "a set's spec is its user's");
  }
  if (after === undefined) {
    // A claim needs no owner to be ours. Check 14 judges its deletion.
    if (before.kind === persistentVolumeClaims.kind) return undefined;
    return controllerUid(before) || isPreemption(before, after)
      ? undefined
      : violated(check, "it was orphaned to be kept");
  }
  if (before.metadata.labels?.[foreignLabel] !== after.metadata.labels?.[foreignLabel]) {
    return violated(check, "another's label was removed");
  }
  if (before.kind === pods.kind && hasForeignGate(before) !== hasForeignGate(after)) {
    return violated(check, "another's gate was changed");
  }
  const resized = !same(
    Reflect.get(before.spec ?? {}, "replicas"),
    Reflect.get(after.spec ?? {}, "replicas"),
  );
  const followed = ({ metadata }: Stored) => metadata.annotations?.[Annotation.templateReplicas];
  if (resized && followed(before) === followed(after))
    return violated(check, "its scale was overridden");
  return undefined;
}

/** A victim is marked first, and nothing else of it is changed. Whether it is a rightful one is judged apart. */
function isPreemption(before: Stored, after: Stored | undefined): boolean {
  if (before.kind !== pods.kind) return false;
  if (after === undefined) return isVictim(before as Pod);
  return isVictim(after as Pod) && same(before.spec, after.spec);
}

function hasForeignGate(pod: Stored): boolean {
  return (
    (pod as Stored<Pod>).spec.schedulingGates?.some(({ name }) => name === foreignGate) ?? false
  );
}
