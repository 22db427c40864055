/**
 * Stores which replicas stay, before any goes. It is one write, on the object and at the version
 * that asked for the size, so the choice holds whatever becomes of their health or of the operator.
 */
import { Annotation } from "../../api/labels.ts";
import type { Action, Patch, PlannedEvent } from "../actions/actions.ts";
import { distinct } from "../data/collections.ts";
import { Indices } from "../data/indices.ts";
import { none, type Rope } from "../data/rope.ts";
import { clip } from "../data/text.ts";
import { type DesiredMap, holds } from "../objects/metadata.ts";
import type { Held, HeldInGroup } from "../snapshot/held-indices.ts";
import type { GroupNode } from "../snapshot/tree.ts";
import type { GroupView, SetView } from "../snapshot/views.ts";
import type { GroupRole, ResolvedSpec } from "../spec/resolve.ts";
import { type RankedReplica, rankGroupReplica, scaleInOrder } from "./order.ts";

export function recordSetIndices(
  set: SetView,
  resolved: ResolvedSpec,
  { indices, needsRecord }: Held,
  rank: (index: number) => RankedReplica,
): Rope<Action> {
  const surplus = indices.size - resolved.set.spec.replicas;
  if (surplus <= 0) {
    return keep(set, { [Annotation.replicaIndices]: needsRecord ? indices.text : null });
  }
  const choose = (): Patch[] => {
    const ranked = scaleInOrder([...indices].map(rank));
    const annotations = { [Annotation.replicaIndices]: indicesOf(ranked.slice(surplus)).text };
    return [{ ...annotate(set, annotations), ...scaleIn(set, ranked.slice(0, surplus)) }];
  };
  return [choose];
}

/** The base gang keeps its replicas as long as they stay, and is filled with the healthiest. */
export function recordGroupIndices(
  resolved: ResolvedSpec,
  role: GroupRole,
  { view, replicas }: Pick<GroupNode, "replicas"> & { readonly view: GroupView },
  { indices, base, needsRecord }: HeldInGroup,
  { minAvailable, relieved }: { minAvailable: number; relieved: readonly number[] | undefined },
): Rope<Action> {
  const desired = Math.max(0, view.spec.replicas);
  const minimum = Math.min(minAvailable, desired);
  const surplus = indices.size - desired;
  const record = (held: Indices | undefined, inBase: Indices): DesiredMap => ({
    [Annotation.replicaIndices]: held?.text ?? null,
    [Annotation.baseIndices]: held ? inBase.text : null,
  });
  if (surplus <= 0 && base.size === minimum) {
    if (!relieved) return keep(view, record(needsRecord ? indices : undefined, base));
    const next = Indices.of(relieved);
    const reason = `its base gang now has the replicas ${clip(next.text, 120)}, since a pod with volume claims does not stop`;
    const event = eventOn(view, "BaseGangChanged", reason);
    return [{ ...annotate(view, record(indices, next)), reason, event }];
  }
  const choose = (): Patch[] => {
    const ranked = scaleInOrder(
      [...indices].map((index) => rankGroupReplica(resolved, role, index, replicas.get(index))),
    );
    const kept = ranked.slice(surplus);
    const inBase = kept
      .toSorted((a, b) => Number(base.has(a.index)) - Number(base.has(b.index)))
      .slice(kept.length - minimum);
    const metadata = { annotations: record(indicesOf(kept), indicesOf(inBase)) };
    const write = { ...annotate(view, {}), patch: () => ({ metadata, spec: { minAvailable } }) };
    if (surplus > 0) return [{ ...write, ...scaleIn(view, ranked.slice(0, surplus)) }];
    const reason = `with minAvailable ${minAvailable}, its base gang has the replicas ${listed(inBase)}`;
    return [{ ...write, reason, event: eventOn(view, "BaseGangChanged", reason) }];
  };
  return [choose];
}

function keep(view: SetView | GroupView, annotations: DesiredMap): Rope<Action> {
  return holds(view.annotations, annotations) ? none : [annotate(view, annotations)];
}

function annotate(view: SetView | GroupView, annotations: DesiredMap): Patch {
  return {
    verb: "patch",
    target: view,
    subject: view,
    reason: "the indices of its replicas have changed",
    patch: () => ({ metadata: { annotations } }),
  };
}

function scaleIn(
  view: SetView | GroupView,
  leaving: readonly RankedReplica[],
): Pick<Patch, "reason" | "event"> {
  const parts = distinct(leaving.map(({ health }) => health)).map(
    (health) => `${listed(leaving.filter((it) => it.health === health))} (${health})`,
  );
  const reason = `scale-in removes ${leaving.length === 1 ? "replica" : "replicas"} ${parts.join(", ")}`;
  return { reason, event: eventOn(view, "ReplicaIndicesSelectedForScaleIn", reason) };
}

function eventOn(view: SetView | GroupView, suffix: string, text: string): PlannedEvent {
  const message = text.charAt(0).toUpperCase() + text.slice(1);
  return { on: view, type: "Normal", reason: `${view.resource.kind}${suffix}`, message };
}

function indicesOf(replicas: readonly RankedReplica[]): Indices {
  return Indices.of(replicas.map(({ index }) => index));
}

function listed(replicas: readonly RankedReplica[]): string {
  return clip(indicesOf(replicas).text, 120);
}
