/** The wire format of `admission.k8s.io/v1`. */
import { describeFaults, type Findings } from "../../api/findings.ts";
import type { KubeObject } from "../../api/kubernetes/index.ts";

export interface UserInfo {
  readonly username?: string;
  readonly uid?: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export interface AdmissionRequest<T = KubeObject> {
  readonly uid: string;
  readonly operation: "CREATE" | "UPDATE" | "DELETE" | "CONNECT";
  readonly kind: { readonly kind: string };
  readonly namespace?: string;
  readonly userInfo: UserInfo;
  /** Null on DELETE. */
  readonly object?: T | null;
  /** Null on CREATE. */
  readonly oldObject?: T | null;
}

export interface AdmissionResponse {
  readonly allowed: boolean;
  readonly warnings?: readonly string[];
  readonly status?: { readonly code: number; readonly reason: string; readonly message: string };
  readonly patchType?: "JSONPatch";
  /** In base64. */
  readonly patch?: string;
}

export interface AdmissionReview {
  readonly apiVersion?: string;
  readonly kind?: string;
  readonly request?: AdmissionRequest;
  readonly response?: AdmissionResponse & { readonly uid: string };
}

export const allow: AdmissionResponse = { allowed: true };

export function refuse(message: string): AdmissionResponse {
  return { allowed: false, status: { code: 403, reason: "Forbidden", message } };
}

export function responseTo({ faults, warnings }: Findings): AdmissionResponse {
  return { ...(faults.length > 0 ? refuse(describeFaults(faults)) : allow), warnings };
}
