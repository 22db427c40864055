/** Keeps the claims that a clique makes for each pod index. */

import { combine, idle, type Outcome } from "../actions/actions.ts";
import type { CliqueSummary } from "../counts/clique.ts";
import {
  type ClaimHolder,
  cliqueClaims,
  createClaims,
  discardClaims,
  ensureOnlyClaims,
  findMissingClaims,
} from "../objects/claims.ts";
import { type ClaimsNode, nothingOwned } from "../snapshot/tree.ts";
import type { CliqueView } from "../snapshot/views.ts";
import { isTerminatingClaim, type MissingClaim, mostSerious } from "../spec/missing-claims.ts";

interface PodClaims {
  readonly wakeAt?: never;
  readonly outcome: Outcome;
  readonly terminating?: MissingClaim;
}

/**
 * A claim stays while its index is below `target`, or a live pod has it. An index gets its first
 * claims once it is among the next `vacancies` to be filled, so claims never run far ahead of pods.
 */
export function ensurePodClaims(
  { context, node }: CliqueSummary,
  view: CliqueView,
  target: number,
  vacancies: readonly number[],
): PodClaims {
  const { resolved } = context.replica;
  const holder = cliqueClaims(context, view);
  const known = resolved.cache.fold<ClaimsNode, PodClaims>(node.claims, {
    name: "podClaims",
    inputs: [resolved, view.uid, target],
    now: 0,
    leaf({ owned, occupied }, index) {
      if (!occupied && index >= target) {
        return { outcome: discardClaims(resolved, holder, [], owned) };
      }
      return {
        outcome: ensureOnlyClaims(resolved, holder, index, owned),
        terminating: findMissingClaims(holder, index, owned).find(isTerminatingClaim),
      };
    },
    merge: (parts) => ({
      outcome: combine(parts.map((part) => part.outcome)),
      terminating: parts.find((part) => part.terminating)?.terminating,
    }),
  });
  const bare = vacancies.filter((index) => !node.claims.get(index));
  const first = bare.length > 0 ? createClaims(resolved, holder, bare) : idle;
  return { ...known, outcome: combine([known.outcome, first]) };
}

/** Which of its own claims a pod with this index would miss, if any. */
export function missingPodClaim(
  { node }: CliqueSummary,
  holder: ClaimHolder,
  index: number,
): MissingClaim | undefined {
  return mostSerious(
    findMissingClaims(holder, index, node.claims.get(index)?.owned ?? nothingOwned),
  );
}
