/** How the end of a rehearsal differs from its start. */
import type { Pod } from "../../api/kubernetes/index.ts";
import { podHostname } from "../../api/names.ts";
import { sumOf } from "../collections.ts";
import { gpusOf } from "../gpus.ts";
import type { Staged } from "./memory-cluster.ts";

export interface Amount {
  readonly pods: number;
  readonly gpus: number;
}

export interface PodMoves {
  readonly restarted: Amount;
  readonly added: Amount;
  readonly removed: Amount;
}

export interface ObjectChange {
  readonly verb: "create" | "update" | "delete";
  readonly kind: string;
  readonly name: string;
  readonly reason: string;
}

export function gpusOfPod({ object }: Staged): number {
  return gpusOf((object as Pod).spec);
}

/** A pod restarts if another ends up with its hostname. */
export function podMoves(initial: readonly Staged[], final: readonly Staged[]): PodMoves {
  const byHostname = (all: readonly Staged[]): Map<string, Staged> =>
    new Map(
      all.flatMap((it) =>
        it.view.type === "pod" ? [[podHostname(it.view.clique, it.view.index), it]] : [],
      ),
    );
  const [before, after] = [byHostname(initial), byHostname(final)];
  const amountOf = (
    from: Map<string, Staged>,
    test: (host: string, uid: string) => boolean,
  ): Amount => {
    const chosen = [...from].filter(([host, { view }]) => test(host, view.uid));
    return { pods: chosen.length, gpus: sumOf(chosen, ([, pod]) => gpusOfPod(pod)) };
  };
  return {
    restarted: amountOf(
      before,
      (host, uid) => after.has(host) && after.get(host)?.view.uid !== uid,
    ),
    added: amountOf(after, (host) => !before.has(host)),
    removed: amountOf(before, (host) => !after.has(host)),
  };
}

export function objectChanges(
  initial: readonly Staged[],
  final: readonly Staged[],
  reasons: ReadonlyMap<string, string>,
): ObjectChange[] {
  const uidsOf = (all: readonly Staged[]): Set<string> => new Set(all.map(({ view }) => view.uid));
  const [were, are] = [uidsOf(initial), uidsOf(final)];
  return [...final, ...initial.filter(({ view }) => !are.has(view.uid))].flatMap(({ view }) => {
    const reason = reasons.get(view.uid);
    if (view.type === "pod" || reason === undefined) return [];
    const verb = !were.has(view.uid) ? "create" : are.has(view.uid) ? "update" : "delete";
    return [{ verb, kind: view.resource.kind, name: view.name, reason } as const];
  });
}
