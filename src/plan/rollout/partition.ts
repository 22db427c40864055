/**
 * A partition of N keeps N units of a standalone clique or a group on an older revision: the lowest
 * of those that run one, and then the lowest that are missing. Counting only those keeps the same
 * units held while scaling opens and fills gaps.
 */

import { sizeOf } from "../counts/clique.ts";
import { sameJson } from "../data/json.ts";
import { heldInGroup } from "../snapshot/held-indices.ts";
import type { RevisionRecord } from "../snapshot/record.ts";
import { replicasFor } from "../snapshot/sizes.ts";
import { emptyGroup, type ReplicaNode } from "../snapshot/tree.ts";
import { type CliqueView, childOf, type GroupView } from "../snapshot/views.ts";
import type { Partition } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { contentIn } from "../spec/revision-match.ts";
import { requiresMore } from "../spec/surroundings.ts";
import { type CliqueSize, recordedTemplate } from "../spec/templates.ts";
import { oldPodRevisions, oldReplicaRevisions } from "./old-unit.ts";

interface Changed {
  readonly name: string;
  readonly asked: number | undefined;
  readonly desired: number;
  /** What `desired` will be once an edit of its `replicas` is stored. */
  readonly wanted: number;
  readonly minimum: number;
  readonly stable: RevisionRecord;
}

const noPartitions: ReadonlyMap<string, Partition> = new Map();

/** By name in the template, for the components of one set replica that have something to hold back. */
export function partitionsIn(
  resolved: ResolvedSpec,
  node: ReplicaNode,
): ReadonlyMap<string, Partition> {
  const { standalone, groups, strategy } = resolved;
  const isSet = [...standalone, ...groups].some((it) => it.template.rollingUpdate?.partition);
  if (!isSet || strategy === "OnDelete") return noPartitions;
  const changed = [
    ...standalone.flatMap(({ template }) => {
      const size = { autoscaled: template.spec.autoScalingConfig !== undefined, ...template.spec };
      const clique = childOf(resolved.owner, node.cliques.get(template.name)?.clique);
      const old = (): readonly string[] => oldPodRevisions(resolved, template.name, clique);
      return ifChanged(resolved, template, size, clique, old);
    }),
    ...groups.flatMap(({ template }) => {
      const part = node.groups.get(template.name) ?? emptyGroup;
      const group = childOf(resolved.owner, part.group);
      // Until a scale-in has stored its choice, the group keeps its size.
      const desired = heldInGroup({ ...part, group }, template, resolved.cache).indices.size;
      const size = { autoscaled: template.scaleConfig !== undefined, ...template };
      const old = (): readonly string[] =>
        oldReplicaRevisions(resolved, template.name, { ...part, group });
      return ifChanged(resolved, template, size, group, old).map((it) => ({ ...it, desired }));
    }),
  ];
  return new Map(
    changed.flatMap((it): [string, Partition][] => {
      const asked = strategy === "Coherent" ? coherentPartition(it, changed) : (it.asked ?? 0);
      const count = movesWhole(resolved, it, changed) ? it.desired : Math.min(asked, it.desired);
      return count > 0 ? [[it.name, { count, stable: it.stable }]] : [];
    }),
  );
}

/** Nothing if the template is back at the revision that it last reached, so an undo is never held. */
function ifChanged(
  { records, current, latest }: ResolvedSpec,
  { name, rollingUpdate }: { name: string; rollingUpdate?: { readonly partition?: number } },
  size: CliqueSize & { readonly autoscaled: boolean },
  view: CliqueView | GroupView | undefined,
  oldRevisions: () => readonly string[],
): Changed[] {
  const recordOf = (hash: string | undefined): RevisionRecord | undefined =>
    records.find((it) => it.generationHash === hash);
  const lacksRole = (record: RevisionRecord): boolean =>
    contentIn(record, name).some(({ hash }) => hash === "");
  // An edit can overtake a new role's first status. Its old units then say what it started from.
  const stable =
    recordOf(view?.status?.currentPodCliqueSetGenerationHash) ??
    (lacksRole(current) ? recordOf(oldRevisions()[0]) : undefined) ??
    current;
  const comesOrGoes = [stable, latest].some(lacksRole);
  if (comesOrGoes || sameJson(contentIn(stable, name), contentIn(latest, name))) return [];
  const wanted = replicasFor(size.replicas, size.autoscaled, view);
  const asked = rollingUpdate?.partition;
  return [{ name, asked, wanted, ...sizeOf(size, view?.spec.replicas), stable }];
}

/** Pods that must come to share a domain restart together, so a partition among them holds them all. */
function movesWhole(
  { latest, repacksWhole }: ResolvedSpec,
  own: Changed,
  all: readonly Changed[],
): boolean {
  const role = contentIn(latest, own.name)[0]?.role ?? "";
  const wanted = recordedTemplate(latest, role)?.surroundings;
  const running = recordedTemplate(own.stable, contentIn(own.stable, own.name)[0]?.role ?? "");
  if (!wanted || !repacksWhole) return false;
  if (requiresMore(wanted, running?.surroundings, "set")) return all.some((it) => it.asked);
  return role === own.name && !!own.asked && requiresMore(wanted, running?.surroundings, "clique");
}

/** Each version needs every role: none moves unless all may, and the old one keeps a minimum of each. */
function coherentPartition({ asked, desired, minimum }: Changed, all: readonly Changed[]): number {
  const holding = all.filter((it) => it.asked && it.wanted > 0);
  if (holding.some((it) => (it.asked ?? 0) >= it.wanted)) return desired;
  return asked ?? (holding.length > 0 && desired >= 2 * minimum ? minimum : 0);
}
