/** What users do to the shape of a template. */
import type { CliqueTemplate, GroupTemplate, SetTemplate } from "../../../src/api/index.ts";
import { mergePatch } from "../model/json.ts";
import { surroundingsMark, topology } from "../scenario/manifest.ts";
import type { ShapeEdit } from "../scenario/scenario.ts";
import { chosen } from "./world.ts";

interface Shape extends SetTemplate {
  readonly podCliqueScalingGroups: readonly GroupTemplate[];
}

type Edit = (shape: Shape, which: number) => Partial<Shape>;

const racked = { topologyName: topology.name, pack: { required: "rack" } };

function groupOf({ podCliqueScalingGroups = [] }: SetTemplate, { name }: CliqueTemplate) {
  return podCliqueScalingGroups.find((it) => it.cliqueNames.includes(name));
}

/** Names come back, so that a role can be added while its namesake is on its way out. */
function freeName({ cliques, podCliqueScalingGroups: groups }: Shape, prefix: string): string {
  const taken = new Set([...cliques, ...groups].map(({ name }) => name));
  return [..."abcdefghijklmnop"].map((it) => prefix + it).find((it) => !taken.has(it)) ?? prefix;
}

function newClique(shape: Shape, which: number): CliqueTemplate {
  const name = freeName(shape, "n");
  const [{ spec, resourceSharing }] = shape.cliques;
  const replicas = which < 0.5 ? 1 : 2;
  const podSpec = spec.podSpec;
  return {
    name,
    resourceSharing,
    spec: { roleName: name, replicas, minAvailable: replicas, podSpec },
  };
}

function changing<Part>(parts: readonly Part[], part: Part | undefined, patch: object): Part[] {
  return parts.map((it) => (it === part ? mergePatch(it, patch) : it));
}

/** Without those cliques, the groups that they leave empty, and the waits for them. */
function without(shape: Shape, names: readonly string[]): Partial<Shape> {
  const kept = (list: readonly string[]) => list.filter((name) => !names.includes(name));
  return {
    cliques: shape.cliques
      .filter(({ name }) => !names.includes(name))
      .map((it) =>
        mergePatch(it, { spec: { startsAfter: it.spec.startsAfter && kept(it.spec.startsAfter) } }),
      ),
    podCliqueScalingGroups: shape.podCliqueScalingGroups
      .map((it) => ({ ...it, cliqueNames: kept(it.cliqueNames) }))
      .filter(({ cliqueNames }) => cliqueNames.length > 0),
  };
}

function rename(shape: Shape, which: number): Partial<Shape> {
  const { cliques, podCliqueScalingGroups: groups } = shape;
  const old = chosen([...cliques, ...groups], which);
  const name = freeName(shape, "r");
  const renamed = (list: readonly string[]) => list.map((it) => (it === old?.name ? name : it));
  return {
    cliques: changing(
      cliques,
      cliques.find((it) => it === old),
      { name, spec: { roleName: name } },
    ).map((it) =>
      mergePatch(it, {
        spec: { startsAfter: it.spec.startsAfter && renamed(it.spec.startsAfter) },
      }),
    ),
    podCliqueScalingGroups: groups.map((it) =>
      it === old ? { ...it, name } : { ...it, cliqueNames: renamed(it.cliqueNames) },
    ),
  };
}

/** Of the set, a group or a clique: adds the constraint, or takes it away. */
function repack(shape: Shape, which: number): Partial<Shape> {
  const { cliques, podCliqueScalingGroups: groups } = shape;
  const holder = chosen([shape, ...groups, ...cliques], which);
  const patch = { topologyConstraint: holder?.topologyConstraint ? null : racked };
  if (holder === shape) return { topologyConstraint: patch.topologyConstraint ?? undefined };
  return {
    cliques: changing(
      cliques,
      cliques.find((it) => it === holder),
      patch,
    ),
    podCliqueScalingGroups: changing(
      groups,
      groups.find((it) => it === holder),
      patch,
    ),
  };
}

const edits: Readonly<Record<Exclude<ShapeEdit, "undo">, Edit>> = {
  "add-clique": (shape, which) => ({ cliques: [...shape.cliques, newClique(shape, which)] }),
  "add-group"(shape, which) {
    const member = newClique(shape, which);
    const group = {
      name: freeName(shape, "g"),
      cliqueNames: [member.name],
      replicas: 2,
      minAvailable: 1,
    };
    return {
      cliques: [member, ...shape.cliques],
      podCliqueScalingGroups: [...shape.podCliqueScalingGroups, group],
    };
  },
  "add-member"(shape, which) {
    const { cliques, podCliqueScalingGroups: groups } = shape;
    const [member, group] = [newClique(shape, which), chosen(groups, which)];
    if (!group) return {};
    const cliqueNames = [member.name, ...group.cliqueNames];
    return {
      cliques: [...cliques, member],
      podCliqueScalingGroups: changing(groups, group, { cliqueNames }),
    };
  },
  "remove-clique": (shape, which) =>
    shape.cliques.length > 1 ? without(shape, [chosen(shape.cliques, which)?.name ?? ""]) : {},
  "remove-group"(shape, which) {
    const { cliqueNames = [] } = chosen(shape.podCliqueScalingGroups, which) ?? {};
    return cliqueNames.length < shape.cliques.length ? without(shape, cliqueNames) : {};
  },
  rename,
  minimum({ cliques }, which) {
    const clique = chosen(cliques, which);
    const { replicas = 1, minAvailable } = clique?.spec ?? {};
    const spec = { minAvailable: minAvailable === 1 ? Math.max(1, replicas) : 1 };
    return { cliques: changing(cliques, clique, { spec }) };
  },
  order({ cliques }, which) {
    const waiting = chosen(cliques, which);
    const startsAfter = (it: CliqueTemplate) =>
      it === waiting ? cliques.filter((other) => other !== it).map(({ name }) => name) : null;
    return {
      cliqueStartupType: "CliqueStartupTypeExplicit",
      cliques: cliques.map((it) => mergePatch(it, { spec: { startsAfter: startsAfter(it) } })),
    };
  },
  repack,
};

function surroundingsOf(template: SetTemplate, clique: CliqueTemplate): string {
  const group = groupOf(template, clique);
  const peers = group?.cliqueNames.map((name) => template.cliques.find((it) => it.name === name));
  const packed = (holder: { topologyConstraint?: unknown } | undefined) =>
    holder?.topologyConstraint ? "!" : "";
  const names = (peers ?? [clique]).map((it) => `${it?.name}${packed(it)}`);
  return `${surroundingsMark}set${packed(template)}/${group?.name ?? ""}${packed(group)}/${names}`;
}

/** Pods that must be replaced for their surroundings say so in an argument, for the checks to go by. */
function marked(before: SetTemplate, after: SetTemplate): SetTemplate {
  const cliques = after.cliques.map((clique) => {
    const old = before.cliques.find(({ name }) => name === clique.name);
    const mark = surroundingsOf(after, clique);
    if (old && surroundingsOf(before, old) === mark) return clique;
    const [container] = clique.spec.podSpec.containers;
    const args = [...(container.args ?? []).filter((it) => !it.startsWith(surroundingsMark)), mark];
    return mergePatch(clique, { spec: { podSpec: { containers: [{ ...container, args }] } } });
  });
  return { ...after, cliques };
}

export function reshaped(
  template: SetTemplate,
  edit: Exclude<ShapeEdit, "undo">,
  which: number,
): SetTemplate {
  const shape = { ...template, podCliqueScalingGroups: template.podCliqueScalingGroups ?? [] };
  return marked(template, { ...shape, ...edits[edit](shape, which) });
}
