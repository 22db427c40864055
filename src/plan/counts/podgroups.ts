import { locateGang } from "../snapshot/address.ts";
import type { PodView } from "../snapshot/views.ts";
import { isCondemned, podsOf, type Survey } from "./clique.ts";
import { type Headcount, total } from "./pods.ts";

/**
 * The part of a clique that is in one gang. A pod's label says which gang that is: nearly always
 * the clique's home gang, but coherent steps and gangs taken over from Grove hold guests. Each gang
 * asks only for its own part of the clique's minimum, so that all of them can be satisfied.
 */
export interface Share {
  readonly gang: string;
  readonly clique: Survey;
  readonly minimum: number;
  /** How many pods it should come to hold. */
  readonly expected: number;
  readonly count: Headcount;
}

export interface Shares {
  readonly shares: readonly Share[];
  /** How many of the clique's next pods join the coherent step, and where the others go. */
  readonly stepRoom: number;
  readonly gang: string;
}

function gangOf({ site }: Survey, label: string): string {
  if (label === site.homeGang) return label;
  const address = locateGang(site.replica.blueprint.layout, label);
  const hosts = address?.replica === site.replica.index && address.group === undefined;
  return hosts ? label : site.homeGang;
}

/** The gang that holds a group replica as its guest. Replacements join it, to be packed with their peers. */
export function hostGangOf(members: readonly Survey[]): string | undefined {
  for (const member of members) {
    const guests = member.cohorts.find((it) => gangOf(member, it.gang) !== member.site.homeGang);
    if (guests) return guests.gang;
  }
  return undefined;
}

/** `replaceable` counts the pods that the update under way is yet to replace. */
export function sharesOf(
  clique: Survey,
  target: number,
  replaceable: number,
  host?: string,
): Shares {
  const { site, cohorts, count } = clique;
  const { step } = site.replica;
  const countIn = (gang: string): Headcount =>
    total(cohorts.filter((cohort) => gangOf(clique, cohort.gang) === gang));

  const quota = step?.quotas.get(site.name);
  const home = (quota === undefined && host) || site.homeGang;
  const shares: Share[] = [];
  const guestGangs = new Set(cohorts.map((cohort) => gangOf(clique, cohort.gang)));
  guestGangs.delete(home);

  let stepRoom = 0;
  if (step && quota !== undefined) {
    guestGangs.delete(step.gang);
    const inStep = countIn(step.gang);
    const coming = Math.max(0, target - count.pods) + (step.placed ? 0 : replaceable);
    const reachable = inStep.pods + coming;
    const expected = Math.max(inStep.pods, Math.min(site.member ? target : quota, reachable));
    const minimum = Math.min(site.member ? Math.max(1, clique.minimum) : quota, expected);
    if (expected > 0) shares.push({ gang: step.gang, clique, minimum, expected, count: inStep });
    stepRoom = expected - inStep.pods;
  }
  for (const gang of guestGangs) {
    const guests = countIn(gang);
    const minimum = Math.max(1, Math.min(clique.minimum, guests.pods));
    shares.push({ gang, clique, minimum, expected: guests.pods, count: guests });
  }

  const away = shares.reduce((sum, share) => sum + share.expected, 0);
  const expected = Math.max(0, target - away);
  if (expected > 0) {
    const minimum = Math.max(1, clique.minimum - away);
    shares.unshift({
      gang: home,
      clique,
      minimum,
      expected,
      count: countIn(home),
    });
  }
  return { shares, stepRoom, gang: home };
}

export function podsIn({ gang, clique }: Share): PodView[] {
  return podsOf(clique).filter(
    (it) => gangOf(clique, it.gang) === gang && !isCondemned(clique, it),
  );
}
