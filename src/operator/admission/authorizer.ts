import { podCliqueSets } from "../../api/index.ts";
import { isDnsSubdomain } from "../../api/kubernetes/syntax.ts";
import { Annotation, Label } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import { ownedChanges } from "./owned-fields.ts";
import { type AdmissionRequest, type AdmissionResponse, allow, refuse } from "./review.ts";

export interface AuthorizerSettings {
  readonly enabled: boolean;
  readonly exemptUsers: readonly string[];
  readonly operatorUser: string | undefined;
}

/** Keeps others from undoing the operator's work. What the operator leaves alone stays open. */
export async function authorize(
  request: AdmissionRequest,
  api: KubeApi,
  { enabled, exemptUsers, operatorUser }: AuthorizerSettings,
): Promise<AdmissionResponse> {
  const { object, oldObject, namespace, userInfo, operation } = request;
  const { kind } = request.kind;
  const user = userInfo.username ?? "";
  const subject = oldObject ?? object;
  if (!enabled || !subject || user === operatorUser || exemptUsers.includes(user)) return allow;

  const changes = object && oldObject ? ownedChanges(kind, oldObject, object) : undefined;
  if (changes?.length === 0) return allow;

  const name = subject.metadata.labels?.[Label.partOf] ?? "";
  const set = isDnsSubdomain(name) ? await api.get(podCliqueSets, { namespace, name }) : undefined;
  if (!set) {
    return {
      allowed: true,
      warnings: [`this ${kind} is labelled as the operator's, but belongs to no PodCliqueSet`],
    };
  }
  // Deleting a set with `--cascade=foreground` or `orphan` has the garbage collector edit its children.
  if (set.metadata.deletionTimestamp) return allow;
  if (set.metadata.annotations?.[Annotation.disableProtection] === "true") return allow;

  const action = changes ? `change ${changes.join(", ")} of` : operation.toLowerCase();
  return refuse(
    `only the operator may ${action} this ${kind}; edit the PodCliqueSet ${name} instead, or annotate it with ${Annotation.disableProtection}=true`,
  );
}
