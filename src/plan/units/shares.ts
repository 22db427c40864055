import { locateGang } from "../snapshot/address.ts";
import type { PodView } from "../snapshot/views.ts";
import { type Headcount, total } from "./census.ts";
import { isCondemned, podsOf, type Survey } from "./survey.ts";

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
  /** How many of the clique's next pods join the coherent step. */
  readonly stepRoom: number;
}

function gangOf({ site }: Survey, label: string): string {
  if (label === site.homeGang) return label;
  const address = locateGang(site.replica.blueprint.layout, label);
  const hosts = address?.replica === site.replica.index && address.group === undefined;
  return hosts ? label : site.homeGang;
}

/** `replaceable` counts the pods that the update under way is yet to replace. */
export function sharesOf(clique: Survey, target: number, replaceable: number): Shares {
  const { site, cohorts, count } = clique;
  const { step } = site.replica;
  const countIn = (gang: string): Headcount =>
    total(cohorts.filter((cohort) => gangOf(clique, cohort.gang) === gang));

  const shares: Share[] = [];
  const guestGangs = new Set(cohorts.map((cohort) => gangOf(clique, cohort.gang)));
  guestGangs.delete(site.homeGang);

  let stepRoom = 0;
  const quota = step?.quotas.get(site.name);
  if (step && quota !== undefined) {
    guestGangs.delete(step.gang);
    const inStep = countIn(step.gang);
    const reachable = inStep.pods + Math.max(0, target - count.pods) + replaceable;
    const expected = Math.max(inStep.pods, Math.min(site.member ? target : quota, reachable));
    const minimum = Math.min(quota, expected);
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
      gang: site.homeGang,
      clique,
      minimum,
      expected,
      count: countIn(site.homeGang),
    });
  }
  return { shares, stepRoom };
}

export function podsIn({ gang, clique }: Share): PodView[] {
  return podsOf(clique).filter(
    (it) => gangOf(clique, it.gang) === gang && !isCondemned(clique, it),
  );
}
