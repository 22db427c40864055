/** What an edit may not change. Cliques and groups are paired by name. */
import { byName } from "../defaults.ts";
import type { ResourceSharing, TopologyConstraint } from "../index.ts";
import { sameValue } from "../json.ts";
import type { StringMap } from "../kubernetes/index.ts";
import { Annotation } from "../labels.ts";
import { constraintsOf, packOf, packs, statedTopologyName } from "../topology.ts";
import { mnnvlPath } from "./mnnvl.ts";
import type { CheckContext, SetParts } from "./parts.ts";
import { quote, type Report } from "./report.ts";

const remedy = "restore it, or create a new set";

interface Level {
  readonly topologyConstraint?: TopologyConstraint;
  readonly resourceSharing?: readonly ResourceSharing[];
}

export function checkImmutable(parts: SetParts, context: CheckContext, report: Report): void {
  const { previous, mayHaveMissedEdits } = context;
  if (!previous) return;
  const { set, template, cliques, groups } = parts;
  const old = previous.spec.template;
  const oldName = statedTopologyName(old);
  // Only packing ties a set to its binding, and any of its constraints may be the one to name it.
  const mayName =
    !oldName || oldName === statedTopologyName(template) || !constraintsOf(old).some(packs);

  const keep = (path: string, now: unknown, before: unknown, fix = remedy): void => {
    if (sameValue(now, before)) return;
    report.refuse(path, "Forbidden", `cannot change from ${quote(before)}; ${fix}`);
  };
  const keepMnnvl = (path: string, now?: StringMap, before?: StringMap): void =>
    keep(mnnvlPath(path), now?.[Annotation.mnnvlGroup], before?.[Annotation.mnnvlGroup]);
  const keepLevel = (now: Level & { readonly path: string }, before: Level): void => {
    keep(`${now.path}.resourceSharing`, now.resourceSharing, before.resourceSharing);
    if (!sameConstraint(now.topologyConstraint, before.topologyConstraint, mayName)) {
      keep(`${now.path}.topologyConstraint`, now.topologyConstraint, before.topologyConstraint);
    }
  };

  keepMnnvl("metadata", set.metadata.annotations, previous.metadata.annotations);
  keepLevel(template, old);
  for (const field of ["cliqueStartupType", "resourceClaimTemplates"] as const) {
    keep(`${template.path}.${field}`, template[field], old[field]);
  }

  const cliquePairs = pair(`${template.path}.cliques`, cliques, old.cliques, report);
  for (const [now, before] of cliquePairs) {
    keepLevel(now, before);
    keepMnnvl(now.path, now.annotations, before.annotations);
    for (const field of ["roleName", "startsAfter"] as const) {
      keep(`${now.path}.spec.${field}`, now.spec[field], before.spec[field]);
    }
    // Two resizes can end at the first size, with another minimum.
    const resized = mayHaveMissedEdits || now.spec.replicas !== before.spec.replicas;
    if (!now.group || !resized) {
      const fix = now.group ? "restore it, or change replicas with it" : remedy;
      keep(`${now.path}.spec.minAvailable`, now.spec.minAvailable, before.spec.minAvailable, fix);
    }
    keep(
      `${now.path}.spec.podSpec.schedulerName`,
      now.spec.podSpec.schedulerName,
      before.spec.podSpec.schedulerName,
    );
  }
  const sameCliques =
    cliquePairs.length === cliques.length && cliques.length === old.cliques.length;
  const moved = cliques.some((clique, index) => clique.name !== old.cliques[index]?.name);
  if (sameCliques && moved && old.cliqueStartupType !== "CliqueStartupTypeAnyOrder") {
    const order = quote(old.cliques.map((clique) => clique.name));
    const message = `under ${old.cliqueStartupType} the order cannot change from ${order}; ${remedy}`;
    report.refuse(`${template.path}.cliques`, "Forbidden", message);
  }

  const groupsPath = `${template.path}.podCliqueScalingGroups`;
  for (const [now, before] of pair(groupsPath, groups, old.podCliqueScalingGroups ?? [], report)) {
    keepLevel(now, before);
    keepMnnvl(now.path, now.annotations, before.annotations);
    keep(`${now.path}.cliqueNames`, now.cliqueNames, before.cliqueNames);
  }
}

/** Pairs entries by name, and refuses those that came or went. */
function pair<Now extends { name: string; path: string }, Before extends { name: string }>(
  path: string,
  entries: readonly Now[],
  oldEntries: readonly Before[],
  report: Report,
): readonly (readonly [Now, Before])[] {
  const current = byName(entries);
  const old = byName(oldEntries);
  for (const name of old.keys()) {
    if (current.has(name)) continue;
    report.refuse(
      path,
      "Forbidden",
      `${quote(name)} cannot be removed or renamed; set its replicas to 0, or create a new set`,
    );
  }
  return entries.flatMap((entry) => {
    const before = old.get(entry.name);
    if (before) return [[entry, before] as const];
    report.refuse(
      `${entry.path}.name`,
      "Forbidden",
      `${quote(entry.name)} cannot be added; create a new set`,
    );
    return [];
  });
}

/** `packDomain` may be respelt as `pack.required`, and `spreadAcross` may change. */
function sameConstraint(
  now: TopologyConstraint | undefined,
  before: TopologyConstraint | undefined,
  mayName: boolean,
): boolean {
  const sameName = mayName || sameValue(now?.topologyName, before?.topologyName);
  return sameName && sameValue(packOf(now), packOf(before));
}
