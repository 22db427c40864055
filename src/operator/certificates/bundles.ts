import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import type { KubeApi } from "../../kube/api.ts";
import { bundleTrusting } from "./renewal.ts";
import { fromBase64, toBase64 } from "./secret.ts";

interface ClientConfig {
  readonly url?: string;
  readonly service?: { readonly namespace: string; readonly name: string };
  readonly caBundle?: string;
}

interface WebhookConfiguration extends KubeObject {
  readonly webhooks?: readonly { readonly clientConfig: ClientConfig }[];
}

function configurations(kind: string): Resource<WebhookConfiguration> {
  const plural = `${kind.toLowerCase()}s`;
  return { apiVersion: "admissionregistration.k8s.io/v1", kind, plural, namespaced: false };
}

const mutating = configurations("MutatingWebhookConfiguration");
const validating = configurations("ValidatingWebhookConfiguration");

export const registrations = [
  { resource: mutating, name: "podcliqueset-defaulting-webhook" },
  { resource: validating, name: "podcliqueset-validating-webhook" },
  { resource: validating, name: "clustertopology-validating-webhook" },
  { resource: validating, name: "authorizer-webhook" },
] as const;

/**
 * Makes the API server trust `authority` wherever it dials one of our `names`. A webhook that
 * leads elsewhere, such as to a Grove in another namespace, is not ours to touch.
 */
export async function settleBundles(
  api: KubeApi,
  authority: string,
  names: readonly string[],
): Promise<void> {
  for (const { resource, name } of registrations) {
    const found = await api.get(resource, { name });
    if (found?.webhooks === undefined) continue;
    const webhooks = found.webhooks.map((webhook) => {
      const { clientConfig } = webhook;
      const bundle = bundleTrusting(authority, fromBase64(clientConfig.caBundle));
      if (bundle === undefined || !names.includes(hostOf(clientConfig))) return webhook;
      return { ...webhook, clientConfig: { ...clientConfig, caBundle: toBase64(bundle) } };
    });
    if (webhooks.some((webhook, index) => webhook !== found.webhooks?.[index])) {
      const { resourceVersion } = found.metadata;
      await api.patch(resource, { name }, { metadata: { resourceVersion }, webhooks });
    }
  }
}

function hostOf({ service, url = "" }: ClientConfig): string {
  if (service) return `${service.name}.${service.namespace}.svc`;
  return URL.canParse(url) ? new URL(url).hostname : "";
}
