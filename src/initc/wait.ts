import type { Cancel } from "../kube/clock.ts";
import type { Need } from "./flags.ts";
import { type Access, type CliqueState, type Follow, watchEach } from "./follow.ts";

export interface WaitOptions extends Access {
  readonly namespace: string;
  readonly needs: readonly Need[];
  readonly follow?: Follow;
}

export interface Wait {
  /** Resolves once all needs are met at the same time. Failed requests are retried for ever. */
  readonly done: Promise<void>;
  cancel(): void;
}

/**
 * A pod is created after the cliques that it waits for, so one that is absent has been removed.
 * The operator puts a deleted clique back well within this time; one that stays away was scaled in.
 */
export const absenceMilliseconds = 10_000;

export function waitForCliques(options: WaitOptions): Wait {
  const { api, clock, log, namespace, needs, follow = watchEach({ api, clock, log }) } = options;
  const unmet = new Set(needs);
  const absences = new Map<Need, Cancel>();
  const lastSaid = new Map<Need, string>();
  let finish = (): void => {};
  const done = new Promise<void>((resolve) => {
    finish = resolve;
  });

  function settle(need: Need, met: boolean, message: string): void {
    if (lastSaid.get(need) !== message) log.info(message);
    lastSaid.set(need, message);
    if (met) unmet.delete(need);
    else unmet.add(need);
    if (unmet.size > 0) return;
    cancel();
    finish();
  }

  function observe(need: Need, state: CliqueState | undefined): void {
    if (state === undefined) {
      if (absences.has(need)) return;
      const giveUp = (): void => settle(need, true, `${need.clique} is gone: not waiting for it`);
      absences.set(need, clock.after(absenceMilliseconds, giveUp));
      settle(need, false, `Waiting for ${need.clique}: it does not exist`);
      return;
    }
    absences.get(need)?.();
    absences.delete(need);
    const wanted = Math.min(need.count, state.replicas);
    const met = state.ready >= wanted;
    const standing = met ? `${need.clique} is up` : `Waiting for ${need.clique}`;
    settle(need, met, `${standing}: ${state.ready} Ready, ${wanted} needed`);
  }

  const watches = needs.map((need) =>
    follow({ namespace, name: need.clique }, (state) => observe(need, state)),
  );

  function cancel(): void {
    for (const stop of [...watches, ...absences.values()]) stop();
  }

  if (needs.length === 0) finish();
  return { done, cancel };
}
