import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { KubeApi } from "../kube/api.ts";
import type { Clock } from "../kube/clock.ts";
import { type Election, electLeader } from "../kube/lease.ts";
import type { Logger } from "../kube/log.ts";
import type { LeaderElectionConfig } from "./config/config.ts";
import { ExitCode, OperatorError } from "./exit.ts";
import type { Lookout } from "./lookout.ts";
import { describeRival, identityPrefix } from "./rival.ts";

export interface LeadershipOptions {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly log: Logger;
  readonly lookout: Lookout;
  /** Without it, this process is the only replica. */
  readonly election: LeaderElectionConfig | undefined;
  /** The operator's own. */
  readonly namespace: string;
  /** Begins to reconcile, through a client that refuses writes once the term is over. */
  begin(api: KubeApi): { stop(): Promise<void> };
}

export interface Leadership {
  /** Resolves after `stop`, and rejects when the Lease is lost. */
  readonly done: Promise<void>;
  /** Lets the writes in flight finish, then frees the Lease. */
  stop(): void;
}

/** Reconciles whenever this process may: while it holds the Lease and no rival is running. */
export function lead(options: LeadershipOptions): Leadership {
  const { api, log, lookout } = options;
  let stop = (): void => {};
  const stopped = new Promise<"stopped">((resolve) => {
    stop = () => resolve("stopped");
  });

  async function term(): Promise<"stopped" | "rival" | "lost"> {
    const election = campaign(options);
    const end = Promise.race([
      stopped,
      lookout.until("rival").then(() => "rival" as const),
      election.lost.then(() => "lost" as const),
    ]);
    try {
      if ((await Promise.race([end, election.elected])) !== undefined) return await end;
      const work = options.begin(api.fenced(() => election.leading() && !lookout.rival()));
      await end;
      await work.stop();
      return await end;
    } finally {
      // Also for a rival: it may be waiting for this very Lease.
      await election.stop();
    }
  }

  async function run(): Promise<void> {
    for (;;) {
      const rival = lookout.rival();
      if (rival) log.warn(`Not reconciling. ${describeRival(rival)}`);
      if ((await Promise.race([stopped, lookout.until("clear")])) === "stopped") return;
      const outcome = await term();
      if (outcome === "stopped") return;
      if (outcome === "lost") throw new OperatorError(ExitCode.running, "Lost the leader's Lease");
    }
  }

  return { done: run(), stop };
}

const unopposed: Election = {
  elected: Promise.resolve(),
  lost: new Promise(() => {}),
  leading: () => true,
  stop: async () => {},
};

function campaign({ api, clock, log, election, namespace }: LeadershipOptions): Election {
  if (election === undefined) return unopposed;
  const identity = `${identityPrefix}${hostname()}_${randomUUID()}`;
  return electLeader({
    ...election,
    namespace: election.namespace ?? namespace,
    api,
    clock,
    log,
    identity,
    onLeader(leader) {
      if (leader !== identity) log.info({ leader }, "Standing by");
    },
  });
}
