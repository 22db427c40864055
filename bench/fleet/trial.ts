import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { podCliqueSets } from "../../src/api/index.ts";
import { pods } from "../../src/api/kubernetes/index.ts";
import { ensureNamespace } from "../../src/sandbox/install.ts";
import { startCpuMeter } from "../rig/cpu.ts";
import { allSetsReady, findLeftover, isReady, watchReadyPods } from "../rig/observe.ts";
import { namespace, type Rig, withRig } from "../rig/rig.ts";
import { shapes, smallSet } from "../shapes.ts";
import { submit } from "./drivers.ts";
import { type Figures, median, type Trial } from "./results.ts";

export interface TrialOptions {
  /** Hears each figure as soon as it is known. */
  record(figures: Figures): void;
  /** Where to put a CPU profile of the operator's deploy. */
  readonly profile?: string;
  readonly spreading: boolean;
}

const smallSetPrefix = "small-";

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

export function runTrial(trial: Trial, options: TrialOptions): Promise<void> {
  const { measure, driver, round } = trial;
  const operator =
    driver === "coppice" || driver === "gangs"
      ? { gangPlacement: driver === "gangs", leaderElection: true }
      : undefined;
  const stockCollector = measure === "delete";
  const { spreading } = options;
  return withRig({ pods: trial.pods, operator, stockCollector, spreading }, async (rig) => {
    if (!operator) return void (await deploy(rig, trial, options));
    const names = await deployWithOperator(rig, trial, options);
    if (measure === "delete") return options.record(await deleteAll(rig));
    if (driver === "gangs" || round > 1) return;
    options.record(await turnUnready(rig, names));
    if (measure !== "scale") return;
    options.record(await rest(rig));
    options.record(await restart(rig));
    options.record(await edit(rig));
  });
}

/** Resolves to the pods' names, once the writes have ended. */
async function deploy(rig: Rig, trial: Trial, { record }: TrialOptions): Promise<string[]> {
  const { api, audit } = rig;
  const ready = await watchReadyPods(api, (name) => !name.startsWith(smallSetPrefix));
  try {
    await rig.quiet(1000);
    const { position } = audit;
    const clusterCpu = startCpuMeter(rig.sandbox.controlPlane);
    const start = performance.now();
    const reached = (share: number): Promise<void> =>
      rig.until("the pods", () => ready.names.size >= trial.pods * share);
    const large = trial.measure === "scale";
    const [, , smallSetSeconds, neighbourSeconds] = await Promise.all([
      submit(api, trial.driver, shapes[trial.shape], trial.pods),
      reached(1).then(async () => {
        record({ seconds: secondsSince(start), clusterCpuSeconds: clusterCpu() });
        await rig.until("the sets", () => allSetsReady(api), 250);
        record({ reportedSeconds: secondsSince(start) });
      }),
      large ? interject(rig, "small", reached) : undefined,
      large ? interject(rig, namespace, reached) : undefined,
    ]);
    await rig.quiet();
    const lastWriteSeconds = secondsSince(start) - audit.secondsSinceLastWrite;
    const writes = await audit.since(position, namespace);
    record({ smallSetSeconds, neighbourSeconds, lastWriteSeconds, writes });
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
  const after = await rig.gauge("ignoreStalls");
  const { peakMegabytes, stallMilliseconds, stallCpuMilliseconds } = after;
  const cpuSeconds = after.cpuSeconds - before.cpuSeconds;
  options.record({ cpuSeconds, peakMegabytes, stallMilliseconds, stallCpuMilliseconds });
  if (options.profile) {
    await rig.gauge("stopProfile");
    copyFileSync(join(rig.home, "operator.cpuprofile"), options.profile);
  }
  return names;
}

/** Times a small set at each quarter of the deploy. */
async function interject(
  rig: Rig,
  namespace: string,
  reached: (share: number) => Promise<void>,
): Promise<number[]> {
  await ensureNamespace(rig.api, namespace);
  return Promise.all(
    [1, 2, 3].map(async (quarter) => {
      await reached(quarter / 4);
      const metadata = { namespace, name: `${smallSetPrefix}${quarter}` };
      const start = performance.now();
      await rig.api.create(podCliqueSets, { ...smallSet(metadata.name), metadata });
      const done = async (): Promise<boolean> =>
        isReady(await rig.api.get(podCliqueSets, metadata));
      await rig.until("a small set", done, 100);
      return secondsSince(start);
    }),
  );
}

/** The operator's CPU time for a lone failure or recovery, the writes that follow included. */
async function turnUnready(rig: Rig, names: readonly string[]): Promise<Figures> {
  const spread = (count: number): string[] =>
    Array.from({ length: count }, (_, at) => names[Math.floor((at * names.length) / count)] ?? "");
  const turn = (name: string, ready: string): Promise<unknown> => {
    const status = { conditions: [{ type: "Ready", status: ready }] };
    return rig.api.patch(
      pods,
      { namespace, name },
      { status },
      { subresource: "status", strategic: true },
    );
  };
  // The code must be as warm after a small deploy as after a large one.
  for (const ready of ["False", "True"]) {
    for (const name of spread(Math.min(40, names.length))) await turn(name, ready);
    await rig.quiet(1200);
  }
  await rig.gauge("collectGarbage");
  await rig.idle();
  const costs: number[] = [];
  for (const name of spread(3)) {
    for (const ready of ["False", "True"]) {
      const before = await rig.gauge();
      await turn(name, ready);
      await rig.quiet(1200);
      costs.push(((await rig.gauge()).cpuSeconds - before.cpuSeconds) * 1000);
    }
  }
  return { unreadyCpuMilliseconds: median(costs) };
}

/** An edit that restarts nothing still has every replica planned anew. */
async function edit(rig: Rig): Promise<Figures> {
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
