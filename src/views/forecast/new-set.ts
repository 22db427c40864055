import type { Gauged } from "../../cli/plan/gauge.ts";
import { renderForecast } from "../../cli/plan/render.ts";
import type { Line } from "../../cli/text.ts";
import { distinct } from "../collections.ts";
import { type Forecast, foresee, type Proposal } from "./forecast.ts";

/** Enough for every name that a summary shows. */
const sampledReplicas = 5;
/** The most that a summary rehearses: the sample, and one of a replica fewer. */
export const summaryReplicas = 2 * sampledReplicas - 1;

function sampleOf(proposal: Proposal, replicas: number): Proposal {
  const { set } = proposal;
  return { ...proposal, set: { ...set, spec: { ...set.spec, replicas } } };
}

/** A new set's summary. Its replicas are alike, so each past the first few adds what the last did. */
export function renderNewSet(proposal: Proposal, now: number): Line[] {
  const { replicas = 0 } = proposal.set.spec;
  if (replicas <= summaryReplicas) return renderForecast(foresee(proposal, now).forecast);
  const more = replicas - sampledReplicas;
  const { forecast } = foresee(sampleOf(proposal, sampledReplicas), now);
  const { forecast: fewer } = foresee(sampleOf(proposal, sampledReplicas - 1), now);

  const whole = (countIn: (it: Forecast) => number): number =>
    countIn(forecast) + more * (countIn(forecast) - countIn(fewer));
  const cliques = Object.entries(forecast.capacity.cliques).map(
    ([name, gauged]): [string, Gauged] => [
      name,
      { ...gauged, after: whole((it) => it.capacity.cliques[name]?.after ?? 0) },
    ],
  );
  const kinds = distinct(forecast.objects.map(({ kind }) => kind));
  return renderForecast(
    {
      ...forecast,
      added: { pods: whole((it) => it.added.pods), gpus: whole((it) => it.added.gpus) },
      capacity: { ...forecast.capacity, cliques: Object.fromEntries(cliques) },
    },
    new Map(
      kinds.map((kind) => [
        kind,
        whole((it) => it.objects.filter((each) => each.kind === kind).length),
      ]),
    ),
  );
}
