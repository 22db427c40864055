import { naturally } from "../collections.ts";
import type { Observation } from "./observe.ts";
import type { Standing } from "./pod-state.ts";

export interface Tally {
  wanted: number;
  readonly pods: Map<Standing, number>;
}

export interface SetSummary {
  readonly name: string;
  readonly ready: boolean;
  /** Of its `Ready` condition. */
  readonly message: string | undefined;
  /** The first thing found that will not mend by itself. */
  obstacle: string | undefined;
  readonly all: Tally;
  readonly roles: ReadonlyMap<string, Tally>;
}

const emptyTally = (): Tally => ({ wanted: 0, pods: new Map() });

export function countOf({ pods }: Tally, ...standings: readonly Standing[]): number {
  return standings.reduce((sum, standing) => sum + (pods.get(standing) ?? 0), 0);
}

export function summarize({ sets, cliques, gangs, pods }: Observation): SetSummary[] {
  const summaries = new Map<string, SetSummary>();
  for (const { set: name, roles, ...rest } of sets) {
    const tallies = new Map(roles.map((role) => [role, emptyTally()]));
    summaries.set(name, { ...rest, name, all: emptyTally(), roles: tallies });
  }
  const talliesOf = new Map<string, Tally[]>();
  for (const { set, name, role, replicas } of cliques) {
    const summary = summaries.get(set);
    const tallies = [summary?.all, summary?.roles.get(role)].filter((tally) => tally !== undefined);
    for (const tally of tallies) tally.wanted += replicas;
    talliesOf.set(`${set} ${name}`, tallies);
  }
  for (const { set, clique, standing } of pods) {
    for (const tally of talliesOf.get(`${set} ${clique}`) ?? []) {
      tally.pods.set(standing, countOf(tally, standing) + 1);
    }
  }
  for (const { set, obstacle } of [...cliques, ...gangs, ...pods]) {
    const summary = summaries.get(set);
    if (summary) summary.obstacle ??= obstacle;
  }
  return [...summaries.values()].sort((a, b) => naturally(a.name, b.name));
}
