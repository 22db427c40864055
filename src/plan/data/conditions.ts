import type { Condition } from "../../api/kubernetes/index.ts";
import { timestamp } from "./text.ts";

export type ConditionState = readonly [
  status: "True" | "False" | "Unknown",
  reason: string,
  message: string,
];

/** By condition type. `undefined` removes the condition. */
export type ConditionStates = Readonly<Record<string, ConditionState | undefined>>;

export function conditionOf(
  status: { readonly conditions?: readonly Condition[] } | undefined,
  type: string,
): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Other writers' conditions stay, and so do transition times while the status does. */
export function mergeConditions(
  stored: readonly Condition[] = [],
  states: ConditionStates,
  now: number,
): Condition[] {
  const types = new Set([...stored.map((condition) => condition.type), ...Object.keys(states)]);
  return [...types].flatMap((type): Condition[] => {
    const before = stored.find((condition) => condition.type === type);
    if (!Object.hasOwn(states, type)) return before ? [before] : [];
    const state = states[type];
    if (!state) return [];
    const [status, reason, message] = state;
    const lastTransitionTime =
      before?.status === status ? before.lastTransitionTime : timestamp(now);
    return [{ type, status, reason, message, lastTransitionTime }];
  });
}
