import { setTimeout as sleep } from "node:timers/promises";
import { type PodCliqueSet, podCliqueSets } from "../../api/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import type { KubeApi, Selection } from "../../kube/api.ts";
import { systemClock } from "../../kube/clock.ts";
import { hasStatus, messageOf } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { silentLogger } from "../../kube/log.ts";
import {
  childKinds,
  childSelector,
  emptySurroundings,
  fileSets,
  isRequired,
  type LoadedSet,
  type LoadOptions,
} from "./load.ts";
import { assumedSettings } from "./settings.ts";

export interface SetWatch extends Pick<LoadOptions, "only"> {
  readonly namespace: string | undefined;
  /** Without one, every set. */
  readonly name: string | undefined;
  /** Ends the watch. */
  readonly signal?: AbortSignal;
  /** Told once of each outage. The watch goes on when it is over. */
  onOutage(message: string): void;
}

const shortestPause = 200;

/** Yields the sets now and after changes, pacing itself to what the reader needs for one. */
export async function* watchSets(api: KubeApi, watch: SetWatch): AsyncGenerator<LoadedSet[], void> {
  const { namespace, name, signal } = watch;
  const unsynced = new Set<Resource>();
  let changed = true;
  let inOutage = false;
  let refusal: unknown;

  function follow<T extends KubeObject>(
    resource: Resource<T>,
    selection: Selection,
  ): Informer<T, T> {
    const needed = resource.kind === podCliqueSets.kind || isRequired(resource);
    const informer = new Informer<T, T>({
      ...selection,
      api,
      clock: systemClock,
      log: silentLogger,
      resource,
      namespace,
      optional: !needed,
      project: (object) => object,
      onChange() {
        changed = true;
        inOutage = false;
      },
      onError(error) {
        if (!hasStatus(error, 401) && !hasStatus(error, 403)) {
          if (!inOutage) watch.onOutage(`${messageOf(error)}; trying again`);
          inOutage = true;
        } else if (needed) refusal ??= error;
        else {
          informer.stop();
          unsynced.delete(resource);
        }
      },
    });
    unsynced.add(resource);
    void informer.synced.then(() => unsynced.delete(resource));
    informer.start();
    return informer;
  }

  const sets = follow<PodCliqueSet>(podCliqueSets, {
    fieldSelector: name && `metadata.name=${name}`,
  });
  const children = childKinds(watch).map((kind) => ({
    kind,
    informer: follow(kind.resource, { labelSelector: childSelector(name) }),
  }));
  try {
    while (!signal?.aborted) {
      if (refusal) throw refusal;
      const startedAt = performance.now();
      if (changed && unsynced.size === 0) {
        changed = false;
        const listed = children.flatMap(({ kind, informer }) =>
          Array.from(informer.store.values(), (object) => ({ kind, object })),
        );
        yield fileSets([...sets.store.values()], listed, emptySurroundings(assumedSettings));
      }
      await sleep(Math.max(shortestPause, 2 * (performance.now() - startedAt)));
    }
  } finally {
    sets.stop();
    for (const { informer } of children) informer.stop();
  }
}
