import { type ObjectName, type Resource, secrets } from "../../api/kubernetes/index.ts";
import { backoffDelay } from "../../kube/backoff.ts";
import { type Cancel, sleep } from "../../kube/clock.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { isAlreadyExists, isConflict } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { reconcileBundles, registrations } from "./bundles.ts";
import type { Certificates } from "./renewal.ts";
import { reconcileSecret } from "./secret.ts";
import type { CertificateSource, OnRotation } from "./source.ts";

export interface AutoOptions extends ControllerContext {
  readonly secret: Required<ObjectName>;
  /** Every name under which the server is dialled. */
  readonly names: readonly string[];
  readonly onRotation: OnRotation;
}

const checkMilliseconds = 12 * 60 * 60 * 1000;
/** API servers learn of a new `caBundle` through a watch of their own. */
const bundleSpreadMilliseconds = 2000;
const maxConflicts = 10;

/**
 * Keeps the Secret and the webhooks' `caBundle`s sound. Every replica does, leader or not. Each
 * goes in the same order (store, have it trusted, serve it), so no handshake fails on the way.
 */
export async function autoCertificates(options: AutoOptions): Promise<CertificateSource> {
  const { api, clock, log, secret, names, onRotation } = options;

  async function reconcile(inUse: Certificates | undefined): Promise<Certificates> {
    for (let conflicts = 0; ; conflicts++) {
      try {
        const certificates = await reconcileSecret({ api, secret, names, inUse, now: clock.now() });
        await reconcileBundles(api, certificates.authority.cert, names);
        return certificates;
      } catch (error) {
        if (conflicts === maxConflicts || !(isConflict(error) || isAlreadyExists(error)))
          throw error;
      }
    }
  }

  let current = await reconcile(undefined);
  let failures = 0;
  let stopped = false;
  let cancel: Cancel = () => {};
  let running = Promise.resolve();

  function checkIn(milliseconds: number): void {
    cancel();
    if (stopped) return;
    cancel = clock.after(milliseconds, () => {
      running = running.then(check);
    });
  }

  async function check(): Promise<void> {
    if (stopped) return;
    checkIn(checkMilliseconds);
    try {
      const next = await reconcile(current);
      if (next.authority.cert !== current.authority.cert) {
        await sleep(clock, bundleSpreadMilliseconds);
      }
      if (next.server.cert !== current.server.cert) onRotation(next.server);
      current = next;
      failures = 0;
    } catch (err) {
      if (!stopped) log.warn({ err }, "Could not check the webhook certificates; trying again");
      checkIn(backoffDelay(++failures, { first: 500, longest: 60_000 }, clock));
    }
  }

  function watch(resource: Resource, { namespace, name }: ObjectName): { stop(): void } {
    const informer = new Informer({
      api,
      clock,
      log,
      resource,
      namespace,
      fieldSelector: `metadata.name=${name}`,
      project: ({ metadata }) => ({ version: metadata.resourceVersion }),
      // The pause gathers the writes of one `helm upgrade`, and bounds a fight with another writer.
      onChange: () => checkIn(200),
    });
    informer.start();
    // An object that was deleted before the first list gives no change.
    void informer.synced.then(() => checkIn(200));
    return informer;
  }

  const watches = [
    watch(secrets, secret),
    ...registrations.map(({ resource, name }) => watch(resource, { name })),
  ];
  return {
    current: () => current.server,
    stop() {
      stopped = true;
      cancel();
      for (const informer of watches) informer.stop();
    },
  };
}
