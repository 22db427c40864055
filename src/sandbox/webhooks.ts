import { clusterTopologyBindings } from "../api/index.ts";
import {
  mutatingWebhookConfigurations,
  validatingWebhookConfigurations,
} from "../api/kubernetes/index.ts";
import type { KubeApi } from "../kube/api.ts";
import { messageOf } from "../kube/errors.ts";
import {
  type Registration,
  webhookConfigurations,
  webhooks,
} from "../operator/admission/registrations.ts";
import { until } from "./install.ts";

/** Resolves once the API server calls the webhooks, which is a moment after it stores them. */
export async function registerWebhooks(api: KubeApi, registration: Registration): Promise<void> {
  const { mutating, validating } = webhookConfigurations(registration);
  const isProbed = ({ metadata }: (typeof validating)[number]): number =>
    Number(metadata.name === webhooks.bindings.configuration);
  for (const object of mutating) await api.apply(mutatingWebhookConfigurations, object);
  for (const object of validating.toSorted((a, b) => isProbed(a) - isProbed(b))) {
    await api.apply(validatingWebhookConfigurations, object);
  }

  const level = { domain: "twice", key: "twice" };
  const invalid = { metadata: { name: "probe" }, spec: { levels: [level, level] } };
  await until("the webhooks to take effect", () =>
    api.create(clusterTopologyBindings, invalid, { dryRun: true }).then(
      () => false,
      (error: unknown) => messageOf(error).includes("denied the request"),
    ),
  );
}
