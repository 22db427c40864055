/** Kueue admits a Workload as it last saw it, whatever has been edited since. */
import { expect, test } from "vitest";
import { workloads } from "../../../src/api/kueue.ts";
import { QueuedRig, queued, role } from "./queued.ts";

const sized = (gpus: number) => queued({ cliques: [role("a", 2, { gpus })] });

function slowRig(): QueuedRig {
  const rig = new QueuedRig(100);
  rig.kueue.admissionMilliseconds = () => 10_000;
  return rig;
}

const edits = [
  { from: 2, to: 3 },
  { from: 3, to: 2 },
];

test.for(edits)("a new set is edited from $from GPUs to $to as it is admitted", async (gpus) => {
  const rig = slowRig();
  rig.apply(sized(gpus.from));
  await rig.wait(5);
  await rig.run(sized(gpus.to));
  expect(rig.kueue.usage).toBe(2 * gpus.to);
});

test.for(edits)("an update to $from GPUs becomes one to $to as it is admitted", async (gpus) => {
  const rig = slowRig();
  await rig.run(sized(1));
  rig.apply(sized(gpus.from));
  await rig.wait(5);
  await rig.run(sized(gpus.to));
  expect(rig.kueue.usage).toBe(2 * gpus.to);
});

test("quota is given back for both members of a group, though one stops later", async () => {
  const rig = slowRig();
  const group = (gpus: number) =>
    queued({
      cliques: [role("a", 1, { gpus }), role("b", 1, { gpus })],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a", "b"] }],
    });
  await rig.run(group(2));
  const stops = [1000, 5000];
  rig.stopMilliseconds = () => stops.pop() ?? 1;
  await rig.run(group(1));
  expect(rig.kueue.usage).toBe(2);
});

test("no pod starts on quota that a replacement is about to give back", async () => {
  const rig = slowRig();
  await rig.run(sized(2));
  rig.stopMilliseconds = () => 1;
  rig.apply(sized(1));
  while (rig.workloadNames.length < 2) await rig.wait(0.5);
  rig.slowDown(15, ({ verb, resource }) => verb === "delete" && resource === workloads);
  await rig.run(sized(2));
  expect(rig.kueue.usage).toBe(4);
});
