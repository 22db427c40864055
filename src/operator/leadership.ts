import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import type { KubeApi } from "../kube/api.ts";
import type { ControllerContext } from "../kube/context.ts";
import { type Election, electLeader } from "../kube/lease.ts";
import { deferred } from "../kube/promises.ts";
import type { LeaderElectionConfig } from "./config/config.ts";
import { ExitCode, OperatorError } from "./exit.ts";
import { describeOperator, identityPrefix } from "./other-operators/detect.ts";
import type { OtherOperators } from "./other-operators/watch.ts";

export interface LeadershipOptions extends ControllerContext {
  readonly others: OtherOperators;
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

/** Reconciles whenever this process may: while it holds the Lease and no other operator is running. */
export function lead(options: LeadershipOptions): Leadership {
  const { api, log, others } = options;
  const { promise: stopped, resolve: stop } = deferred<"stopped">();

  async function term(): Promise<"stopped" | "yielded" | "lost"> {
    const election = campaign(options);
    const end = Promise.race([
      stopped,
      others.until("running").then(() => "yielded" as const),
      election.lost.then(() => "lost" as const),
    ]);
    try {
      if ((await Promise.race([end, election.elected])) !== undefined) return await end;
      const work = options.begin(api.fenced(() => election.leading() && !others.running()));
      await end;
      await work.stop();
      return await end;
    } finally {
      // Also for another operator: it may be waiting for this very Lease.
      await election.stop();
    }
  }

  async function run(): Promise<void> {
    for (;;) {
      const other = others.running();
      if (other) log.warn(`Not reconciling. ${describeOperator(other)}`);
      if ((await Promise.race([stopped, others.until("gone")])) === "stopped") return;
      const outcome = await term();
      if (outcome === "stopped") return;
      if (outcome === "lost") throw new OperatorError(ExitCode.running, "Lost the leader's Lease");
    }
  }

  return { done: run(), stop: () => stop("stopped") };
}

const noElection: Election = {
  elected: Promise.resolve(),
  lost: new Promise(() => {}),
  leading: () => true,
  stop: async () => {},
};

function campaign({ api, clock, log, election, namespace }: LeadershipOptions): Election {
  if (election === undefined) return noElection;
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
