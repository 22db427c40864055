import { distinct } from "../../plan/data/collections.ts";
import { type Capacity, type Forecast, forecastApply, type Proposal } from "./forecast.ts";

/** Enough for every name that a summary shows. */
const sampledReplicas = 5;
/** The most that a summary simulates: the sample, and one of a replica fewer. */
export const summaryReplicas = 2 * sampledReplicas - 1;

export interface Summary extends Forecast {
  /** How many objects of each kind there would be, if `objects` has only the first. */
  readonly totals?: ReadonlyMap<string, number>;
}

/** A new set's replicas are alike, so each past the first few adds what the last did. */
export function summarizeNewSet(proposal: Proposal, now: number): Summary {
  const { set } = proposal;
  const { replicas: wanted = 0 } = set.spec;
  if (wanted <= summaryReplicas) return forecastApply(proposal, now).forecast;
  const at = (replicas: number): Forecast =>
    forecastApply({ ...proposal, set: { ...set, spec: { ...set.spec, replicas } } }, now).forecast;
  const [sample, fewer] = [at(sampledReplicas), at(sampledReplicas - 1)];
  const whole = (countIn: (it: Forecast) => number): number =>
    countIn(sample) + (wanted - sampledReplicas) * (countIn(sample) - countIn(fewer));

  const cliques = Object.entries(sample.capacity.cliques).map(([name, own]): [string, Capacity] => [
    name,
    { ...own, after: whole((it) => it.capacity.cliques[name]?.after ?? 0) },
  ]);
  const totalOf = (kind: string): number =>
    whole(({ objects }) => objects.filter((it) => it.kind === kind).length);
  const kinds = distinct(sample.objects.map(({ kind }) => kind));
  return {
    ...sample,
    added: { pods: whole((it) => it.added.pods), gpus: whole((it) => it.added.gpus) },
    capacity: { ...sample.capacity, cliques: Object.fromEntries(cliques) },
    totals: new Map(kinds.map((kind) => [kind, totalOf(kind)])),
  };
}
