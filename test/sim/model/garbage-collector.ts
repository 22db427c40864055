import type { Clock } from "../../../src/kube/clock.ts";
import type { Stored } from "./kinds.ts";
import { type ModelServer, policyFinalizers } from "./server.ts";

const actor = "garbage-collector";
const { Foreground: foreground, Orphan: orphan } = policyFinalizers;

/** Follows owner references as kube-controller-manager does, one object after each `delay()`. */
export function startGarbageCollector(
  server: ModelServer,
  clock: Clock,
  delay: () => number,
): void {
  const { storage } = server;
  const queued = new Set<string>();

  const ownersOf = (object: Stored) => object.metadata.ownerReferences ?? [];
  const awaits = (object: Stored | undefined, finalizer: string) =>
    object?.metadata.deletionTimestamp !== undefined &&
    object.metadata.finalizers?.includes(finalizer) === true;
  const dependentsOf = (uid: string) =>
    [...storage.everything()].filter((object) => ownersOf(object).some((o) => o.uid === uid));
  const isSolid = ({ uid }: { uid: string }) =>
    storage.withUid(uid) !== undefined && !awaits(storage.withUid(uid), foreground);

  function enqueue(uid: string): void {
    if (queued.has(uid)) return;
    queued.add(uid);
    clock.after(delay(), () => {
      queued.delete(uid);
      const object = storage.withUid(uid);
      if (object) attend(object);
    });
  }

  function release(object: Stored, finalizer: string): void {
    const finalizers = object.metadata.finalizers?.filter((name) => name !== finalizer);
    server.patch(object, { metadata: { finalizers } }, actor);
  }

  function attend(object: Stored): void {
    if (awaits(object, orphan)) freeDependents(object);
    else if (awaits(object, foreground)) awaitDependents(object);
    else collect(object);
  }

  function freeDependents(object: Stored): void {
    const { uid } = object.metadata;
    const [dependent] = dependentsOf(uid);
    if (dependent === undefined) {
      release(object, orphan);
      return;
    }
    const ownerReferences = ownersOf(dependent).filter((owner) => owner.uid !== uid);
    server.patch(dependent, { metadata: { ownerReferences } }, actor);
    enqueue(uid);
  }

  function awaitDependents(object: Stored): void {
    const { uid } = object.metadata;
    const blocked = dependentsOf(uid).some((dependent) =>
      ownersOf(dependent).some((owner) => owner.uid === uid && owner.blockOwnerDeletion),
    );
    if (!blocked) release(object, foreground);
  }

  function collect(object: Stored): void {
    const { uid, deletionTimestamp } = object.metadata;
    const owners = ownersOf(object);
    if (deletionTimestamp !== undefined || owners.every(isSolid)) return;
    if (owners.some(isSolid)) {
      server.patch(object, { metadata: { ownerReferences: owners.filter(isSolid) } }, actor);
      return;
    }
    const awaited = owners.some((owner) => storage.withUid(owner.uid) !== undefined);
    const cascades = awaited && dependentsOf(uid).length > 0;
    server.delete(object, { propagationPolicy: cascades ? "Foreground" : "Background" }, actor);
  }

  storage.onRestore(() => {
    for (const { metadata } of storage.everything()) enqueue(metadata.uid);
  });
  storage.onChange(({ before, object, removed }) => {
    const { uid } = object.metadata;
    const hasDependents = object.kind !== "Pod";
    if (hasDependents && (removed || awaits(object, foreground))) {
      for (const dependent of dependentsOf(uid)) enqueue(dependent.metadata.uid);
    }
    const waiting = awaits(object, foreground) || awaits(object, orphan);
    if (!removed && (waiting || !ownersOf(object).every(isSolid))) enqueue(uid);
    for (const owner of before ? ownersOf(before) : []) {
      if (awaits(storage.withUid(owner.uid), foreground)) enqueue(owner.uid);
    }
  });
}
