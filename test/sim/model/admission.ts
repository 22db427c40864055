import type { KubeObject } from "../../../src/api/kubernetes/resource.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";

/** Somebody else's mutating admission webhook. */
export interface Webhook {
  matches(request: ApiRequest, actor: string): boolean;
  /** How long it takes to answer, in milliseconds. */
  readonly delay: number;
  /** The object as it is to be stored, or why it is refused. */
  review<T extends KubeObject>(object: T): T | string;
}

/** Each webhook is shown what the one before it made. The first refusal stands. */
export function admit<T extends KubeObject>(object: T, webhooks: readonly Webhook[]): T | string {
  return webhooks.reduce<T | string>(
    (verdict, webhook) => (typeof verdict === "string" ? verdict : webhook.review(verdict)),
    object,
  );
}

export function isDryRun({ query }: ApiRequest): boolean {
  return query?.dryRun !== undefined;
}
