import { validatingWebhookConfigurations as resource } from "../../api/kubernetes/index.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Clock } from "../../kube/clock.ts";
import { hasStatus } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import type { Logger } from "../../kube/log.ts";
import { webhooks } from "./registrations.ts";

/** Which sets had to pass the validating webhook. Serving it proves nothing: it must be registered. */
export interface Coverage {
  covers(createdAt: number): boolean;
  stop(): void;
}

export async function watchCoverage(options: {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly log: Logger;
}): Promise<Coverage> {
  const { configuration: name, name: webhookName } = webhooks.sets;
  const fieldSelector = `metadata.name=${name}`;
  try {
    await options.api.page(resource, { fieldSelector });
  } catch (err) {
    if (!hasStatus(err, 403)) throw err;
    options.log.warn({ err }, "Cannot tell whether the webhooks are registered");
    return { covers: () => false, stop() {} };
  }
  let since = Infinity;
  const informer = new Informer({
    ...options,
    resource,
    fieldSelector,
    project({ metadata, webhooks: entries = [] }): { readonly since: number } {
      const binds = entries.some((it) => it.name === webhookName && it.failurePolicy !== "Ignore");
      return { since: binds ? Date.parse(metadata.creationTimestamp ?? "") : Infinity };
    },
    onChange(_before, after) {
      since = after?.since ?? Infinity;
    },
  });
  informer.start();
  await informer.synced;
  return { covers: (createdAt) => createdAt >= since, stop: () => informer.stop() };
}
