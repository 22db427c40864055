import type { ClusterTopologyBinding, SetTemplate, TopologyConstraint } from "../index.ts";
import { constraintsOf, legacyBindingName, packOf, topologyNameOf } from "../topology.ts";
import type { CheckContext, SetParts } from "./parts.ts";
import { choices, quote, type Report } from "./report.ts";

interface Holder {
  readonly path: string;
  readonly topologyConstraint?: TopologyConstraint;
}

interface Constrained {
  readonly path: string;
  readonly constraint: TopologyConstraint;
  /** The constraints above it, nearest first. */
  readonly parents: readonly Constrained[];
}

/** Whether this edit is what ties the set to a binding: its creation, or a first `topologyName`. */
export function choosesBinding(template: SetTemplate, previous: SetTemplate | undefined): boolean {
  if (constraintsOf(template).length === 0) return false;
  const isNamed = (each: SetTemplate): boolean =>
    constraintsOf(each).some((constraint) => constraint.topologyName);
  return !previous || (!isNamed(previous) && isNamed(template));
}

export function checkTopology(parts: SetParts, context: CheckContext, report: Report): void {
  const all = constrainedOf(parts);
  for (const { path, constraint } of all) {
    if (constraint.packDomain)
      report.warn(`${path}.packDomain`, "is deprecated; write pack.required, with a topologyName");
  }
  const { previous, settings } = context;
  const chooses = choosesBinding(parts.template, previous?.spec.template);
  const bindings = chooses ? context.bindings : undefined;
  if (bindings && !settings.topologyAware) {
    const message =
      "topology-aware scheduling is off; remove this, or set the operator's topologyAwareScheduling.enabled";
    for (const { path } of all) report.refuse(path, "Invalid", message);
    return;
  }
  const before = report.faultCount;
  checkBindingNames(all, report);
  if (!bindings || report.faultCount > before) return;

  const name = topologyNameOf(parts.template, [...bindings.keys()]);
  const binding = name === undefined ? undefined : bindings.get(name);
  if (binding) {
    checkDomains(all, binding, report);
    return;
  }
  const named = all.find(({ constraint }) => constraint.topologyName) ?? all[0];
  const problem = name
    ? `no ClusterTopologyBinding is named ${quote(name)}`
    : `without a name, packDomain needs the ClusterTopologyBinding ${legacyBindingName}, or a cluster with only one`;
  const fix = bindings.size > 0 ? `use one of ${choices(bindings.keys())}` : "create one";
  report.refuse(`${named?.path}.topologyName`, name ? "Invalid" : "Required", `${problem}; ${fix}`);
}

function constrainedOf({ template, groups, cliques }: SetParts): readonly Constrained[] {
  const at = (holder: Holder | undefined, parents: readonly Constrained[]): Constrained[] =>
    holder?.topologyConstraint
      ? [
          {
            path: `${holder.path}.topologyConstraint`,
            constraint: holder.topologyConstraint,
            parents,
          },
        ]
      : [];
  const ofSet = at(template, []);
  return [
    ...ofSet,
    ...groups.flatMap((group) => at(group, ofSet)),
    ...cliques.flatMap((clique) => at(clique, [...at(clique.group, ofSet), ...ofSet])),
  ];
}

function checkBindingNames(all: readonly Constrained[], report: Report): void {
  const first = all.find(({ constraint }) => constraint.topologyName);
  for (const { path, constraint, parents } of all) {
    const own = constraint.topologyName;
    const inherits = parents.some((parent) => parent.constraint.topologyName);
    if (!own && !inherits && !constraint.packDomain) {
      const message = "name a ClusterTopologyBinding here, or on the set's own topologyConstraint";
      report.refuse(`${path}.topologyName`, "Required", message);
    } else if (own && first && own !== first.constraint.topologyName) {
      const message = `${quote(own)} differs from ${first.path}.topologyName; use one binding in a set`;
      report.refuse(`${path}.topologyName`, "Invalid", message);
    }
  }
}

function checkDomains(
  all: readonly Constrained[],
  binding: ClusterTopologyBinding,
  report: Report,
): void {
  const domains = binding.spec.levels.map((level) => level.domain);
  const depth = (domain: string | undefined): number => (domain ? domains.indexOf(domain) : -1);
  const fieldOf = ({ path, constraint }: Constrained, strength: string): string =>
    strength === "required" && constraint.packDomain
      ? `${path}.packDomain`
      : `${path}.pack.${strength}`;

  for (const child of all) {
    const pack = packOf(child.constraint);
    for (const strength of ["required", "preferred"] as const) {
      const domain = pack[strength];
      if (!domain) continue;
      const field = fieldOf(child, strength);
      if (depth(domain) < 0) {
        const message = `${quote(domain)} is not a level of ${quote(binding.metadata.name)}; use one of ${choices(domains)}`;
        report.refuse(field, "Invalid", message);
        continue;
      }
      for (const parent of child.parents) {
        const outer = packOf(parent.constraint)[strength];
        if (depth(outer) <= depth(domain)) continue;
        const message = `${quote(outer)} is narrower than the ${quote(domain)} of ${field}; widen this one, or narrow that`;
        report.refuse(fieldOf(parent, strength), "Invalid", message);
      }
    }
    if (depth(pack.preferred) >= 0 && depth(pack.preferred) < depth(pack.required)) {
      const message = `${quote(pack.preferred)} is wider than the required ${quote(pack.required)}, so it has no effect`;
      report.warn(fieldOf(child, "preferred"), message);
    }
  }
}
