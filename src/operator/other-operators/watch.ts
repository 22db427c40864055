import type { Cancel } from "../../kube/clock.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { unlessForbidden } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { deferred } from "../../kube/promises.ts";
import { type DetectedOperator, type Detector, detectors } from "./detect.ts";
import { mayHostOperator, type OperatorNamespaces, watchOperatorNamespaces } from "./rbac.ts";

/** Whether another operator is running, to which this one must give way. */
export interface OtherOperators {
  running(): DetectedOperator | undefined;
  /** Resolves once one is running, or once none is. Only the latest call is answered. */
  until(state: "running" | "gone"): Promise<void>;
  stop(): void;
}

interface Options extends ControllerContext {
  /** Elected replicas settle it among themselves. Any other, as on a laptop, gives way to them. */
  readonly elected: boolean;
}

export async function watchOtherOperators(options: Options): Promise<OtherOperators> {
  const { api, clock, log, elected } = options;
  let other: DetectedOperator | undefined;
  let allowed: OperatorNamespaces;
  let cancelExpiry: Cancel = () => {};
  let notify = (): void => {};

  function counts(detected: DetectedOperator | undefined): boolean {
    if (!detected || !mayHostOperator(allowed, detected.namespace)) return false;
    return detected.until > clock.now() && (detected.operator === "Grove" || !elected);
  }

  function check(): void {
    const all = informers.flatMap((informer) =>
      [...informer.store.values()].flatMap(({ detected }) => detected ?? []),
    );
    const found = all.find(counts);
    other = found && { ...found, unchecked: !allowed };
    cancelExpiry();
    if (other) cancelExpiry = clock.after(other.until - clock.now(), check);
    notify();
  }

  const probe = ({ resource, fieldSelector }: Detector): Promise<unknown> =>
    unlessForbidden(api.page(resource, { fieldSelector }), (err) =>
      log.warn({ err }, `Cannot look for a running Grove among ${resource.plural}`),
    );
  const readable = await Promise.all(detectors.map(probe));
  const informers = detectors
    .filter((_, index) => readable[index])
    .map(
      (detector) =>
        new Informer({
          api,
          clock,
          log,
          resource: detector.resource,
          fieldSelector: detector.fieldSelector,
          project(object, previous: Seen | undefined): Seen {
            const version = object.metadata.resourceVersion;
            if (previous && previous.version === version) return previous;
            return {
              version,
              detected: detector.read(object, clock.now(), previous !== undefined),
            };
          },
          onChange(_, after) {
            // A tenant's changes cost no search.
            if (other || counts(after?.detected)) check();
          },
        }),
    );
  for (const informer of informers) informer.start();
  const rbacTried = deferred();
  const stopRbac = watchOperatorNamespaces({ api, clock, log }, (latest) => {
    allowed = latest;
    check();
    rbacTried.resolve();
  });
  await Promise.all([rbacTried.promise, ...informers.map((informer) => informer.synced)]);

  return {
    running: () => other,
    until: (state) =>
      new Promise((resolve) => {
        notify = () => {
          if (state === (other ? "running" : "gone")) resolve();
        };
        notify();
      }),
    stop() {
      stopRbac();
      cancelExpiry();
      for (const informer of informers) informer.stop();
    },
  };
}

interface Seen {
  readonly version: string | undefined;
  readonly detected: DetectedOperator | undefined;
}
