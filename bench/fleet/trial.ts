import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { podCliqueSets } from "../../src/api/index.ts";
import { kubectlSeconds } from "../rig/kubectl.ts";
import { findLeftover } from "../rig/observe.ts";
import { namespace, type Rig, withRig } from "../rig/rig.ts";
import { nameOf } from "../shapes.ts";
import { deploy, secondsSince } from "./deploy.ts";
import { repair, repairOnRestart } from "./repair.ts";
import type { Figures, Trial } from "./results.ts";
import { rollOut } from "./rollout.ts";

export interface TrialOptions {
  /** Hears each figure as soon as it is known. */
  record(figures: Figures): void;
  /** What follows a large deploy, on its cluster. */
  readonly repair: boolean;
  readonly restart: boolean;
  /** How many edits a rollout makes. */
  readonly repeats: number;
  /** The directory for CPU profiles of the operator. */
  readonly profile?: string;
  readonly spreading: boolean;
}

export function runTrial(trial: Trial, options: TrialOptions): Promise<void> {
  const { measure, pods, gpus } = trial;
  const { record, spreading } = options;
  const operator = trial.driver === "coppice" ? {} : undefined;
  const stockCollector = measure === "delete";
  return withRig({ pods, gpus, operator, stockCollector, spreading }, async (rig) => {
    async function profiled<T>(step: string, work: () => Promise<T>): Promise<T> {
      if (!operator || !options.profile) return work();
      await rig.gauge("startProfile");
      const result = await work();
      await rig.gauge("stopProfile");
      mkdirSync(options.profile, { recursive: true });
      const file = join(options.profile, `${step}-${nameOf(trial)}-${pods}.cpuprofile`);
      copyFileSync(join(rig.home, "operator.cpuprofile"), file);
      return result;
    }
    const names = await profiled("deploy", () =>
      (operator ? deployWithOperator : deploy)(rig, trial, record),
    );
    if (measure === "delete") record(await deleteAll(rig));
    if (measure === "rollout") {
      record(await profiled("rollout", () => rollOut(rig, trial, options.repeats)));
    }
    if (measure !== "scale") return;
    // In the middle, so that a restarted operator comes to it neither first nor last.
    const [lost = ""] = names.splice(names.length / 2, 1);
    if (options.repair && trial.driver !== "bare") {
      record(await profiled("repair", () => repair(rig, names)));
    }
    if (!options.restart || !operator) return;
    record(await rest(rig));
    record(await listWithKubectl(rig));
    record(await restart(rig));
    record(await repairOnRestart(rig, lost));
    record(await edit(rig));
  });
}

async function deployWithOperator(
  rig: Rig,
  trial: Trial,
  record: TrialOptions["record"],
): Promise<string[]> {
  const before = await rig.gauge("watchStalls");
  const names = await deploy(rig, trial, record);
  const after = await rig.gauge("ignoreStalls");
  const { peakMegabytes, stallMilliseconds, stallCpuMilliseconds } = after;
  const cpuSeconds = after.cpuSeconds - before.cpuSeconds;
  const throttled = await rig.throttled();
  record({ cpuSeconds, peakMegabytes, stallMilliseconds, stallCpuMilliseconds, throttled });
  return names;
}

async function listWithKubectl({ sandbox: { binaries, directory } }: Rig): Promise<Figures> {
  if (!binaries.kubectl) throw new Error("kubectl is missing: put it on PATH");
  return { kubectlSeconds: await kubectlSeconds(binaries.kubectl, directory.kubeconfig) };
}

/** An edit that restarts nothing still has every replica planned anew. */
async function edit(rig: Rig): Promise<Figures> {
  await rig.idle();
  const { items } = await rig.api.page(podCliqueSets, { namespace, limit: 1 });
  await rig.gauge("watchStalls");
  for (const { metadata } of items) {
    await rig.api.patch(podCliqueSets, metadata, {
      spec: { template: { terminationDelay: "5h" } },
    });
  }
  await rig.idle();
  return { editStallMilliseconds: (await rig.gauge()).stallMilliseconds };
}

async function rest({ audit, quiet }: Rig): Promise<Figures> {
  await quiet();
  const { position } = audit;
  await sleep(10_000);
  return { restWrites: await audit.since(position) };
}

async function restart(rig: Rig): Promise<Figures> {
  const { position } = rig.audit;
  const start = performance.now();
  await rig.restartOperator();
  await rig.gauge("watchStalls");
  await rig.reconciling();
  const restartSeconds = secondsSince(start);
  await rig.idle();
  await rig.quiet();
  const { peakMegabytes, stallMilliseconds } = await rig.gauge();
  return {
    restartSeconds,
    restartWrites: await rig.audit.since(position),
    restartPeakMegabytes: peakMegabytes,
    restartStallMilliseconds: stallMilliseconds,
  };
}

async function deleteAll({ api, audit, until }: Rig): Promise<Figures> {
  const sets = await api.list(podCliqueSets, { namespace });
  const { position } = audit;
  const start = performance.now();
  for (const { metadata } of sets) await api.delete(podCliqueSets, metadata);
  await until("everything to go", async () => !(await findLeftover(api)), 250);
  return { deleteSeconds: secondsSince(start), deleteWrites: await audit.since(position) };
}
