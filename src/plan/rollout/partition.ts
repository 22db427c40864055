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
      return ifChanged(resolved, template, size, node.cliques.get(template.name)?.clique);
    }),
    ...groups.flatMap(({ template }) => {
      const part = node.groups.get(template.name) ?? emptyGroup;
      const group = childOf(resolved.owner, part.group);
      // Until a scale-in has stored its choice, the group keeps its size.
      const desired = heldInGroup({ ...part, group }, template, resolved.cache).indices.size;
      const size = { autoscaled: template.scaleConfig !== undefined, ...template };
      return ifChanged(resolved, template, size, group).map((it) => ({ ...it, desired }));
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
  { owner, records, current, latest }: ResolvedSpec,
  { name, rollingUpdate }: { name: string; rollingUpdate?: { readonly partition?: number } },
  size: CliqueSize & { readonly autoscaled: boolean },
  child: CliqueView | GroupView | undefined,
): Changed[] {
  const view = childOf(owner, child);
  const reached = view?.status?.currentPodCliqueSetGenerationHash;
  // An edit can overtake a new clique's first status. Its old pods then say what it started from.
  const old = view?.type === "clique" ? view.status?.retained?.podTemplateHash : undefined;
  const isNew = old !== undefined && contentIn(current, name).some(({ hash }) => hash === "");
  const stable =
    records.find((it) => it.generationHash === reached) ??
    records.find((it) => isNew && it.cliqueHashes[name] === old) ??
    current;
  const comesOrGoes = [stable, latest].some((it) =>
    contentIn(it, name).some(({ hash }) => hash === ""),
  );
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
