/** Fills a clique's vacant indices. */

import { pods } from "../../api/kubernetes/index.ts";
import type { KubeObject } from "../../api/kubernetes/resource.ts";
import { Label } from "../../api/labels.ts";
import { podHostname } from "../../api/names.ts";
import type { Action, Create, NameTaken } from "../actions/actions.ts";
import { batchSize } from "../actions/batches.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import { distinct } from "../data/collections.ts";
import { none, ofSorts, type Rope } from "../data/rope.ts";
import { buildPod } from "../objects/pod.ts";
import { predecessorsAt } from "../snapshot/tree.ts";
import { type CliqueView, newestOf } from "../snapshot/views.ts";
import { hasVolumeClaims, type PodTemplate } from "../spec/templates.ts";
import { isRepresentative } from "./representative.ts";
import type { Retention } from "./retention.ts";

export interface PodTarget {
  /** Its replicas, and any surge. */
  readonly target: number;
  /** How many of its next pods join the gang of the coherent step, and where the others go. */
  readonly stepRoom: number;
  readonly gang: string;
  readonly retention?: Retention;
}

/** The indices to fill next. */
export function nextVacancies({ node, live }: CliqueSummary, target: number): number[] {
  const vacancies: number[] = [];
  if (live >= target) return vacancies;
  for (const index of node.live.vacancies(target)) {
    if (vacancies.push(index) >= Math.min(target - live, batchSize)) break;
  }
  return vacancies;
}

export interface Vacancies {
  readonly next: readonly number[];
  /** Those of them that keep an older template. */
  readonly old: ReadonlyMap<number, PodTemplate>;
  /** Those of them that have their claims. */
  readonly creatable: ReadonlySet<number>;
  readonly backingOff: ReadonlySet<number>;
}

export function createMissing(
  summary: CliqueSummary,
  clique: CliqueView,
  { stepRoom, gang: usual }: PodTarget,
  { next, old, creatable, backingOff }: Vacancies,
): Rope<Action> {
  const { context, template } = summary;
  if (creatable.size === 0) return none;
  const isOpen = (index: number): boolean => creatable.has(index) && !backingOff.has(index);
  const sorts = distinct(next.map((index) => backoffKeyOf(summary, old.get(index) ?? template)));
  return ofSorts(sorts, [
    function* () {
      for (const [index, former] of old) {
        if (isOpen(index)) yield create(summary, clique, index, former, usual);
      }
      // A create in flight looks like a vacancy. Were both kinds offered, a new pod could pass for an old one.
      if ([...old.keys()].some((it) => creatable.has(it)) && !clique.notes?.refusedSince) return;
      for (const [position, index] of next.filter((it) => !old.has(it)).entries()) {
        const gang = (position < stepRoom && context.replica.step?.gang) || usual;
        if (isOpen(index)) yield create(summary, clique, index, template, gang);
      }
    },
  ]);
}

function backoffKeyOf({ context }: CliqueSummary, { hash }: PodTemplate): string {
  return `create Pod ${context.role.name} ${hash}`;
}

/** The vacancies that keep an older template: their last pod's, where that is known. */
export function comingBackOld(
  { context, node }: CliqueSummary,
  vacancies: readonly number[],
  retention: Retention | undefined,
): Map<number, PodTemplate> {
  const { latest, byHash } = context.role;
  const fallback = byHash.get(retention?.retained?.podTemplateHash ?? "");
  if (!fallback || !retention?.lost) return new Map();
  const lastHash = (index: number): string => newestOf(predecessorsAt(node, index))?.hash ?? "";
  const wasNew = (index: number): number => Number(lastHash(index) === latest.hash);
  return new Map(
    vacancies
      .toSorted((a, b) => wasNew(a) - wasNew(b))
      .slice(0, retention.lost)
      .map((index) => [index, (!wasNew(index) && byHash.get(lastHash(index))) || fallback]),
  );
}

function judgeNamesake({ metadata }: KubeObject, { context }: CliqueSummary): NameTaken {
  const isOurs = metadata.labels?.[Label.partOf] === context.replica.resolved.name;
  return isOurs ? { usable: true } : { usable: false, holder: "is no pod of this set" };
}

function create(
  summary: CliqueSummary,
  clique: CliqueView,
  index: number,
  template: PodTemplate,
  gang: string,
): Create {
  const { context } = summary;
  const representative = isRepresentative(summary, index);
  return {
    verb: "create",
    resource: pods,
    namespace: clique.namespace,
    name: podHostname(context.name, index),
    // Under a fixed name, the API server itself keeps a second pod off the claims, whatever we have missed.
    ...(hasVolumeClaims(template)
      ? { ifTaken: (existing) => judgeNamesake(existing, summary) }
      : { randomSuffix: true }),
    owner: clique,
    template: template.hash,
    object: () => {
      const replaces = predecessorsAt(summary.node, index).length > 0;
      return buildPod({ context, template, clique, index, gang, representative, replaces });
    },
    reason: `its clique has no pod with index ${index}`,
    backoffKey: backoffKeyOf(summary, template),
    subject: clique,
    eventPrefix: "PodCreate",
    quiet: true,
  };
}
