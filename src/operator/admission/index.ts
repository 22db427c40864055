import type { ClusterTopologyBinding, PodCliqueSet } from "../../api/index.ts";
import type { KubeObject } from "../../api/kubernetes/index.ts";
import type { Settings } from "../../api/settings.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Logger } from "../../kube/log.ts";
import { type AuthorizerSettings, authorize } from "./authorizer.ts";
import { defaultSet } from "./defaulting.ts";
import { webhooks } from "./registrations.ts";
import type { AdmissionRequest, AdmissionResponse, AdmissionReview } from "./review.ts";
import { validateBinding, validateSet } from "./validating.ts";

export { webhookConfigurations, webhooks } from "./registrations.ts";
export type { AdmissionReview } from "./review.ts";

export interface AdmissionOptions {
  readonly api: KubeApi;
  readonly settings: Settings;
  readonly authorizer: AuthorizerSettings;
  readonly log: Logger;
}

/** Rejects when a look-up fails. The server then answers 500, and the API server refuses. */
export type AdmissionRoute = (review: AdmissionReview) => Promise<AdmissionReview>;

/** The webhooks, by the path that each is served at. */
export function admissionRoutes(options: AdmissionOptions): ReadonlyMap<string, AdmissionRoute> {
  const { api, settings, authorizer, log } = options;

  /** The registration of each path decides which kind `T` is. */
  function route<T extends KubeObject>(
    decide: (request: AdmissionRequest<T>) => AdmissionResponse | Promise<AdmissionResponse>,
  ): AdmissionRoute {
    return async ({ request }) => {
      if (!request) throw new Error("the AdmissionReview holds no request");
      const decision = await decide(request as AdmissionRequest<T>);
      if (!decision.allowed) {
        const { operation, kind, namespace, userInfo, object, oldObject } = request;
        const name = (object ?? oldObject)?.metadata.name;
        const fields = { operation, kind: kind.kind, namespace, name, user: userInfo.username };
        log.debug({ ...fields, reason: decision.status?.message }, "Refused a request");
      }
      const response = { uid: request.uid, ...decision };
      return { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", response };
    };
  }

  return new Map([
    [webhooks.defaulting.path, route(defaultSet)],
    [webhooks.sets.path, route<PodCliqueSet>((request) => validateSet(request, api, settings))],
    [
      webhooks.bindings.path,
      route<ClusterTopologyBinding>((request) => validateBinding(request, settings)),
    ],
    [webhooks.authorizer.path, route((request) => authorize(request, api, authorizer))],
  ]);
}
