import type { PodView } from "./pod-view.ts";

export type Stage =
  /** Bound, and not yet seen by its kubelet. */
  | "new"
  /** In `grove-initc`. */
  | "waiting"
  | "image-pull"
  | "starting"
  | "unready"
  /** Its containers are ready, and a readiness gate is not. */
  | "gated"
  | "ready"
  | "crash-loop"
  | "failed"
  | "stopped";

/** Where a pod's containers stand. Times are in milliseconds. */
export interface Life {
  readonly stage: Stage;
  /** When the containers last began to run; unset if they never have. */
  readonly runningSince?: number;
  readonly crashes: number;
  readonly crashedAt?: number;
}

export const newLife: Life = { stage: "new", crashes: 0 };

export function isRunning(stage: Stage): boolean {
  return stage === "starting" || stage === "unready" || stage === "gated" || stage === "ready";
}

/** One step of a pod that is not being deleted. It returns `life` itself if nothing changes. */
export function advance(life: Life, pod: PodView, initialized: boolean, now: number): Life {
  const enter = (stage: Stage, rest: Partial<Life> = {}): Life =>
    stage === life.stage ? life : { ...life, ...rest, stage };
  if (life.stage === "failed") return life;
  if (!initialized) return enter("waiting");
  if (pod.fault === "image-pull") return enter("image-pull");

  const wasRunning = isRunning(life.stage);
  const runningSince = wasRunning ? (life.runningSince ?? now) : now;
  if (pod.fault === "crash") {
    const crash = { runningSince, crashes: life.crashes + 1, crashedAt: now };
    return enter(pod.restarts ? "crash-loop" : "failed", crash);
  }
  // A startup probe that has passed never runs again, unless the container restarts.
  const probing = !wasRunning || life.stage === "starting";
  if (probing && now < runningSince + pod.startSeconds * 1000) {
    return enter("starting", { runningSince });
  }
  if (pod.fault === "unready") return enter("unready", { runningSince });
  return enter(pod.readinessGatesOpen ? "ready" : "gated", { runningSince });
}
