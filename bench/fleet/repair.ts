import { setTimeout as sleep } from "node:timers/promises";
import { pods } from "../../src/api/kubernetes/index.ts";
import { messageOf } from "../../src/kube/errors.ts";
import { namespace, type Rig } from "../rig/rig.ts";
import type { Figures } from "./results.ts";

const repairs = 100;
/** For the last replacement to turn Ready, and the next watch to open. */
const pauseMilliseconds = 150;

/** Deletes pods all over the fleet, one at a time and as `kubectl delete` does. */
export async function repair(rig: Rig, names: readonly string[]): Promise<Figures> {
  const count = Math.min(repairs, names.length);
  const repairMilliseconds: number[] = [];
  await rig.settled();
  for (let at = 0; at < count; at++) {
    const name = names[Math.floor((at * names.length) / count)] ?? "";
    const remove = (): Promise<unknown> => rig.api.delete(pods, { namespace, name });
    repairMilliseconds.push(await untilReplaced(rig, remove));
  }
  return { repairMilliseconds };
}

/** A pod is lost while the operator is down, and the clock starts with its new process. */
export async function repairOnRestart(rig: Rig, name: string): Promise<Figures> {
  const { api } = rig;
  await rig.stopOperator();
  await api.delete(pods, { namespace, name });
  await rig.until("the pod to go", async () => !(await api.get(pods, { namespace, name })));
  const milliseconds = await untilReplaced(rig, () => rig.restartOperator());
  return { firstRepairSeconds: milliseconds / 1000 };
}

/** The milliseconds from `act` until a pod is bound. Nothing else may be making pods. */
async function untilReplaced(rig: Rig, act: () => Promise<unknown>): Promise<number> {
  const { resourceVersion } = await rig.api.page(pods, { namespace, limit: 1 });
  let boundAt: number | undefined;
  let ended: string | undefined;
  // To this selector, a pod is added when it is bound.
  const selection = { namespace, resourceVersion, fieldSelector: "spec.nodeName!=" };
  const watch = rig.api.watch(pods, selection, ({ type }) => {
    if (type === "ADDED") boundAt ??= performance.now();
  });
  void watch.done
    .then(() => "it was closed", messageOf)
    .then((why) => {
      ended = why;
    });
  try {
    await sleep(pauseMilliseconds);
    const start = performance.now();
    await act();
    await rig.until("a replacement", () => boundAt !== undefined || ended !== undefined);
    if (boundAt === undefined) throw new Error(`the watch for a replacement ended: ${ended}`);
    if (boundAt < start) throw new Error("a pod was bound before any was missing");
    return boundAt - start;
  } finally {
    watch.cancel();
  }
}
