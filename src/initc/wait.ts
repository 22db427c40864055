import type { Cancel } from "../kube/clock.ts";
import type { ControllerContext } from "../kube/context.ts";
import { deferred } from "../kube/promises.ts";
import type { Need } from "./flags.ts";
import { type CliqueState, type Follow, watchEach } from "./follow.ts";

export interface WaitOptions extends ControllerContext {
  readonly namespace: string;
  /** The waiting pod's own PodClique. Without it, only the flags count. */
  readonly clique: string | undefined;
  readonly needs: readonly Need[];
  readonly follow?: Follow;
}

export interface Wait {
  /** Resolves once all needs are met at the same time. Failed requests are retried for ever. */
  readonly done: Promise<void>;
  cancel(): void;
}

/** A short wait need not hear of its own clique, which changes with each of its pods. */
const followsOwnAfter = 10_000;

interface Awaited {
  met: boolean;
  lastSaid?: string;
  stop?: Cancel;
}

/** The pod's flags say what to wait for, until its own PodClique's `startsAfter` says otherwise. */
export function waitForCliques(options: WaitOptions): Wait {
  const { api, clock, log, namespace, needs, follow = watchEach({ api, clock, log }) } = options;
  const awaited = new Map<string, Awaited>();
  let ownWatch: Cancel | undefined;
  const { promise: done, resolve: finish } = deferred();

  function finishIfMet(): void {
    if ([...awaited.values()].some(({ met }) => !met)) return;
    cancel();
    finish();
  }

  function waitFor(clique: string): void {
    const entry: Awaited = { met: false };
    const counts = needs.filter((need) => need.clique === clique).map((need) => need.count);
    const record = (met: boolean, message: string): void => {
      if (entry.lastSaid !== message) log.info(message);
      Object.assign(entry, { met, lastSaid: message });
      finishIfMet();
    };
    awaited.set(clique, entry);
    entry.stop = follow({ namespace, name: clique }, (state) => {
      // Nobody keeps the status of a clique that only a finalizer holds.
      if (state === undefined || state.terminating) {
        followOwn();
        record(false, `Waiting for ${clique}: it does not exist`);
        return;
      }
      const count = counts.length > 0 ? Math.max(...counts) : state.minAvailable;
      const wanted = Math.min(count, state.minAvailable, state.replicas);
      const met = state.ready >= wanted;
      const summary = met ? `${clique} is up` : `Waiting for ${clique}`;
      record(met, `${summary}: ${state.ready} Ready, ${wanted} needed`);
    });
  }

  function followOwn(): void {
    if (options.clique) ownWatch ??= follow({ namespace, name: options.clique }, observeOwn);
  }

  /** The list changes with the base gang, as when a group is scaled in, and with the template. */
  function observeOwn(own: CliqueState | undefined): void {
    if (!own) return;
    for (const [clique, { stop }] of awaited) {
      if (own.startsAfter.includes(clique)) continue;
      log.info(`${own.name} no longer starts after ${clique}: not waiting for it`);
      stop?.();
      awaited.delete(clique);
    }
    for (const clique of own.startsAfter) if (!awaited.has(clique)) waitFor(clique);
    finishIfMet();
  }

  const timer = clock.after(followsOwnAfter, followOwn);
  for (const clique of new Set(needs.map((need) => need.clique))) waitFor(clique);

  function cancel(): void {
    for (const { stop } of awaited.values()) stop?.();
    ownWatch?.();
    timer();
  }

  finishIfMet();
  return { done, cancel };
}
