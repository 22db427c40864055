import { validatingWebhookConfigurations as resource } from "../../api/kubernetes/index.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { unlessForbidden } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { webhooks } from "./registrations.ts";

/** Which sets had to pass the validating webhook. Serving it proves nothing: it must be registered. */
export interface Coverage {
  covers(createdAt: number): boolean;
  stop(): void;
}

export async function watchCoverage(options: ControllerContext): Promise<Coverage> {
  const { configuration: name, name: webhookName } = webhooks.sets;
  const fieldSelector = `metadata.name=${name}`;
  const readable = await unlessForbidden(options.api.page(resource, { fieldSelector }), (err) =>
    options.log.warn({ err }, "Cannot tell whether the webhooks are registered"),
  );
  if (!readable) return { covers: () => false, stop() {} };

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
