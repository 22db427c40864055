/** Keeps the claims that a clique makes for each pod index. */
import { combine, idle, type Outcome } from "../actions.ts";
import {
  type ClaimHolder,
  cliqueClaims,
  createClaims,
  discardClaims,
  keepOnlyClaims,
  lackingClaims,
} from "../objects/claims.ts";
import { noCompanions } from "../snapshot/tree.ts";
import type { CliqueView } from "../snapshot/views.ts";
import type { Survey } from "./survey.ts";

interface PodClaims {
  readonly wakeAt?: never;
  readonly outcome: Outcome;
}

/**
 * A claim stays while its index is below `target`, or a live pod has it. An index gets its first
 * claims once it is among the next `vacancies` to be filled, so claims never run far ahead of pods.
 */
export function keepPodClaims(
  { site, node }: Survey,
  view: CliqueView,
  target: number,
  vacancies: readonly number[],
): PodClaims {
  const { blueprint } = site.replica;
  const holder = cliqueClaims(site, view);
  const known = node.claims.fold<PodClaims>({
    inputs: [blueprint, view.uid, target],
    now: 0,
    leaf: ({ companions, occupied }, index) => ({
      outcome:
        occupied || index < target
          ? keepOnlyClaims(blueprint, holder, index, companions)
          : discardClaims(blueprint, holder, [], companions),
    }),
    merge: (parts) => ({ outcome: combine(parts.map((part) => part.outcome)) }),
  });
  const bare = vacancies.filter((index) => !node.claims.get(index));
  const first = bare.length > 0 ? createClaims(blueprint, holder, bare) : idle;
  return { ...known, outcome: combine([known.outcome, first]) };
}

/** Whether a pod with this index would find all its own claims. */
export function hasPodClaims({ node }: Survey, holder: ClaimHolder, index: number): boolean {
  const stored = node.claims.get(index)?.companions ?? noCompanions;
  return lackingClaims(holder, index, stored).length === 0;
}
