import { Annotation } from "../../api/labels.ts";
import { stepGangName, stepSequence } from "../../api/names.ts";
import type { Action } from "../actions/actions.ts";
import type { PodGroup } from "../counts/podgroups.ts";
import { sumOf } from "../data/collections.ts";
import { none, type Rope, take, unroll } from "../data/rope.ts";
import { ensure } from "../objects/ensure.ts";
import { bareGangSpec, desiredGang, type GangEntry } from "../objects/gang.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import { isScaled, type ReplicaContext, type Step } from "../spec/context.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { affordable, budgetLeftIn, type Component, type Move, type Unit } from "./component.ts";
import { choose, endedBy, type OldRevision, oldRevisions } from "./old-revisions.ts";
import { nextMove, type Quotas } from "./proportion.ts";

/**
 * A coherent update moves the changed components in proportion. Each step replaces every
 * component's minimum as one new gang; between steps, extra units go within the budget. A step
 * starts the new version, and old versions are retired one at a time, each ending in a step, so a
 * version has every role or none. All is worked out from live counts, whatever was scaled or edited.
 */

export interface StepState {
  /** The parts of the step under way, if there is one. */
  readonly podGroups: readonly PodGroup[];
  readonly nextSequence: number;
}

export function lastStepSequence(node: ReplicaNode): number {
  return Math.max(0, ...[...node.gangs.keys()].map((name) => stepSequence(name) ?? 0));
}

/** The step's PodGang is its only record: creating it commits us to the step. */
export function activeStep(
  resolved: ResolvedSpec,
  index: number,
  node: ReplicaNode,
): Step | undefined {
  const name = stepGangName(resolved.name, index, lastStepSequence(node));
  const gang = childOf(resolved.owner, node.gangs.get(name)?.gang);
  if (gang?.annotations[Annotation.step] !== resolved.generationHash) return undefined;
  return {
    gang: name,
    quotas: new Map(gang.spec.podgroups.map((it) => [it.name, it.minReplicas])),
    placed: gang.status?.lastScheduled !== undefined,
  };
}

function isUnderWay({ podGroups }: StepState): boolean {
  return podGroups.some(({ count, minimum }) => count.scheduled < minimum);
}

/** Its first pods can't run without the rest, so stopping now would keep them down for good. */
export function isHalfTaken(step: StepState): boolean {
  return isUnderWay(step) && step.podGroups.some(({ count }) => count.pods > count.scheduled);
}

/** What has spent a budget since may be waiting for the base gang, and that for this step. */
export function blocksBaseGang({ resolved }: ReplicaContext, step: StepState): boolean {
  const holdsUpBase = step.podGroups.some(
    ({ clique }) => !isScaled(clique.context) && clique.count.scheduled < clique.minimum,
  );
  return resolved.gangsEnforced && isHalfTaken(step) && holdsUpBase;
}

/** A step's pods may lose their room to those that had none before, and then it is over too. */
function awaitsPods({ podGroups }: StepState, components: readonly Component[]): boolean {
  const isExcused = ({ clique: { context } }: PodGroup): boolean => {
    const owner = components.find(
      ({ name }) => name === (context.member?.groupName ?? context.name),
    );
    return owner !== undefined && owner.excused > 0 && owner.inFlight <= owner.excused;
  };
  return podGroups.some(
    (it) => it.count.scheduled < it.minimum && (it.count.pods < it.minimum || !isExcused(it)),
  );
}

export function advanceCoherently(
  updating: readonly Component[],
  context: ReplicaContext,
  step: StepState,
): Move {
  const changed = updating.filter(({ desired, heldUnits }) => desired > heldUnits);
  const taking = (units: readonly (readonly Unit[])[]): Move => ({
    units: updating.map((component) => units[changed.indexOf(component)] ?? []),
    work: none,
  });
  const versions = oldRevisions(changed, context.resolved.records);
  if (awaitsPods(step, changed)) {
    const blocksBase = blocksBaseGang(context, step);
    const owed = owedToStep(step, changed, versions);
    return taking(
      blocksBase ? owed : changed.map((it, index) => affordable(it, owed[index] ?? none)),
    );
  }
  if (!changed.every(isCounted)) {
    return taking(changed.map((it) => affordable(it, it.candidates.unready)));
  }

  const { extras, minimums } = moveOf(changed, versions);
  if (extras.some((count) => count > 0)) {
    const counts = changed.map((it, index) => Math.min(extras[index] ?? 0, budgetLeftIn(it)));
    return taking(changed.map((it, index) => choose(it, index, counts[index] ?? 0, { versions })));
  }
  if (changed.some((it, index) => budgetLeftIn(it) < (minimums[index] ?? 0))) return taking([]);
  const choice = { versions, ending: endedBy(versions, minimums) };
  const units = changed.flatMap((it, index) => choose(it, index, minimums[index] ?? 0, choice));
  return {
    units: [],
    work: units.length > 0 ? beginStep(context, step.nextSequence, units) : none,
  };
}

/** Until its unready and surplus units are gone, nobody knows what each version is left with. */
function isCounted({ revisions, outdatedUnits }: Component): boolean {
  return sumOf(revisions, ([, count]) => count) === outdatedUnits;
}

/** The component as it would be without the units that its partition holds back. */
function movingPart(component: Component): Component {
  const desired = component.desired - component.heldUnits;
  return { ...component, desired, minimum: Math.min(component.minimum, desired) };
}

function moveOf(changed: readonly Component[], versions: readonly OldRevision[]): Quotas {
  const [retiring] = versions;
  const sizes = changed.map(movingPart);
  const lacking = sizes.map((it) => Math.max(0, it.minimum - (it.desired - it.outdatedUnits)));
  if (!retiring || lacking.some((count) => count > 0)) {
    // A small role can't be split three ways, so the first step ends a version if the budgets let it.
    const budgets = changed.map(({ budget }) => budget.maxUnavailable);
    const ending = versions.length > 1 ? endedBy(versions, budgets) : undefined;
    return {
      extras: [],
      minimums: lacking.map((it, index) => Math.max(it, ending?.left[index] ?? 0)),
    };
  }
  return retiring.whole ? nextMove(sizes, retiring.left) : { extras: retiring.left, minimums: [] };
}

/** For each component, the units that must still go to make room in the step. */
function owedToStep(
  { podGroups }: StepState,
  changed: readonly Component[],
  versions: readonly OldRevision[],
): Unit[][] {
  const byName = new Map(podGroups.map((podGroup) => [podGroup.clique.context.name, podGroup]));
  // A step names its group replicas, but only counts a standalone clique's pods.
  const named = changed.map(({ grouped, candidates: { unready, serving } }) =>
    grouped
      ? [...unroll<Unit>([unready, serving])].filter((it) =>
          it.entries.some(({ context }) => byName.has(context.name)),
        )
      : undefined,
  );
  const owed = changed.map(
    (it, index) => named[index]?.length ?? podsOwed(it, byName.get(it.name)),
  );
  const choice = { versions, ending: endedBy(versions, owed) };
  return changed.map((it, index) => {
    const count = owed[index] ?? 0;
    const unready = named[index] ?? take(it.candidates.unready, count);
    return [...unready, ...choose(it, index, count - unready.length, choice)];
  });
}

function podsOwed(
  { candidates, expendableUnits }: Component,
  podGroup: PodGroup | undefined,
): number {
  if (!podGroup) return 0;
  const { desired, count } = podGroup.clique;
  const leaving = expendableUnits + [...unroll<Unit>(candidates.unconfirmed)].length;
  const vacancies = Math.max(0, desired - count.pods) + leaving;
  return Math.max(0, podGroup.expected - podGroup.count.pods - vacancies);
}

function beginStep(
  { resolved, index }: ReplicaContext,
  sequence: number,
  units: readonly Unit[],
): Rope<Action> {
  const entries = new Map<string, GangEntry>();
  for (const { context, minimum } of units.flatMap((unit) => unit.entries)) {
    entries.set(context.name, {
      context,
      minimum: minimum + (entries.get(context.name)?.minimum ?? 0),
    });
  }
  const name = stepGangName(resolved.name, index, sequence);
  const bareSpec = bareGangSpec(resolved, name, [...entries.values()]);
  const annotations = { [Annotation.step]: resolved.generationHash };
  const wanted = desiredGang(resolved, { name, bareSpec, spec: () => bareSpec, annotations });
  return ensure(
    { ...wanted, reason: "the next coherent step is scheduled as one gang" },
    undefined,
    false,
  );
}
