import type { KubeApi } from "../kube/api.ts";
import type { Cancel, Clock } from "../kube/clock.ts";
import { hasStatus } from "../kube/errors.ts";
import { Informer } from "../kube/informer.ts";
import type { Logger } from "../kube/log.ts";
import { type Sign, type SignSource, signSources } from "./rival.ts";
import { mayHostWriter, type WriterNamespaces, watchWriterNamespaces } from "./writers.ts";

/** Keeps watch for rival operators. */
export interface Lookout {
  rival(): Sign | undefined;
  /** Resolves once a rival is there, or once none is. Only the latest call is answered. */
  until(state: "rival" | "clear"): Promise<void>;
  stop(): void;
}

export async function startLookout(options: {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly log: Logger;
  /** Elected replicas settle it among themselves. Any other, as on a laptop, gives way to them. */
  readonly elected: boolean;
}): Promise<Lookout> {
  const { api, clock, log, elected } = options;
  let rival: Sign | undefined;
  let writers: WriterNamespaces;
  let cancelLapse: Cancel = () => {};
  let notify = (): void => {};

  function counts(sign: Sign | undefined): boolean {
    if (!sign || !mayHostWriter(writers, sign.namespace)) return false;
    return sign.until > clock.now() && (sign.operator === "Grove" || !elected);
  }

  function look(): void {
    const signs = informers.flatMap((informer) =>
      [...informer.store.values()].flatMap(({ sign }) => sign ?? []),
    );
    const found = signs.find(counts);
    rival = found && { ...found, unchecked: !writers };
    cancelLapse();
    if (rival) cancelLapse = clock.after(rival.until - clock.now(), look);
    notify();
  }

  async function mayRead({ resource, fieldSelector }: SignSource): Promise<boolean> {
    try {
      await api.page(resource, { fieldSelector });
      return true;
    } catch (err) {
      if (!hasStatus(err, 403)) throw err;
      log.warn({ err }, `Cannot look for a running Grove among ${resource.plural}`);
      return false;
    }
  }

  const readable = await Promise.all(signSources.map(mayRead));
  const informers = signSources
    .filter((_, index) => readable[index])
    .map(
      (source) =>
        new Informer({
          api,
          clock,
          log,
          resource: source.resource,
          fieldSelector: source.fieldSelector,
          project(object, previous: Seen | undefined): Seen {
            const version = object.metadata.resourceVersion;
            if (previous && previous.version === version) return previous;
            return { version, sign: source.read(object, clock.now(), previous !== undefined) };
          },
          onChange(_, after) {
            // A tenant's changes cost no search.
            if (rival || counts(after?.sign)) look();
          },
        }),
    );
  for (const informer of informers) informer.start();
  let stopWriters: Cancel = () => {};
  const writersTried = new Promise<void>((resolve) => {
    stopWriters = watchWriterNamespaces({ api, clock, log }, (latest) => {
      writers = latest;
      look();
      resolve();
    });
  });
  await Promise.all([writersTried, ...informers.map((informer) => informer.synced)]);

  return {
    rival: () => rival,
    until: (state) =>
      new Promise((resolve) => {
        notify = () => {
          if (state === (rival ? "rival" : "clear")) resolve();
        };
        notify();
      }),
    stop() {
      stopWriters();
      cancelLapse();
      for (const informer of informers) informer.stop();
    },
  };
}

interface Seen {
  readonly version: string | undefined;
  readonly sign: Sign | undefined;
}
