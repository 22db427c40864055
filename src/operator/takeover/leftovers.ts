/** Clears away what a stopped Grove leaves behind. It runs only while no Grove does. */

import {
  customResourceDefinitions,
  validatingWebhookConfigurations,
} from "../../api/kubernetes/index.ts";
import { namespacedResource } from "../../api/kubernetes/resource.ts";
import { managedSelector } from "../../api/labels.ts";
import { storedApiVersion } from "../../api/versions.ts";
import { backoffDelay } from "../../kube/backoff.ts";
import { sleep } from "../../kube/clock.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { hasStatus, isNotFound, messageOf, unlessForbidden } from "../../kube/errors.ts";
import { Timers } from "../../kube/timers.ts";
import { registrations } from "../certificates/bundles.ts";
import { convertsByWebhook, removeConversionWebhook, setDefinition } from "./conversion.ts";
import { childWebhookNames, isGroves } from "./grove-webhooks.ts";

export interface Leftovers {
  /** For when the watch of sets breaks: a delivery tool may have applied Grove's CRD again. */
  checkConversion(): void;
  stop(): void;
}

interface Context extends ControllerContext {
  readonly signal: AbortSignal;
}

interface Leftover {
  /** What it does to the cluster, and how to remove it by hand. */
  readonly advice: string;
  remove(): Promise<void>;
}

/** A role written by hand may lack the right even to look, and then nothing is found. */
type Finder = (context: Context) => Promise<Leftover | undefined>;

const retryBackoff = { first: 1_000, longest: 60_000 };
/** In milliseconds. It leaves the API server to repairs. */
const pauseBetweenDeletes = 40;

export function clearLeftovers(options: ControllerContext): Leftovers {
  const { clock, log } = options;
  const stopping = new AbortController();
  const { signal } = stopping;
  const retries = new Timers(clock);
  const underWay = new Set<Finder>();

  async function attempt(find: Finder, failures = 0): Promise<void> {
    underWay.add(find);
    let found: Leftover | undefined;
    try {
      found = await find({ ...options, signal });
      await found?.remove();
      underWay.delete(find);
    } catch (error) {
      if (signal.aborted) return;
      if (found) log.error({ error: messageOf(error) }, found.advice);
      const delay = backoffDelay(failures + 1, retryBackoff, clock);
      retries.set(find.name, delay, () => void attempt(find, failures + 1));
    }
  }

  for (const find of [findConversion, findChildWebhooks, warnOfOtherWebhooks, findGangMaps]) {
    void attempt(find);
  }
  return {
    checkConversion() {
      if (!signal.aborted && !underWay.has(findConversion)) void attempt(findConversion);
    },
    stop() {
      stopping.abort();
      retries.clear();
    },
  };
}

async function findConversion({ api, log }: Context): Promise<Leftover | undefined> {
  const crd = await unlessForbidden(api.get(customResourceDefinitions, setDefinition));
  if (!crd || !convertsByWebhook(crd)) return undefined;
  return {
    advice:
      "Sets can't be read while their CRD names the conversion webhook of a Grove that has stopped. Remove it with: coppice operator install-crds",
    async remove() {
      await removeConversionWebhook(api, crd);
      log.info(setDefinition, "Removed Grove's conversion webhook from the CRD");
    },
  };
}

async function findChildWebhooks({ api, log }: Context): Promise<Leftover | undefined> {
  const resource = validatingWebhookConfigurations;
  const all = await Promise.all(
    childWebhookNames.map((name) => unlessForbidden(api.get(resource, { name }))),
  );
  const found = all.flatMap((it) => (it && isGroves(it) ? it.metadata : []));
  if (found.length === 0) return undefined;
  const names = found.map(({ name }) => name);
  return {
    advice: `PodCliques and their groups can't be updated while the webhooks of a Grove that has stopped guard them. Remove those with: kubectl delete ${resource.plural} ${names.join(" ")}`,
    async remove() {
      for (const { name, uid } of found) await api.delete(resource, { name }, { uid });
      log.info({ names }, "Deleted Grove's ValidatingWebhookConfigurations");
    },
  };
}

/** These have our names, and may lead to us: a hand-written installation has no label to tell by. */
async function warnOfOtherWebhooks({ api, log }: Context): Promise<undefined> {
  for (const { resource, name } of registrations) {
    const found = await unlessForbidden(api.get(resource, { name }));
    if (!found || !isGroves(found)) continue;
    log.warn(
      `The ${resource.kind} ${name} is not from Coppice's chart. If it is Grove's, it refuses what it guards. Remove it with: kubectl delete ${resource.plural} ${name}`,
    );
  }
}

/**
 * Only they say which gang waits for which, but here every scaled gang waits for its base gang.
 * Nothing keeps them current, and Grove rebuilds one that is missing.
 */
async function findGangMaps({ api, clock, log, signal }: Context): Promise<Leftover | undefined> {
  const gangMaps = namespacedResource(storedApiVersion, "PodGangMap");
  const maps = await api.list(gangMaps, { labelSelector: managedSelector }).catch((error) => {
    if (isNotFound(error) || hasStatus(error, 403)) return [];
    throw error;
  });
  if (maps.length === 0) return undefined;
  return {
    advice:
      "Grove's PodGangMaps are out of date, and would mislead it if it came back. Delete them with: kubectl delete podgangmaps.grove.io --all -A",
    async remove() {
      for (const { metadata } of maps) {
        signal.throwIfAborted();
        await api.delete(gangMaps, metadata, { uid: metadata.uid });
        await sleep(clock, pauseBetweenDeletes);
      }
      log.info({ count: maps.length }, "Deleted Grove's PodGangMaps");
    },
  };
}
