import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { podCliqueSets } from "../../src/api/index.ts";
import { pods } from "../../src/api/kubernetes/index.ts";
import { ensureNamespace } from "../../src/sandbox/install.ts";
import { allSetsReady, findLeftover, isReady, watchReadyPods } from "../rig/observe.ts";
import { namespace, type Rig, withRig } from "../rig/rig.ts";
import { shapes, smallSet } from "../shapes.ts";
import { submit } from "./drivers.ts";
import type { Figures, Trial } from "./results.ts";

export interface TrialOptions {
  /** Hears each figure as soon as it is known. */
  record(figures: Figures): void;
  /** Where to put a CPU profile of the operator's deploy. */
  readonly profile?: string;
}

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

export function runTrial(trial: Trial, options: TrialOptions): Promise<void> {
  const { measure, driver, round } = trial;
  const operator =
    driver === "coppice" || driver === "gangs"
      ? { gangPlacement: driver === "gangs", leaderElection: true }
      : undefined;
  const stockCollector = measure === "delete";
  return withRig({ pods: trial.pods, operator, stockCollector }, async (rig) => {
    if (!operator) return void (await deploy(rig, trial, options));
    const names = await deployWithOperator(rig, trial, options);
    if (measure === "delete") return options.record(await deleteAll(rig));
    if (driver === "gangs" || round > 1) return;
    options.record(await turnUnready(rig, names));
    if (measure !== "scale") return;
    options.record(await rest(rig));
    options.record(await restart(rig));
  });
}

/** Resolves to the pods' names, once the writes have ended. */
async function deploy(rig: Rig, trial: Trial, { record }: TrialOptions): Promise<string[]> {
  const { api, audit } = rig;
  const ready = await watchReadyPods(api);
  try {
    await rig.quiet(1000);
    const { position } = audit;
    const start = performance.now();
    const reached = (share: number): Promise<void> =>
      rig.until("the pods", () => ready.names.size >= trial.pods * share);
    const [, , smallSetSeconds] = await Promise.all([
      submit(api, trial.driver, shapes[trial.shape], trial.pods),
      reached(1).then(async () => {
        record({ seconds: secondsSince(start) });
        await rig.until("the sets", () => allSetsReady(api), 250);
        record({ reportedSeconds: secondsSince(start) });
      }),
      trial.measure === "scale" ? interject(rig, reached) : undefined,
    ]);
    await rig.quiet();
    record({ smallSetSeconds, writes: await audit.since(position, namespace) });
    return [...ready.names];
  } finally {
    ready.stop();
  }
}

async function deployWithOperator(
  rig: Rig,
  trial: Trial,
  options: TrialOptions,
): Promise<string[]> {
  if (options.profile) await rig.gauge("startProfile");
  const before = await rig.gauge("watchStalls");
  const names = await deploy(rig, trial, options);
  const { cpuSeconds, peakMegabytes, stallMilliseconds } = await rig.gauge("ignoreStalls");
  options.record({ cpuSeconds: cpuSeconds - before.cpuSeconds, peakMegabytes, stallMilliseconds });
  if (options.profile) {
    await rig.gauge("stopProfile");
    copyFileSync(join(rig.home, "operator.cpuprofile"), options.profile);
  }
  return names;
}

/** Times a small set, in another namespace, at each quarter of the deploy. */
async function interject(rig: Rig, reached: (share: number) => Promise<void>): Promise<number[]> {
  await ensureNamespace(rig.api, "small");
  return Promise.all(
    [1, 2, 3].map(async (quarter) => {
      await reached(quarter / 4);
      const metadata = { namespace: "small", name: `small-${quarter}` };
      const start = performance.now();
      await rig.api.create(podCliqueSets, { ...smallSet(metadata.name), metadata });
      const done = async (): Promise<boolean> =>
        isReady(await rig.api.get(podCliqueSets, metadata));
      await rig.until("a small set", done, 100);
      return secondsSince(start);
    }),
  );
}

/** The operator's CPU time for each of many single failures, the writes that follow included. */
async function turnUnready(rig: Rig, names: readonly string[]): Promise<Figures> {
  const count = Math.min(40, names.length);
  const chosen = Array.from({ length: count }, (_, at) => Math.floor((at * names.length) / count));
  const status = { conditions: [{ type: "Ready", status: "False" }] };
  const before = await rig.gauge("collectGarbage").then(async () => {
    // The collector's helper threads go on for a moment.
    await sleep(500);
    return rig.gauge();
  });
  for (const name of chosen.flatMap((at) => names[at] ?? [])) {
    const options = { subresource: "status", strategic: true };
    await rig.api.patch(pods, { namespace, name }, { status }, options);
    await sleep(100);
  }
  await rig.quiet(1500);
  const after = await rig.gauge();
  return { unreadyCpuMilliseconds: ((after.cpuSeconds - before.cpuSeconds) * 1000) / count };
}

async function rest({ audit }: Rig): Promise<Figures> {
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
  await sleep(5000);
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
