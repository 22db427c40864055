import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeApi } from "../../src/kube/api.ts";
import { ensureNamespace } from "../../src/sandbox/install.ts";
import type { Fleet } from "../../src/sandbox/nodes/fleet.ts";
import type { SandboxOperator } from "../../src/sandbox/operator.ts";
import type { ConfigDocument } from "../../src/sandbox/operator-config.ts";
import { type Sandbox, startSandbox } from "../../src/sandbox/sandbox.ts";
import { nodeLabels } from "../shapes.ts";
import { AuditLog } from "./audit.ts";
import { chartConfig, chartNodeOptions, installChartAccess, operatorUser } from "./chart.ts";
import { startCpuMeter } from "./cpu.ts";
import { type Command, gauge, probeEnvironment, type Reading } from "./gauge.ts";
import { flagsWithoutSpreading } from "./scheduler.ts";

export const namespace = "bench";
/** About twice what a cluster at rest uses. */
const restingCores = 0.3;

export interface RigOptions {
  /** The nodes get room for this many. */
  readonly pods: number;
  /** Whether each of them takes a GPU. */
  readonly gpus?: boolean;
  /** Without it, the cluster runs no operator. Its keys replace those of the chart's `config`. */
  readonly operator?: ConfigDocument;
  /** Leaves kube-controller-manager, and so the garbage collector, its default rate limit. */
  readonly stockCollector?: boolean;
  /** With false, kube-scheduler does not spread the pods of a Service unasked. */
  readonly spreading?: boolean;
  /** Makes the nodes, in place of the usual ones, and whatever else precedes the operator. */
  populate?(api: KubeApi, kubeletPort: number): Promise<void>;
}

/** A fresh cluster with instruments on it. */
export interface Rig {
  readonly api: KubeApi;
  readonly sandbox: Sandbox;
  readonly audit: AuditLog;
  /** Holds the instruments' files. */
  readonly home: string;
  gauge(command?: Command): Promise<Reading>;
  /** How many of the operator's requests have had a 429 since it started. */
  throttled(): Promise<number>;
  /** With SIGTERM, so that it gives up its Lease. */
  stopOperator(): Promise<void>;
  /** Resolves once the new process is up; `reconciling` says when it has its caches. */
  restartOperator(): Promise<void>;
  reconciling(): Promise<void>;
  /** Polls, and fails if a part of the cluster dies or half an hour passes. */
  until(what: string, holds: () => boolean | Promise<boolean>, every?: number): Promise<void>;
  /** Resolves once the operator has used next to no CPU for a second. */
  idle(): Promise<void>;
  /** Resolves once the whole cluster has, and nothing has been written in that second. */
  settled(): Promise<void>;
  /** Resolves once nothing has been written for this long. */
  quiet(milliseconds?: number): Promise<void>;
}

export async function withRig<T>(options: RigOptions, use: (rig: Rig) => Promise<T>): Promise<T> {
  const home = mkdtempSync(join(tmpdir(), "coppice-bench-"));
  let sandbox: Sandbox | undefined;
  try {
    const audit = new AuditLog(home, operatorUser);
    const stock = options.stockCollector ? ["--kube-api-qps=20", "--kube-api-burst=30"] : [];
    sandbox = await startSandbox({
      nodes: options.populate ? { count: 0 } : nodesFor(options),
      flags: {
        "kube-apiserver": audit.serverFlags,
        "kube-controller-manager": stock,
        "kube-scheduler": options.spreading === false ? flagsWithoutSpreading(home) : [],
      },
    });
    await ensureNamespace(sandbox.api, namespace);
    await options.populate?.(sandbox.api, sandbox.kubeletPort);
    const operator = options.operator && (await startOperator(sandbox, options.operator, home));
    const rig = assemble(sandbox, audit, home, operator);
    if (operator) await rig.reconciling();
    return await use(rig);
  } finally {
    await sandbox?.stop();
    rmSync(home, { recursive: true, force: true });
  }
}

/** Nodes have 8 GPUs, and a fifth more than the pods take. Without GPUs there are always 100. */
function nodesFor({ pods, gpus }: RigOptions): Fleet {
  if (gpus) return { count: Math.ceil((1.2 * pods) / 8), labels: nodeLabels };
  const room = String(Math.max(110, Math.ceil((1.1 * pods) / 100)));
  return { count: 100, labels: nodeLabels, resources: { pods: room } };
}

async function startOperator(
  sandbox: Sandbox,
  overrides: ConfigDocument,
  home: string,
): Promise<SandboxOperator> {
  return sandbox.startOperator({
    config: { ...chartConfig(), ...overrides },
    access: await installChartAccess(sandbox),
    env: probeEnvironment(home, chartNodeOptions()),
  });
}

function assemble(
  sandbox: Sandbox,
  audit: AuditLog,
  home: string,
  maybeOperator: SandboxOperator | undefined,
): Rig {
  let starts = 1;
  let failure: Error | undefined;
  void sandbox.failed.then((error) => {
    failure = error;
  });
  const operator = (): SandboxOperator => {
    if (!maybeOperator) throw new Error("this cluster has no operator");
    return maybeOperator;
  };
  const until: Rig["until"] = async (what, holds, every = 20) => {
    for (const deadline = Date.now() + 30 * 60_000; !(await holds()); await sleep(every)) {
      if (failure) throw failure;
      if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    }
  };
  return {
    api: sandbox.api,
    sandbox,
    audit,
    home,
    until,
    gauge: (command = "read") => gauge(home, operator().process.pid, command),
    async throttled() {
      const metrics = await (await fetch(operator().metricsUrl)).text();
      const counts = metrics.matchAll(/^coppice_api_requests_total\{.*code="429".*\} (\d+)$/gm);
      return [...counts].reduce((sum, [, count]) => sum + Number(count), 0);
    },
    stopOperator: () => operator().stop("SIGTERM"),
    async restartOperator() {
      starts++;
      await operator().start();
    },
    reconciling() {
      const log = (): string => readFileSync(operator().process.logFile, "utf8");
      return until("the operator", () => log().split('"msg":"Reconciling"').length > starts, 100);
    },
    idle() {
      let last = -Infinity;
      const rests = async (): Promise<boolean> => {
        const before = last;
        last = (await gauge(home, operator().process.pid, "read")).cpuSeconds;
        return last - before < 0.05;
      };
      return until("the operator to rest", rests, 1000);
    },
    settled() {
      const operatorCpu = async (): Promise<number> =>
        maybeOperator ? (await gauge(home, maybeOperator.process.pid, "read")).cpuSeconds : 0;
      return until("the cluster to settle", async () => {
        const [{ position }, before] = [audit, await operatorCpu()];
        const clusterCpu = startCpuMeter(sandbox.controlPlane);
        await sleep(1000);
        const used = [...Object.values(clusterCpu()), (await operatorCpu()) - before];
        return audit.position === position && used.reduce((a, b) => a + b) < restingCores;
      });
    },
    quiet(milliseconds = 2000) {
      let last = { position: audit.position, at: Date.now() };
      return until("the writes to end", () => {
        if (audit.position !== last.position) last = { position: audit.position, at: Date.now() };
        return Date.now() - last.at >= milliseconds;
      });
    },
  };
}
