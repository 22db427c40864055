import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { dirname } from "node:path";
import { kubernetesVersion } from "../../src/sandbox/binaries/binaries.ts";
import type { Writes } from "../rig/audit.ts";
import type { ShapeName } from "../shapes.ts";
import type { Driver } from "./drivers.ts";

/** One deploy on a fresh cluster, and what is measured after it. */
export interface Trial {
  readonly measure: "deploy" | "scale" | "delete";
  readonly shape: ShapeName;
  readonly driver: Driver;
  readonly pods: number;
  readonly round: number;
}

export function titleOf({ measure, shape, driver, pods, round }: Trial): string {
  return `${measure} ${shape}, ${pods} pods, ${driver}, round ${round}`;
}

export interface Figures {
  /** Until every pod is Ready. */
  readonly seconds?: number;
  /** Until every set says so too. */
  readonly reportedSeconds?: number;
  readonly writes?: Writes;
  readonly cpuSeconds?: number;
  readonly peakMegabytes?: number;
  readonly stallMilliseconds?: number;
  readonly smallSetSeconds?: readonly number[];
  readonly unreadyCpuMilliseconds?: number;
  readonly restWrites?: Writes;
  readonly restartWrites?: Writes;
  readonly restartSeconds?: number;
  readonly restartPeakMegabytes?: number;
  readonly restartStallMilliseconds?: number;
  readonly editStallMilliseconds?: number;
  readonly deleteSeconds?: number;
  readonly deleteWrites?: Writes;
  /** Why the figures after these are missing. */
  readonly error?: string;
}

export interface RolloutFigures {
  readonly cliques: number;
  readonly completed: boolean;
  readonly largestStatusBytes: number;
  readonly writes: number;
  readonly cpuSeconds: number;
}

export interface PlannerFigures {
  readonly shape: ShapeName;
  readonly pods: number;
  readonly coldMilliseconds: number;
  readonly eventMicroseconds: number;
}

export interface Results {
  readonly machine: string;
  readonly trials: readonly (Trial & Figures)[];
  readonly rollout?: RolloutFigures;
  readonly planner?: readonly PlannerFigures[];
}

export function emptyResults(): Results {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}`;
  return {
    machine: `${hardware}, Node ${process.versions.node}, Kubernetes ${kubernetesVersion}`,
    trials: [],
  };
}

export function loadResults(file: string): Results {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : emptyResults();
}

export function saveResults(file: string, results: Results): void {
  const rounded = (_key: string, value: unknown): unknown =>
    typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `${JSON.stringify(results, rounded, 2)}\n`);
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (
    ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2
  );
}
