/** How a pod's health must read on the real kubelet, and so on the sandbox's. */
import { expect } from "vitest";
import type { Pod } from "../../src/api/kubernetes/index.ts";
import { healthOf } from "../../src/plan/snapshot/pod-health.ts";
import { type PodState, summarizePod } from "../../src/views/status/pod-state.ts";

export interface Reading {
  /** What `status` and `why` say. */
  readonly state: PodState;
  readonly unhealthy: boolean;
  readonly wasReady: boolean;
  readonly crashing: boolean;
}

const starting: Reading = { state: "Starting", unhealthy: false, wasReady: false, crashing: false };
const unready: Reading = { state: "Not ready", unhealthy: true, wasReady: true, crashing: false };
const crashing: Reading = { state: "Crash loop", unhealthy: true, wasReady: false, crashing: true };

export const readings = {
  "loading without a startup probe": starting,
  "unready after its startup probe": { ...unready, wasReady: false },
  "unready after serving": unready,
  "unready long after a crash": unready,
  "an unready sidecar": unready,
  "an init container's second try": starting,
  "loading after an init container's retry": starting,
  "an init container's crash loop": crashing,
  "a crash loop with exit 0": crashing,
  "a crash loop after serving": { ...crashing, wasReady: true },
  "a lost node": { ...unready, state: "Node lost" },
} satisfies Record<string, Reading>;

export type HealthCase = keyof typeof readings;

/** From the status alone, as after a restart of the operator. */
export function readingOf(pod: Pod): Reading {
  const { unhealthy, wasReady, failingSince } = healthOf(pod);
  return { state: summarizePod(pod).state, unhealthy, wasReady, crashing: failingSince < Infinity };
}

export function expectReading(pod: Pod, name: HealthCase): void {
  expect(readingOf(pod), JSON.stringify(pod.status)).toEqual(readings[name]);
  const readiness = pod.status?.conditions?.find(({ type }) => type === "Ready");
  const { wasReady, downSince, failingSince } = healthOf(pod);
  const since = wasReady ? readiness?.lastTransitionTime : pod.metadata.creationTimestamp;
  expect(downSince).toBe(Date.parse(since ?? ""));
  // However many crashes followed the one that took it down.
  if (name === "a crash loop after serving") expect(failingSince).toBeLessThanOrEqual(downSince);
}
