/** Kueue's write that admits a Workload names no version, so an edit can come before it. */
import { expect } from "vitest";
import { podCliqueSets } from "../../src/api/index.ts";
import { foreignWebhook } from "../support/cluster-webhook.ts";
import { gpusAskedBy, gpusOf, queuedGang, workloads } from "../support/kueue.ts";
import { testWithKueue } from "./kueue-manager.ts";

const test = testWithKueue();

const sized = (gpus: number) => queuedGang("w", 2, { gpus, minAvailable: 2 });

/** Applies one size, and the other once Kueue has decided to admit the first. */
async function editDuringAdmission(here, from: number, to: number): Promise<void> {
  const { ns } = here;
  let [isHeld, release] = [false, () => {}];
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  await foreignWebhook(here, ["workloads/status"], async ({ status }, { oldObject }) => {
    if (!status?.admission || oldObject.status?.admission) return;
    isHeld = true;
    await released;
  });
  await ns.apply(sized(from));
  await ns.eventually(() => isHeld);
  await ns.apply(sized(to));
  await ns.eventually(async () => {
    const { metadata, status } = await ns.get(podCliqueSets, "w");
    const waiting = (await ns.list(workloads)).filter((it) => !it.status?.admission);
    return status?.observedGeneration === metadata.generation && gpusAskedBy(waiting) >= 2 * to;
  });
  release();
}

const edits = [
  { from: 2, to: 3 },
  { from: 3, to: 2 },
];

test.for(edits)(
  "a new set is edited from $from GPUs to $to",
  async ({ from, to }, { cluster, ns, queue, onTestFinished }) => {
    await queue.open(8);
    await editDuringAdmission({ cluster, ns, onTestFinished }, from, to);
    await ns.ready("w");
    expect(gpusOf(await queue.rests(2))).toBe(2 * to);
  },
);

test.for(edits)(
  "an update to $from GPUs becomes one to $to",
  async ({ from, to }, { cluster, ns, queue, onTestFinished }) => {
    await queue.open(8);
    await ns.apply(sized(1));
    await queue.rests(2);
    await editDuringAdmission({ cluster, ns, onTestFinished }, from, to);
    await ns.ready("w");
    expect(gpusOf(await queue.rests(2))).toBe(2 * to);
  },
);
