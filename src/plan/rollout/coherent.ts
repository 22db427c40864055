import { Annotation } from "../../api/labels.ts";
import { stepGangName, stepSequence } from "../../api/names.ts";
import type { Action } from "../actions.ts";
import type { Blueprint } from "../blueprint/blueprint.ts";
import { none, type Rope, take, unroll } from "../data/rope.ts";
import { type GangEntry, gangShape, wantedGang } from "../objects/gang.ts";
import { keep } from "../objects/keep.ts";
import type { ReplicaSite, Step } from "../objects/site.ts";
import type { ReplicaNode } from "../snapshot/tree.ts";
import { childOf } from "../snapshot/views.ts";
import type { Share } from "../units/shares.ts";
import { type Component, roomIn, type Unit } from "./component.ts";

/**
 * A coherent update moves the changed components in proportion. Each step replaces every
 * component's minimum as one new gang; between steps, extra units go within the budget. The first
 * and the last thing replaced are whole steps, so each version has every role or none. Where the
 * update stands is worked out from the counts alone, so scaling and further edits need no handling.
 */

/** Each step leaves a gang behind for as long as its pods live. */
const mostSteps = 32;

export interface StepState {
  /** The parts of the step under way, if there is one. */
  readonly shares: readonly Share[];
  readonly nextSequence: number;
}

export function lastStepSequence(node: ReplicaNode): number {
  return Math.max(0, ...[...node.gangs.keys()].map((name) => stepSequence(name) ?? 0));
}

/** The step's PodGang is its only record: creating it commits us to the step. */
export function activeStep(
  blueprint: Blueprint,
  index: number,
  node: ReplicaNode,
): Step | undefined {
  const name = stepGangName(blueprint.name, index, lastStepSequence(node));
  const gang = childOf(blueprint.owner, node.gangs.get(name)?.gang);
  if (gang?.annotations[Annotation.step] !== blueprint.generationHash) return undefined;
  return {
    gang: name,
    quotas: new Map(gang.spec.podgroups.map((it) => [it.name, it.minReplicas])),
  };
}

export function advanceCoherently(
  site: ReplicaSite,
  updating: readonly Component[],
  step: StepState,
): Rope<Action> {
  if (step.shares.some(({ count, minimum }) => count.scheduled < minimum)) {
    return updating.flatMap((component) => owedTo(step, component)).map((unit) => unit.replace());
  }
  const changed = updating.filter((component) => component.desired > 0);
  const { extras, minimums } = nextMove(changed);
  if (extras.some((count) => count > 0)) {
    const units = changed.flatMap((it, index) =>
      take(it.sound, Math.min(extras[index] ?? 0, roomIn(it))),
    );
    return units.map((unit) => unit.replace());
  }
  if (changed.some((component, index) => roomIn(component) < (minimums[index] ?? 0))) return none;
  const units = changed.flatMap((component, index) => take(component.sound, minimums[index] ?? 0));
  return units.length > 0 ? beginStep(site, step.nextSequence, units) : none;
}

/** The units that must still go to make room in the step, as far as the budget allows. */
function owedTo({ shares }: StepState, component: Component): Unit[] {
  if (component.grouped) {
    const members = new Set(shares.map((share) => share.clique.site.name));
    const inStep = (unit: Unit): boolean => unit.entries.some(({ site }) => members.has(site.name));
    return take([...unroll<Unit>(component.sound)].filter(inStep), roomIn(component));
  }
  const share = shares.find(({ clique }) => clique.site.name === component.name);
  if (!share) return [];
  const { desired, count } = share.clique;
  const leaving = count.ready - count.serving;
  const vacancies = Math.max(0, desired - count.pods) + leaving;
  return take(
    component.sound,
    Math.min(share.expected - share.count.pods - vacancies, roomIn(component)),
  );
}

interface Move {
  /** For each component: how many units must go before the next step, and how many go in it. */
  readonly extras: readonly number[];
  readonly minimums: readonly number[];
}

export type Proportions = Pick<Component, "desired" | "minimum" | "outdatedUnits" | "grouped">;

export function nextMove(changed: readonly Proportions[]): Move {
  const alone = changed.length === 1 && !changed[0]?.grouped;
  const fits = changed.map(({ desired, minimum }) => Math.floor(desired / minimum));
  const steps = alone ? 1 : Math.min(mostSteps, ...fits);
  for (let step = 0; step < steps; step++) {
    const ahead = changed.map(({ desired, minimum, outdatedUnits }) => {
      const start = steps === 1 ? 0 : Math.floor(((desired - minimum) * step) / (steps - 1));
      return { minimum, toStart: start - (desired - outdatedUnits) };
    });
    if (ahead.every(({ minimum, toStart }) => toStart + minimum <= 0)) continue;
    return {
      extras: ahead.map(({ toStart }) => Math.max(0, toStart)),
      minimums: ahead.map(({ minimum, toStart }) => Math.max(0, minimum + Math.min(0, toStart))),
    };
  }
  return { extras: changed.map((component) => component.outdatedUnits), minimums: [] };
}

function beginStep(
  { blueprint, index }: ReplicaSite,
  sequence: number,
  units: readonly Unit[],
): Rope<Action> {
  const entries = new Map<string, GangEntry>();
  for (const { site, minimum } of units.flatMap((unit) => unit.entries)) {
    entries.set(site.name, { site, minimum: minimum + (entries.get(site.name)?.minimum ?? 0) });
  }
  const name = stepGangName(blueprint.name, index, sequence);
  const shape = gangShape(blueprint, name, [...entries.values()]);
  const annotations = { [Annotation.step]: blueprint.generationHash };
  const wanted = wantedGang(blueprint, { name, shape, spec: shape, annotations });
  return keep(
    { ...wanted, reason: "the next coherent step is scheduled as one gang" },
    undefined,
    false,
  );
}
