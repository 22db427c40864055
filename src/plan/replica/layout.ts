/** Which standalone cliques and groups one set replica has: those of the layout that it runs. */

import { byName } from "../../api/defaults.ts";
import type { ResourceSharing } from "../../api/index.ts";
import { Annotation } from "../../api/labels.ts";
import { isNeededBy } from "../../api/sharing.ts";
import { distinct } from "../data/collections.ts";
import { declaredSize } from "../snapshot/sizes.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import { type CliqueView, childOf, type GroupView } from "../snapshot/views.ts";
import { type Layout, layoutOf } from "../spec/layouts.ts";
import type { GroupRole, ResolvedSpec, Role } from "../spec/resolve.ts";
import { type ComponentRole, isGroup, type Roles, withTemplate } from "../spec/roles.ts";

export type ComponentView = CliqueView | GroupView;

export interface ReplicaLayout {
  /** The set's, but with the roles of this replica. */
  readonly resolved: ResolvedSpec;
  readonly name: string;
  /** The layout that it is on its way from, until its new roles serve and its old ones are gone. */
  readonly from: Layout | undefined;
  /** Roles that the template no longer has. */
  readonly leaving: ReadonlySet<ComponentRole>;
  /** Roles that `from` lacks. */
  readonly joining: ReadonlySet<ComponentRole>;
  /** Its standalone cliques and groups that exist, whatever their roles. */
  readonly views: readonly ComponentView[];
}

const nobody: ReadonlySet<ComponentRole> = new Set();

export function componentsOf({ standalone, groups }: Roles): ComponentRole[] {
  return [...standalone, ...groups];
}

/** The namesake of `role` among these, if it is of the same kind. */
export function twinIn(roles: Roles, role: ComponentRole): ComponentRole | undefined {
  return (isGroup(role) ? roles.groups : roles.standalone).find((it) => it.name === role.name);
}

export function viewOf(
  { owner }: ResolvedSpec,
  node: ReplicaNode,
  role: ComponentRole,
): ComponentView | undefined {
  return isGroup(role)
    ? childOf(owner, node.groups.get(role.name)?.group)
    : childOf(owner, node.cliques.get(role.name)?.clique);
}

/** One component that names the latest layout commits the whole replica to it. */
export function replicaLayout(
  resolved: ResolvedSpec,
  node: ReplicaNode,
  held: boolean,
): ReplicaLayout {
  const { owner, layouts } = resolved;
  const views = [
    ...[...node.cliques.values()].flatMap((it) => childOf(owner, it.clique) ?? []),
    ...[...node.groups.values()].flatMap((it) => childOf(owner, it.group) ?? []),
  ];
  if (layouts.former.length === 0) {
    const name = layouts.latest;
    return { resolved, name, from: undefined, leaving: nobody, joining: nobody, views };
  }

  const names = views.length === 0 && held ? [layouts.stable] : views.map(layoutOf);
  const running = names.includes(layouts.latest)
    ? undefined
    : layouts.former.find(({ name }) => names.includes(name));
  const origins = views.map((view) => view.annotations[Annotation.previousLayout]);
  const latest = { ...resolved, name: layouts.latest };
  const from = [...layouts.former, latest].find(({ name }) => origins.includes(name));
  const own = withRolesOf(resolved, running, node, views);
  const lacking = (roles: Roles): Set<ComponentRole> =>
    new Set(componentsOf(own).filter((role) => !twinIn(roles, role)));
  return {
    resolved: own,
    name: running?.name ?? layouts.latest,
    from,
    leaving: lacking(resolved),
    joining: from ? lacking(from) : nobody,
    views,
  };
}

/** The roles that its availability depends on: new ones count only once an old one has gone. */
export function essentialRoles({ from, joining, resolved }: ReplicaLayout): ComponentRole[] {
  const intact = from && componentsOf(from).every((role) => twinIn(resolved, role));
  return componentsOf(resolved).filter((role) => !intact || !joining.has(role));
}

/** The roles of its layout, and any others that it still has. Alike replicas share the result. */
function withRolesOf(
  resolved: ResolvedSpec,
  running: Layout | undefined,
  node: ReplicaNode,
  views: readonly ComponentView[],
): ResolvedSpec {
  const present = componentsOf(resolved).filter((role) => viewOf(resolved, node, role));
  if (!running && present.length === views.length) return resolved;
  const sources = distinct<Roles>([resolved, running, ...resolved.layouts.former]);
  const parts = sources
    .flatMap((source) =>
      componentsOf(source).filter((role) => sources.find((it) => twinIn(it, role)) === source),
    )
    .map((role) => ({ role, view: viewOf(resolved, node, role) }))
    .filter(({ role, view }) => view ?? twinIn(running ?? resolved, role))
    .map(({ role, view }) =>
      twinIn(resolved, role) ? { role } : { role: withLastPolicy(resolved, role), view },
    );

  const key = JSON.stringify([
    running?.name,
    parts.map(({ role, view }) => [isGroup(role), role.name, view && keptSpec(view)]),
  ]);
  const known = resolved.cache.memo("layouts", resolved, [], () => new Map<string, ResolvedSpec>());
  const roles = (): ComponentRole[] =>
    parts.map(({ role, view }) => inOrderOf(running, view ? asItRuns(role, view) : role));
  const result = known.get(key) ?? { ...withRoles(resolved, roles()), formerLayout: running?.name };
  known.set(key, result);
  return result;
}

/** A policy applies at once, so a removed group has that of the last revision with it, whichever it runs. */
function withLastPolicy({ layouts }: ResolvedSpec, role: ComponentRole): ComponentRole {
  const last = layouts.former.flatMap(({ groups }) => groups).find((it) => it.name === role.name);
  if (!isGroup(role) || !last || last === role) return role;
  const { restartPolicy, maxGroupRestarts } = last.template;
  return { ...role, template: { ...role.template, restartPolicy, maxGroupRestarts } };
}

/** A record is not renewed by scaling, so a removed role's object is the best account of these. */
function keptSpec(view: ComponentView): object {
  const replicas = declaredSize(view) ?? view.spec.replicas;
  if (view.type === "group") return { replicas, minAvailable: view.spec.minAvailable ?? 1 };
  return { replicas, autoScalingConfig: view.spec.autoScalingConfig };
}

function asItRuns(role: ComponentRole, view: ComponentView): ComponentRole {
  if (isGroup(role)) return { ...role, template: { ...role.template, ...keptSpec(view) } };
  const spec = { ...role.template.spec, ...keptSpec(view) };
  return { ...role, template: { ...role.template, spec } };
}

/** With the startup order of an earlier layout. */
function inOrderOf(layout: Layout | undefined, role: ComponentRole): ComponentRole {
  if (!layout) return role;
  const reordered = (it: Role): Role => ({
    ...it,
    dependencies: layout.roles.get(it.name)?.dependencies ?? it.dependencies,
  });
  if (!isGroup(role)) return reordered(role);
  const ofGroup = (it: GroupRole): GroupRole => ({ ...it, members: it.members.map(reordered) });
  const former = [...role.former].map(
    ([key, it]) => [key, { ...it, role: ofGroup(it.role) }] as const,
  );
  return { ...ofGroup(role), former: new Map(former) };
}

function withRoles(resolved: ResolvedSpec, components: readonly ComponentRole[]): ResolvedSpec {
  const all = components.flatMap((role) => (isGroup(role) ? role.members : role));
  // The first that is not idle stands for the replica in `/scale`, so roles keep the template's order.
  const order = distinct([...resolved.roles.keys(), ...all.map(({ name }) => name)]);
  const { set } = resolved;
  const resourceSharing = sharingOf(resolved, components);
  return {
    ...resolved,
    set: withTemplate(set, { ...set.spec.template, resourceSharing }),
    roles: new Map(
      order.flatMap((name) => all.filter((it) => it.name === name).map((it) => [name, it])),
    ),
    standalone: components.flatMap((role) => (isGroup(role) ? [] : role)),
    groups: components.filter(isGroup),
  };
}

/** The set's shared claims, and those that its removed roles were given. */
function sharingOf(
  resolved: ResolvedSpec,
  components: readonly ComponentRole[],
): readonly ResourceSharing[] | undefined {
  const entries = new Map(byName(resolved.set.spec.template.resourceSharing));
  for (const role of components.filter((it) => !twinIn(resolved, it))) {
    const source = resolved.layouts.former.find((it) => twinIn(it, role));
    const [group, cliques] = isGroup(role) ? [role.name, role.members] : [undefined, [role]];
    for (const old of source?.set.spec.template.resourceSharing ?? []) {
      const names = cliques.map(({ name }) => name).filter((it) => isNeededBy(old, it, group));
      const entry: ResourceSharing = entries.get(old.name) ?? { ...old, filter: {} };
      if (!entry.filter || names.length === 0) continue;
      const childCliqueNames = [...(entry.filter.childCliqueNames ?? []), ...names];
      entries.set(old.name, { ...entry, filter: { ...entry.filter, childCliqueNames } });
    }
  }
  return entries.size > 0 ? [...entries.values()] : undefined;
}
