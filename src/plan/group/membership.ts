/** Which members a group replica has: those of the revision that it runs, until it restarts. */
import { Label } from "../../api/labels.ts";
import { doing, idle, type Outcome, type Patch } from "../actions/actions.ts";
import { movesOn } from "../clique/revision.ts";
import { withTheirClaims } from "../clique/volume-retention.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import { noTotals, retiredTotals, type Totals } from "../counts/totals.ts";
import { naturally, sumOf } from "../data/collections.ts";
import { incarnationAnnotations } from "../objects/clique.ts";
import { discard } from "../objects/ensure.ts";
import { highestShared } from "../rollout/gang-termination.ts";
import type { GroupReplicaNode } from "../snapshot/tree.ts";
import { type BaseView, type CliqueView, childOf, type Incarnation } from "../snapshot/views.ts";
import type { ReplicaContext } from "../spec/context.ts";
import type { GroupRole, ResolvedSpec } from "../spec/resolve.ts";
import { type FormerGroup, removedHash, versionKey } from "../spec/roles.ts";

export interface GroupState {
  readonly replica: Pick<ReplicaContext, "resolved" | "held" | "incarnation">;
  readonly role: GroupRole;
  readonly view: BaseView | undefined;
  readonly served: boolean;
  /** What a replica that is yet to be made gets, if not the template's members. */
  readonly precedent?: FormerGroup | undefined;
}

export interface Members {
  /** Undefined if they are the template's. */
  readonly former: FormerGroup | undefined;
  /** The one that all of them share. */
  readonly incarnation: Incarnation;
}

/** The member that restarted last says what the group replica runs. */
export function membersIn(
  { replica, role, view: owner, served, precedent }: GroupState,
  node: GroupReplicaNode | undefined,
  raised?: Incarnation,
): Members {
  const views = [...(node?.cliques ?? [])].flatMap(([name, { clique }]) => {
    const view = childOf(owner, clique);
    return view && isKnown(role, name) ? { name, view } : [];
  });
  const own = highestShared(views.map(({ view }) => view.incarnation));
  const incarnation = highestShared([raised, replica.incarnation, own]);
  if (role.former.size === 0) return { former: undefined, incarnation };
  if (views.length === 0) {
    // Cliques that are about to be adopted say it too.
    const orphans = [...(node?.cliques ?? [])].flatMap(([name, { clique: view }]) =>
      view && !view.controller && !view.terminating && isKnown(role, name) ? { name, view } : [],
    );
    return { former: orphans.length > 0 ? bestMatch(role, orphans) : precedent, incarnation };
  }

  const restarting = own.value < incarnation.value && !replica.resolved.frozen;
  if (restarting && movesOn(replica, incarnation, served))
    return { former: undefined, incarnation };
  const leads = views.filter(({ view }) => view.incarnation.value === own.value);
  return { former: bestMatch(role, leads.length > 0 ? leads : views), incarnation };
}

/** One member's hash may be in several revisions. The one that has most of their hashes is meant. */
function bestMatch(
  role: GroupRole,
  members: readonly { readonly name: string; readonly view: CliqueView }[],
): FormerGroup | undefined {
  const known = members
    .toSorted((a, b) => naturally(a.name, b.name))
    .map(({ name, view: { hash } }) => ({
      name,
      hash,
      former: role.former.get(versionKey(name, hash)),
    }));
  const matches = known.map(({ former }) =>
    sumOf(known, (it) => Number(former ? hashIn(former, it.name) === it.hash : !it.former)),
  );
  return known[matches.indexOf(Math.max(...matches))]?.former;
}

function hashIn({ role, revisions }: FormerGroup, member: string): string | undefined {
  return revisions[role.members.findIndex(({ name }) => name === member)]?.template.hash;
}

function isKnown(role: GroupRole, clique: string): boolean {
  const has = ({ template }: GroupRole): boolean => template.cliqueNames.includes(clique);
  return has(role) || [...role.former.values()].some((it) => has(it.role));
}

/** Restarts a group replica through a member that it is about to lose. */
export function restartWithout(view: CliqueView, incarnation: Incarnation): Patch {
  const metadata = {
    labels: { [Label.templateHash]: removedHash },
    annotations: incarnationAnnotations(incarnation),
  };
  return { verb: "patch", target: view, reason: "", disrupts: true, patch: () => ({ metadata }) };
}

/** Deletes its cliques that are not among its members, once those carry its incarnation. */
export function clearStrays(
  resolved: ResolvedSpec,
  owner: BaseView,
  node: GroupReplicaNode,
  members: readonly CliqueSummary[],
): { readonly outcome: Outcome; readonly totals: Totals } {
  const strays = [...node.cliques].filter(
    ([name]) => !members.some((it) => it.context.role.name === name),
  );
  if (strays.length === 0) return { outcome: idle, totals: noTotals };
  const left = { ...node, cliques: new Map(strays) };
  const deletions = strays.flatMap(([, { clique }]) =>
    discard(clique, owner, "its group no longer has that member", "PodCliqueDelete"),
  );
  const mayGo =
    !resolved.frozen &&
    members.every(
      ({ view, context }) => view && view.incarnation.value >= context.incarnation.value,
    );
  return {
    outcome: mayGo ? doing(withTheirClaims(resolved, left, owner, deletions)) : idle,
    totals: deletions.length > 0 ? { ...noTotals, unsettled: 1 } : retiredTotals(resolved, left),
  };
}
