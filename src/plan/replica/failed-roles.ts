/** Rule 2 of updates, for a role that the template no longer has: when it has nothing to lose. */
import { expendableFrom } from "../rollout/expendable.ts";
import type { LiveComponent } from "../rollout/plan-component.ts";
import type { CliqueNode, ReplicaNode } from "../snapshot/tree.ts";

/** From when it can't have its minimum without pods that have nothing to lose. */
export function roleFailsAt(live: LiveComponent, node: ReplicaNode, editedAt: number): number {
  if (live.ready) return Infinity;
  const ofClique = (it: CliqueNode): number => cliqueFailsAt(it, editedAt);
  const clique = node.cliques.get(live.role);
  if (!live.grouped) return clique ? ofClique(clique) : Infinity;
  const units = node.groups.get(live.role)?.replicas.values() ?? [];
  const times = units.map(({ cliques }) => Math.min(...[...cliques.values()].map(ofClique)));
  return firstBeyondSpare(times, live.desired, live.minimum);
}

function cliqueFailsAt({ clique, live }: CliqueNode, editedAt: number): number {
  if (!clique) return Infinity;
  const { replicas, minAvailable = replicas } = clique.spec;
  const pods = live.values().flat();
  const times = pods.map((pod) => (pod.ready ? Infinity : expendableFrom(pod, editedAt)));
  return firstBeyondSpare(times, replicas, Math.min(replicas, minAvailable));
}

function firstBeyondSpare(times: readonly number[], desired: number, minimum: number): number {
  const spare = Math.max(desired, times.length) - minimum;
  return times.toSorted((a, b) => a - b)[spare] ?? Infinity;
}
