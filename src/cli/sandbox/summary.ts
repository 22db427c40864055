import { groupBy, naturally } from "../../views/collections.ts";
import { replacedAmong } from "../../views/status/replaced.ts";
import type { Observation, PodView } from "./observe.ts";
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
  /** What became of a pod that failed, and has been replaced. */
  earlierFailure?: string | undefined;
  readonly all: Tally;
  readonly roles: ReadonlyMap<string, Tally>;
}

const emptyTally = (): Tally => ({ wanted: 0, pods: new Map() });

export function countOf({ pods }: Tally, ...standings: readonly Standing[]): number {
  return standings.reduce((sum, standing) => sum + (pods.get(standing) ?? 0), 0);
}

export function summarize(observation: Observation): SetSummary[] {
  const { sets, cliques, gangs } = observation;
  const pods = withEarlierFailures(observation);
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
  for (const view of [...cliques, ...gangs, ...pods]) {
    const summary = summaries.get(view.set);
    const past = "standing" in view && view.standing === "failed earlier";
    if (summary) summary[past ? "earlierFailure" : "obstacle"] ??= view.obstacle;
  }
  return [...summaries.values()].sort((a, b) => naturally(a.name, b.name));
}

function withEarlierFailures({ cliques, pods }: Observation): readonly PodView[] {
  if (!pods.some(({ standing }) => standing === "stopped")) return pods;
  const wanted = new Map(cliques.map(({ set, name, replicas }) => [`${set} ${name}`, replicas]));
  return [...groupBy(pods, ({ set, clique }) => `${set} ${clique}`)].flatMap(([key, own]) => {
    const stopped = own.filter(({ standing }) => standing === "stopped");
    const live = own.filter(({ standing }) => standing !== "stopped" && standing !== "leaving");
    const replaced = replacedAmong(stopped, live, wanted.get(key) ?? 0, (pod) => pod.hostname);
    return own.map(
      (pod): PodView => (replaced.has(pod) ? { ...pod, standing: "failed earlier" } : pod),
    );
  });
}
