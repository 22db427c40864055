import type { Patch } from "../actions/actions.ts";
import { sumOf } from "../data/collections.ts";
import { locateGang } from "../snapshot/shape.ts";
import type { PodView } from "../snapshot/views.ts";
import { isOwnedBy } from "../snapshot/views.ts";
import { type CliqueContext, isScaled } from "../spec/context.ts";
import { type CliqueSummary, isCondemned, podsOf } from "./clique.ts";
import { type PodTest, podsWhere } from "./find-pods.ts";
import { type PodCounts, sumCounts } from "./pods.ts";
import { inferOrigin } from "./unlabelled-pods.ts";

/**
 * The part of a clique that is in one gang. A pod's label says which gang that is: nearly always
 * the clique's home gang, but it may be a coherent step, or a gang that was taken over. Each gang
 * asks only for its own part of the clique's minimum, so that all of them can be satisfied.
 */
export interface PodGroup {
  readonly gang: string;
  readonly clique: CliqueSummary;
  readonly minimum: number;
  /** How many pods it should come to hold. */
  readonly expected: number;
  readonly count: PodCounts;
  /** If its group replica may move: the write that restarts it. */
  readonly move?: () => Patch | undefined;
}

export interface PodGroups {
  readonly podGroups: readonly PodGroup[];
  /** How many of the clique's next pods join the coherent step, and where the others go. */
  readonly stepRoom: number;
  readonly gang: string;
}

/** The gang that counts a pod with this label. It is another once its group replica has moved. */
export function gangOf({ context }: CliqueSummary, label: string): string {
  if (label === context.homeGang || label === context.replica.baseGang) return context.homeGang;
  const address = locateGang(context.replica.resolved.shape, label);
  const hosts = address?.replica === context.replica.index && address.group === undefined;
  return hosts ? label : context.homeGang;
}

/** The gang that a group replica is in, if not its own. Replacements join it, to be packed with their peers. */
export function hostGangOf(members: readonly CliqueSummary[]): string | undefined {
  for (const member of members) {
    const away = member.buckets.find((it) => gangOf(member, it.gang) !== member.context.homeGang);
    if (away) return away.gang;
  }
  return undefined;
}

/** A new role without room must not take the base gang below its minimum. */
function addedGangOf(context: CliqueContext): string | undefined {
  const { joining, addedGang } = context.replica;
  return joining && !isScaled(context) ? addedGang?.name : undefined;
}

/** `replaceable` counts the pods that the update under way is yet to replace. */
export function podGroupsOf(
  clique: CliqueSummary,
  target: number,
  replaceable: number,
  host?: string,
): PodGroups {
  const { context, buckets, count } = clique;
  const { step } = context.replica;
  const countIn = (gang: string): PodCounts =>
    sumCounts(buckets.filter((bucket) => gangOf(clique, bucket.gang) === gang));

  const quota = step?.quotas.get(context.name);
  const home = (quota === undefined && (host ?? addedGangOf(context))) || context.homeGang;
  const podGroups: PodGroup[] = [];
  const otherGangs = new Set(buckets.map((bucket) => gangOf(clique, bucket.gang)));
  otherGangs.delete(home);

  let stepRoom = 0;
  if (step && quota !== undefined) {
    otherGangs.delete(step.gang);
    const inStep = countIn(step.gang);
    const coming = Math.max(0, target - count.pods) + (step.placed ? 0 : replaceable);
    const reachable = inStep.pods + coming;
    const expected = Math.max(inStep.pods, Math.min(context.member ? target : quota, reachable));
    const minimum = Math.min(context.member ? Math.max(1, clique.minimum) : quota, expected);
    if (expected > 0) podGroups.push({ gang: step.gang, clique, minimum, expected, count: inStep });
    stepRoom = expected - inStep.pods;
  }
  for (const gang of otherGangs) {
    const inGang = countIn(gang);
    const minimum = Math.max(1, Math.min(clique.minimum, inGang.pods));
    podGroups.push({ gang, clique, minimum, expected: inGang.pods, count: inGang });
  }

  const away = sumOf(podGroups, (podGroup) => podGroup.expected);
  const expected = Math.max(0, target - away);
  if (expected > 0) {
    const minimum = Math.max(1, clique.minimum - away);
    podGroups.unshift({ gang: home, clique, minimum, expected, count: countIn(home) });
  }
  return { podGroups, stepRoom, gang: home };
}

export function podsIn({ gang, clique }: PodGroup): PodView[] {
  return podsOf(clique).filter(
    (it) => gangOf(clique, it.gang) === gang && !isCondemned(clique, it),
  );
}

/** Those of `podsIn` that pass, at no cost for the others. */
export function findPodsIn({ gang, clique }: PodGroup, test: PodTest): Iterable<PodView> {
  const { value } = clique.context.incarnation;
  return podsWhere(
    clique,
    (it) => test(it) && it.incarnation >= value && gangOf(clique, it.gang) === gang,
  );
}

export function gatedPodsIn(podGroup: PodGroup): Iterable<PodView> {
  return findPodsIn(podGroup, ({ gated }) => gated > 0);
}

export function hasPod({ gang, clique }: PodGroup, uid: string, index: number): boolean {
  const pod = clique.node.live.get(index)?.find((it) => it.uid === uid);
  if (!pod || !isOwnedBy(pod, clique.view)) return false;
  const { incarnation } = inferOrigin(pod, clique.view) ?? pod;
  return incarnation >= clique.context.incarnation.value && gangOf(clique, pod.gang) === gang;
}
