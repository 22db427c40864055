import { podCliqueSets } from "../../src/api/index.ts";
import type { PodSpec } from "../../src/api/kubernetes/index.ts";
import { ensureNamespace } from "../../src/sandbox/install.ts";
import { startBystander } from "../rig/bystander.ts";
import { startCpuMeter } from "../rig/cpu.ts";
import { allSetsReady, isReady, watchReadyPods } from "../rig/observe.ts";
import { namespace, type Rig } from "../rig/rig.ts";
import { podSpecOf, smallSet } from "../shapes.ts";
import { submit } from "./drivers.ts";
import type { Figures, Trial } from "./results.ts";

const smallSetPrefix = "small-";
const otherNamespace = "small";

export const secondsSince = (start: number): number => (performance.now() - start) / 1000;

/** Resolves to the pods' names, in the order that they turned Ready, once the writes have ended. */
export async function deploy(
  rig: Rig,
  trial: Trial,
  record: (figures: Figures) => void,
): Promise<string[]> {
  const { api, audit } = rig;
  await ensureNamespace(api, otherNamespace);
  const bystander = await startBystander(rig.sandbox);
  const ready = await watchReadyPods(api, (pod) => !pod.metadata.name.startsWith(smallSetPrefix));
  try {
    await rig.settled();
    const { position } = audit;
    const clusterCpu = startCpuMeter(rig.sandbox.controlPlane);
    const start = performance.now();
    const reached = (share: number): Promise<void> =>
      rig.until("the pods", () => ready.names.size >= trial.pods * share);
    const allReady = Promise.all([submit(api, trial), reached(1)]);
    const smallSets = (namespace: string): Promise<number[]> | undefined =>
      trial.measure === "scale" && trial.driver === "coppice"
        ? interject(rig, namespace, podSpecOf(trial), reached)
        : undefined;
    const [, answers, smallSetSeconds, neighbourSeconds] = await Promise.all([
      allReady.then(async () => {
        record({ seconds: secondsSince(start), clusterCpuSeconds: clusterCpu() });
        await rig.until("the sets", () => allSetsReady(api), 250);
        record({ reportedSeconds: secondsSince(start) });
      }),
      bystander.during(allReady),
      smallSets(otherNamespace),
      smallSets(namespace),
    ]);
    await rig.quiet();
    const lastWriteSeconds = secondsSince(start) - audit.secondsSinceLastWrite;
    const writes = await audit.since(position, namespace);
    record({ bystander: answers, smallSetSeconds, neighbourSeconds, lastWriteSeconds, writes });
    return [...ready.names];
  } finally {
    ready.stop();
    bystander.stop();
  }
}

/** Times a small set at each quarter of the deploy. */
function interject(
  rig: Rig,
  namespace: string,
  spec: PodSpec,
  reached: (share: number) => Promise<void>,
): Promise<number[]> {
  return Promise.all(
    [1, 2, 3].map(async (quarter) => {
      await reached(quarter / 4);
      const metadata = { namespace, name: `${smallSetPrefix}${quarter}` };
      const start = performance.now();
      await rig.api.create(podCliqueSets, { ...smallSet(metadata.name, spec), metadata });
      const done = async (): Promise<boolean> =>
        isReady(await rig.api.get(podCliqueSets, metadata));
      await rig.until("a small set", done, 100);
      return secondsSince(start);
    }),
  );
}
