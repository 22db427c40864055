import type { Cancel } from "../kube/clock.ts";
import type { ControllerContext } from "../kube/context.ts";
import { deferred } from "../kube/promises.ts";
import type { Need } from "./flags.ts";
import { type CliqueState, type Follow, watchEach } from "./follow.ts";

export interface WaitOptions extends ControllerContext {
  readonly namespace: string;
  /** The waiting pod's own PodClique. Without it, every absent clique is waited for. */
  readonly clique: string | undefined;
  readonly needs: readonly Need[];
  readonly follow?: Follow;
}

export interface Wait {
  /** Resolves once all needs are met at the same time. Failed requests are retried for ever. */
  readonly done: Promise<void>;
  cancel(): void;
}

export function waitForCliques(options: WaitOptions): Wait {
  const { api, clock, log, namespace, needs, follow = watchEach({ api, clock, log }) } = options;
  const unmet = new Set(needs);
  const absent = new Set<Need>();
  const lastSaid = new Map<Need, string>();
  let own: CliqueState | undefined;
  let ownWatch: Cancel | undefined;
  const { promise: done, resolve: finish } = deferred();

  function record(need: Need, met: boolean, message: string): void {
    if (lastSaid.get(need) !== message) log.info(message);
    lastSaid.set(need, message);
    if (met) unmet.delete(need);
    else unmet.add(need);
  }

  function finishIfMet(): void {
    if (unmet.size > 0) return;
    cancel();
    finish();
  }

  /** The operator drops a clique from `startsAfter` when its group is scaled in. Others come back. */
  function recordAbsent(need: Need): void {
    if (own && !own.startsAfter.includes(need.clique)) {
      record(need, true, `${need.clique} was scaled away: not waiting for it`);
    } else record(need, false, `Waiting for ${need.clique}: it does not exist`);
  }

  function observeOwn(state: CliqueState | undefined): void {
    own = state;
    for (const need of absent) recordAbsent(need);
    finishIfMet();
  }

  function observe(need: Need, state: CliqueState | undefined): void {
    // Nobody keeps the status of a clique that only a finalizer holds.
    if (state === undefined || state.terminating) {
      absent.add(need);
      // Only now, as the pod's own clique changes with each of its peers.
      if (options.clique) ownWatch ??= follow({ namespace, name: options.clique }, observeOwn);
      recordAbsent(need);
    } else {
      absent.delete(need);
      const wanted = Math.min(need.count, state.replicas);
      const met = state.ready >= wanted;
      const summary = met ? `${need.clique} is up` : `Waiting for ${need.clique}`;
      record(need, met, `${summary}: ${state.ready} Ready, ${wanted} needed`);
    }
    finishIfMet();
  }

  const watches = needs.map((need) =>
    follow({ namespace, name: need.clique }, (state) => observe(need, state)),
  );

  function cancel(): void {
    for (const stop of [...watches, ownWatch]) stop?.();
  }

  finishIfMet();
  return { done, cancel };
}
