/** Kubernetes' own classes of field error. */
export type FaultType =
  "Required" | "Invalid" | "Duplicate" | "Forbidden" | "NotFound" | "NotSupported" | "TooMany";

export interface Fault {
  /** Such as `spec.template.cliques[1].spec.minAvailable`. */
  readonly path: string;
  readonly type: FaultType;
  /** What is wrong, and how to fix it. */
  readonly message: string;
}

/** Faults refuse an object; warnings don't. */
export interface Findings {
  readonly faults: readonly Fault[];
  readonly warnings: readonly string[];
}

export function mergeFindings(...all: readonly Findings[]): Findings {
  return {
    faults: all.flatMap((findings) => findings.faults),
    warnings: all.flatMap((findings) => findings.warnings),
  };
}

/** One wording for the webhook's refusal and for the condition of a set that got in without it. */
export function describeFaults(faults: readonly Fault[]): string {
  return faults.map((fault) => `${fault.path}: ${fault.message}`).join("; ");
}
