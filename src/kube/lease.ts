import { type Lease, leases } from "../api/kubernetes/index.ts";
import type { Cancel } from "./clock.ts";
import type { ControllerContext } from "./context.ts";
import { hasStatus, isConflict, isNotFound, messageOf } from "./errors.ts";
import { Informer } from "./informer.ts";
import { silentLogger } from "./log.ts";
import { deferred, within } from "./promises.ts";

export interface ElectionOptions extends ControllerContext {
  readonly namespace: string;
  readonly name: string;
  /** Unique to this process. */
  readonly identity: string;
  readonly leaseMilliseconds?: number;
  readonly renewDeadlineMilliseconds?: number;
  readonly retryMilliseconds?: number;
  /** Told of each new holder, this process included. */
  onLeader?(identity: string): void;
}

/** At most one term of office. */
export interface Election {
  readonly elected: Promise<void>;
  /** Resolves when the term ends other than by `stop`. */
  readonly lost: Promise<void>;
  /** The fence for writes. It reads the clock, so it is right even just after a pause. */
  leading(): boolean;
  /** Ends the term and frees the Lease. Finish all writes first. */
  stop(): Promise<void>;
}

export function electLeader(options: ElectionOptions): Election {
  const { clock, log, namespace, name, identity } = options;
  const { leaseMilliseconds = 15_000, retryMilliseconds = 2_000 } = options;
  const { renewDeadlineMilliseconds: renewDeadline = 10_000 } = options;
  const [elected, lost] = [deferred(), deferred()];
  let phase: "candidate" | "leader" | "over" = "candidate";
  let leadsUntil = 0;
  let seen: Lease | undefined;
  let seenExpired = false;
  let attempt: Promise<void> = Promise.resolve();
  const timers: { retry?: Cancel; expiry?: Cancel; deadline?: Cancel } = {};
  // A renewal that waited out a 429 must not go out after the term.
  const api = options.api.fenced(() => phase === "candidate" || leading());
  // Only a hint to try sooner. Without the right to watch, the next retry finds the Lease free.
  const holders: Informer<Lease, string> = new Informer({
    api,
    clock,
    log: silentLogger,
    resource: leases,
    namespace,
    fieldSelector: `metadata.name=${name}`,
    project: holderOf,
    onChange: (_, holder) => holder === "" && void campaignNow(),
    onError: (error) => hasStatus(error, 403) && holders.stop(),
  });

  function leading(): boolean {
    if (phase === "leader" && clock.now() >= leadsUntil) lose("it was not renewed in time");
    return phase === "leader";
  }

  function end(): void {
    phase = "over";
    holders.stop();
    for (const cancel of Object.values(timers)) cancel();
  }

  function lose(why: string): void {
    end();
    log.warn({ lease: name }, `lost the leader's Lease: ${why}`);
    lost.resolve();
  }

  /** Others' clocks may be wrong, so a Lease expires by ours, from when we saw it change. */
  function observe(lease: Lease): void {
    if (phase === "over" || lease.metadata.resourceVersion === seen?.metadata.resourceVersion)
      return;
    const holder = holderOf(lease);
    if (holder !== "" && holder !== holderOf(seen)) options.onLeader?.(holder);
    seen = lease;
    seenExpired = false;
    timers.expiry?.();
    timers.expiry = clock.after((lease.spec?.leaseDurationSeconds ?? 0) * 1000, () => {
      seenExpired = true;
    });
  }

  async function claim(current: Lease | undefined): Promise<void> {
    // Other candidates count from when they see the write, which can't be before it is sent.
    const sentAt = clock.now();
    const next = claimed(current ?? { metadata: { namespace, name } }, sentAt);
    observe(await (current ? api.update(leases, next) : api.create(leases, next)));
    const until = sentAt + renewDeadline;
    if (until <= Math.max(leadsUntil, clock.now()) || !(phase === "candidate" || leading())) return;
    leadsUntil = until;
    timers.deadline?.();
    timers.deadline = clock.after(until - clock.now(), () => lose("it was not renewed in time"));
    if (phase === "candidate") log.info({ lease: name, identity }, "became the leader");
    phase = "leader";
    holders.stop();
    elected.resolve();
  }

  function claimed(lease: Lease, at: number): Lease {
    const { acquireTime, leaseTransitions = -1 } = lease.spec ?? {};
    const ours = holderOf(lease) === identity;
    const now = new Date(at).toISOString().replace("Z", "000Z");
    const spec = {
      ...lease.spec,
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(leaseMilliseconds / 1000),
      acquireTime: ours ? acquireTime : now,
      renewTime: now,
      leaseTransitions: leaseTransitions + (ours ? 0 : 1),
    };
    return { ...lease, spec };
  }

  async function acquireOrRenew(): Promise<void> {
    if (leading() && holderOf(seen) === identity) {
      try {
        return await claim(seen);
      } catch (error) {
        if (!isConflict(error) && !isNotFound(error)) throw error;
      }
    }
    if (phase === "over") return;
    const current = await api.get(leases, { namespace, name });
    if (current !== undefined) observe(current);
    // A deleted Lease may have a holder who doesn't know yet.
    const holder = holderOf(current ?? seen);
    if (holder === "" || holder === identity) return claim(current);
    if (phase === "leader") return lose(`${holder} holds it`);
    if (seenExpired) return claim(current);
    holders.start();
  }

  function campaign(): void {
    // One request that hangs must not use up the whole renew deadline.
    attempt = within(clock, renewDeadline / 3, acquireOrRenew().catch(report)).then(() => {
      if (phase === "over") return;
      const jitter = phase === "leader" ? 1 : 1 + clock.random() / 5;
      timers.retry = clock.after(retryMilliseconds * jitter, campaign);
    });
  }

  /** An attempt that is under way may have read the Lease too early. */
  async function campaignNow(): Promise<void> {
    const last = attempt;
    await last;
    if (attempt !== last || phase !== "candidate") return;
    timers.retry?.();
    campaign();
  }

  function report(error: unknown): void {
    if (phase === "over" || hasStatus(error, 409)) return;
    log.warn({ lease: name, error: messageOf(error) }, "can't acquire or renew the leader's Lease");
  }

  async function release(): Promise<void> {
    await attempt;
    const current = await options.api.get(leases, { namespace, name });
    if (current === undefined || holderOf(current) !== identity) return;
    const spec = { ...current.spec, holderIdentity: "", leaseDurationSeconds: 1 };
    await options.api.update(leases, { ...current, spec });
  }

  campaign();
  return {
    elected: elected.promise,
    lost: lost.promise,
    leading,
    async stop() {
      // After a lost term, writes of unknown outcome may be in flight: let the Lease run out.
      if (!leading() && phase === "over") return;
      end();
      const released = release().catch((error) =>
        log.warn({ lease: name, error: messageOf(error) }, "can't release the leader's Lease"),
      );
      await within(clock, renewDeadline / 2, released);
    },
  };
}

function holderOf(lease: Lease | undefined): string {
  return lease?.spec?.holderIdentity ?? "";
}
