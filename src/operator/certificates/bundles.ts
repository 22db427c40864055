import {
  mutatingWebhookConfigurations,
  type Resource,
  type ValidatingWebhookConfiguration,
  validatingWebhookConfigurations,
  type WebhookClientConfig,
} from "../../api/kubernetes/index.ts";
import type { KubeApi } from "../../kube/api.ts";
import { webhooks } from "../admission/registrations.ts";
import { bundleTrusting } from "./renewal.ts";
import { fromBase64, toBase64 } from "./secret.ts";

interface Registration {
  readonly resource: Resource<ValidatingWebhookConfiguration>;
  readonly name: string;
}

export const registrations = Object.values(webhooks).map(
  (webhook): Registration => ({
    resource:
      webhook === webhooks.defaulting
        ? mutatingWebhookConfigurations
        : validatingWebhookConfigurations,
    name: webhook.configuration,
  }),
);

/**
 * Makes the API server trust `authority` wherever it dials one of our `names`. A webhook that
 * leads elsewhere, such as to a Grove in another namespace, is not ours to touch.
 */
export async function reconcileBundles(
  api: KubeApi,
  authority: string,
  names: readonly string[],
): Promise<void> {
  for (const { resource, name } of registrations) {
    const found = await api.get(resource, { name });
    if (found?.webhooks === undefined) continue;
    const entries = found.webhooks.map((webhook) => {
      const { clientConfig } = webhook;
      const bundle = bundleTrusting(authority, fromBase64(clientConfig.caBundle));
      if (bundle === undefined || !names.includes(hostOf(clientConfig))) return webhook;
      return { ...webhook, clientConfig: { ...clientConfig, caBundle: toBase64(bundle) } };
    });
    if (entries.some((webhook, index) => webhook !== found.webhooks?.[index])) {
      const { resourceVersion } = found.metadata;
      await api.patch(resource, { name }, { metadata: { resourceVersion }, webhooks: entries });
    }
  }
}

function hostOf({ service, url = "" }: WebhookClientConfig): string {
  if (service) return `${service.name}.${service.namespace}.svc`;
  return URL.canParse(url) ? new URL(url).hostname : "";
}
