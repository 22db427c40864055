import type { DefaultedSet } from "../api/defaults.ts";
import { type Fault, type Findings, mergeFindings } from "../api/findings.ts";
import { checkSet } from "../api/validation/index.ts";
import { checkScheduling } from "../schedulers/index.ts";

export type AdmissionContext = Parameters<typeof checkSet>[1];

/**
 * The one verdict on a set, shared by the webhook, the planner and the command line. An update
 * answers only for the faults that it brings, so an old object can always be edited.
 */
export function checkAdmissible(set: DefaultedSet, context: AdmissionContext): Findings {
  const findings = checkAll(set, context);
  const { previous } = context;
  if (!previous || findings.faults.length === 0) return findings;
  const inherited = new Set(checkAll(previous, context).faults.map(identify));
  return {
    ...findings,
    faults: findings.faults.filter((fault) => !inherited.has(identify(fault))),
  };
}

function checkAll(set: DefaultedSet, context: AdmissionContext): Findings {
  return mergeFindings(checkSet(set, context), checkScheduling(set, context.settings));
}

function identify({ path, message }: Fault): string {
  return `${path}\n${message}`;
}
