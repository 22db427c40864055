import { pods } from "../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../src/kube/api.ts";
import { eventually } from "../../test/support/cluster-waits.ts";
import { createNeighbours, createRealisticNodes } from "../rig/neighbours.ts";
import { allSetsReady } from "../rig/observe.ts";
import { withRig } from "../rig/rig.ts";
import { submit } from "./drivers.ts";
import type { MemoryFigures } from "./results.ts";

/** The operator's peak memory as it deploys `count` pods with GPUs among twice as many. */
export function measureMemory(count: number): Promise<MemoryFigures> {
  const size = { pods: count, otherPods: count * 2, nodes: Math.ceil(count / 5) };
  async function populate(api: KubeApi, kubeletPort: number): Promise<void> {
    await createRealisticNodes(api, size.nodes, kubeletPort);
    await createNeighbours(api, size.otherPods, size.nodes);
    const pending = { fieldSelector: "status.phase=Pending", limit: 1 };
    const allRun = async () => (await api.page(pods, pending)).items.length === 0;
    await eventually(allRun, { seconds: 1800 });
  }
  // Default spreading costs kube-scheduler most of a large deploy's time, and the operator nothing.
  return withRig({ pods: count, operator: {}, populate, spreading: false }, async (rig) => {
    const peakAtRest = async (): Promise<number> => {
      await rig.idle();
      await rig.quiet();
      return (await rig.gauge()).peakMegabytes;
    };
    const startMegabytes = await peakAtRest();
    await submit(rig.api, { driver: "coppice", shape: "wide", gpus: true, pods: count });
    await rig.until("the set", () => allSetsReady(rig.api), 1000);
    const deployMegabytes = await peakAtRest();
    const liveHeapMegabytes = (await rig.gauge("collectGarbage")).heapMegabytes;
    await rig.restartOperator();
    await rig.reconciling();
    const restartMegabytes = await peakAtRest();
    return { ...size, startMegabytes, deployMegabytes, restartMegabytes, liveHeapMegabytes };
  });
}
