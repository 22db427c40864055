import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { dirname } from "node:path";
import { kubernetesVersion } from "../../src/sandbox/binaries/binaries.ts";
import type { Writes } from "../rig/audit.ts";
import type { BystanderFigures } from "../rig/bystander.ts";
import { chartConfig } from "../rig/chart.ts";
import type { ClusterCpu } from "../rig/cpu.ts";
import { nameOf, type ShapeName, type Workload } from "../shapes.ts";
import type { Driver } from "./drivers.ts";

/** One deploy on a fresh cluster, and what is measured after it. */
export interface Trial extends Workload {
  readonly measure: "deploy" | "scale" | "rollout" | "delete";
  readonly driver: Driver;
  readonly pods: number;
  readonly round: number;
}

export function titleOf(trial: Trial): string {
  const { measure, driver, pods, round } = trial;
  return `${measure} ${nameOf(trial)}, ${pods} pods, ${driver}, round ${round}`;
}

export interface Figures {
  /** Until every pod is Ready. */
  readonly seconds?: number;
  /** Until every set says so too. */
  readonly reportedSeconds?: number;
  /** Until every child has its status too. */
  readonly lastWriteSeconds?: number;
  readonly writes?: Writes;
  /** What Kubernetes used until every pod was Ready. */
  readonly clusterCpuSeconds?: ClusterCpu;
  readonly cpuSeconds?: number;
  readonly peakMegabytes?: number;
  readonly stallMilliseconds?: number;
  readonly stallCpuMilliseconds?: number;
  /** For small sets in another namespace, and in the deploy's own. */
  readonly smallSetSeconds?: readonly number[];
  readonly neighbourSeconds?: readonly number[];
  readonly bystander?: BystanderFigures;
  /** The 429s that the operator got. */
  readonly throttled?: number;
  /** From each pod's deletion until its replacement was bound. */
  readonly repairMilliseconds?: readonly number[];
  /** For each edit, until every pod was new and Ready. */
  readonly rolloutSeconds?: readonly number[];
  /** Of the last edit. */
  readonly rolloutWrites?: Writes;
  readonly kubectlSeconds?: number;
  /** From the operator's start until it had replaced a pod that was deleted while it was down. */
  readonly firstRepairSeconds?: number;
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

export interface PlannerFigures {
  readonly shape: ShapeName;
  readonly pods: number;
  readonly coldMilliseconds: number;
  readonly eventMicroseconds: number;
}

/** Peaks of the operator's resident memory, but for the heap. */
export interface MemoryFigures {
  readonly pods: number;
  readonly otherPods: number;
  readonly nodes: number;
  /** Before any pod is ours. */
  readonly startMegabytes: number;
  readonly deployMegabytes: number;
  readonly restartMegabytes: number;
  readonly liveHeapMegabytes: number;
}

/** In seconds, like `CommandFigures`. */
export interface PlanFigures {
  readonly pods: number;
  readonly kubectl: number;
  readonly plan: number;
}

/** The seconds that each command took. */
export interface CommandFigures {
  readonly pods: number;
  /** The smaller clique first. */
  readonly plans: readonly PlanFigures[];
  readonly kubectl: number;
  readonly status: number;
  readonly why: number;
  readonly whyWithoutOperator: number;
  readonly topology: number;
}

export interface Results {
  /** The machine, how its clusters differ from stock ones, and the operator's rate limit. */
  readonly machine: string;
  readonly trials: readonly (Trial & Figures)[];
  readonly commands?: CommandFigures;
  readonly memory?: MemoryFigures;
  readonly planner?: readonly PlannerFigures[];
}

export function emptyResults(spreading = true): Results {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${memory}`;
  const cluster = `Kubernetes ${kubernetesVersion}${spreading ? "" : " without default spreading"}`;
  const limit = `runtimeClientConnection ${JSON.stringify(chartConfig().runtimeClientConnection ?? {})}`;
  return {
    machine: `${hardware}, Node ${process.versions.node}, ${cluster}, ${limit}`,
    trials: [],
  };
}

export function loadResults(file: string): Results | undefined {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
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

/** The least value that this share of the values do not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;
}
