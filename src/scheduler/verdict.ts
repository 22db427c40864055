/** What a gang's status says of its outcomes. */
import { clip } from "../plan/data/text.ts";
import type { PlacementResult } from "../plan/snapshot/views.ts";
import type { Cache } from "./cache.ts";
import { describeRefusal, isResting } from "./failed-placement.ts";
import { scoreOf } from "./fit/score.ts";
import { expectedPods, type Gang, isBound, isShort, unboundPods } from "./gang.ts";
import type { HoldReason, Outcome, Shortage } from "./outcome.ts";
import { isRefused } from "./pod-info.ts";
import { Tier } from "./reservations.ts";
import { roleOf, unitOf } from "./units.ts";

type Waiting = PlacementResult["waiting"];

const shortageReasons: Record<Shortage["cause"], string> = {
  room: "Unschedulable",
  volume: "WaitingForVolume",
  turn: "WaitingForTurn",
};

const holds: Partial<Record<HoldReason, Waiting>> = {
  SetIsGrowing: {
    reason: "WaitingForTurn",
    message: "waits for the rest of its set to be created",
  },
  BehindMinimum: {
    reason: "Unschedulable",
    message: "another gang of its set lacks its minimum, and has first claim on the free nodes",
  },
};

export function waitOf(gang: Gang, now: number): Waiting {
  const refusal = describeRefusal(unboundPods(gang).find(isRefused));
  const refused = (message: string): Waiting => ({
    reason: "PlacementRefused",
    message: clip(message, 500),
  });
  if (isResting(gang, now))
    return refused(`gave back its nodes, and will try again; ${gang.failure?.cause}`);
  if (gang.placement && refusal)
    return refused(`will give back its nodes unless its minimum is bound; ${refusal}`);
  if (isShort(gang)) return describe(gang.outcomes[0]);
  if (!isBound(gang)) return undefined;
  if (refusal) return extrasWaiting(refusal);
  return gang.outcomes.flatMap((outcome) => waitOfExtras(outcome, gang) ?? [])[0];
}

function extrasWaiting(lack: string, cause?: string): Waiting {
  const message = `its minimum is scheduled, but ${clip(lack, 400)}`;
  return { reason: "ExtraPodsWaiting", message, cause };
}

/** Waits that end by themselves are left out, since saying so would cost writes in every rollout. */
function waitOfExtras(outcome: Outcome, { groups }: Gang): Waiting {
  const wait = describe(outcome);
  const group = groups.find(({ scope }) => scope.clique === outcome.pods[0]?.slot?.scope.clique);
  const lasts =
    outcome.type === "Unschedulable" ||
    wait?.reason === "Unschedulable" ||
    wait?.reason === "WaitingForVictims";
  if (!group || !lasts) return undefined;
  const cause = wait?.reason === "Unschedulable" ? undefined : wait?.reason;
  return extrasWaiting(`a pod of ${roleOf(group)} waits: ${wait?.message}`, cause);
}

function describe(outcome: Outcome | undefined): Waiting {
  switch (outcome?.type) {
    case undefined:
    case "Fits":
    case "Moves":
      return undefined;
    case "Held":
      return holds[outcome.reason];
    case "Unschedulable":
      return { reason: shortageReasons[outcome.shortage.cause], message: outcome.shortage.message };
    case "Waits": {
      const victims = [...outcome.victims, ...outcome.leaving.filter((pod) => pod.preempted)];
      if (victims.length === 0) {
        return {
          reason: "WaitingForPredecessors",
          message: "waits for pods on its nodes to terminate",
        };
      }
      const names = victims.map(({ namespace, name }) => `${namespace}/${name}`).sort();
      const listed =
        names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
      const count = `${names.length} preempted ${names.length === 1 ? "pod" : "pods"}`;
      return { reason: "WaitingForVictims", message: `waits for ${count} to terminate: ${listed}` };
    }
  }
}

/** How well its released pods meet its preferences. */
export function scoreGang(gang: Gang, cache: Cache): number {
  if (gang.request.levels.length === 0) return 1;
  const pods = new Map(gang.groups.map((group) => [group, []]));
  // Of its set replica's other pods, which may be thousands, a sample has to do.
  const mostPeers = 64 + expectedPods(gang);
  return scoreOf(
    unitOf(gang, { tier: Tier.extra, pods, mostPeers }, cache),
    new Map(),
    cache.cluster,
  );
}
