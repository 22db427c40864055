/** Keeps the claims that a clique makes for each pod index. */
import { combine, idle, type Outcome } from "../actions/actions.ts";
import type { Survey } from "../counts/clique.ts";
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
import { gravest, isTerminatingClaim, type Lack } from "../spec/missing-claims.ts";

interface PodClaims {
  readonly wakeAt?: never;
  readonly outcome: Outcome;
  readonly terminating?: Lack;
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
    leaf({ companions, occupied }, index) {
      if (!occupied && index >= target) {
        return { outcome: discardClaims(blueprint, holder, [], companions) };
      }
      return {
        outcome: keepOnlyClaims(blueprint, holder, index, companions),
        terminating: lackingClaims(holder, index, companions).find(isTerminatingClaim),
      };
    },
    merge: (parts) => ({
      outcome: combine(parts.map((part) => part.outcome)),
      terminating: parts.find((part) => part.terminating)?.terminating,
    }),
  });
  const bare = vacancies.filter((index) => !node.claims.get(index));
  const first = bare.length > 0 ? createClaims(blueprint, holder, bare) : idle;
  return { ...known, outcome: combine([known.outcome, first]) };
}

/** Which of its own claims a pod with this index would miss, if any. */
export function podLackAt({ node }: Survey, holder: ClaimHolder, index: number): Lack | undefined {
  return gravest(lackingClaims(holder, index, node.claims.get(index)?.companions ?? noCompanions));
}
