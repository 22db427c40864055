/** `npm run soak`: churn and API server restarts must leave memory flat, and no object behind. */
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { podCliqueSets } from "../src/api/index.ts";
import { churn, findSurplus } from "./churn.ts";
import { positive } from "./flags.ts";
import { median } from "./fleet/results.ts";
import { total } from "./rig/audit.ts";
import { allSetsReady, findLeftover } from "./rig/observe.ts";
import { namespace, type Rig, withRig } from "./rig/rig.ts";

const { minutes, pause } = new Command("npm run soak --")
  .option("--minutes <n>", "how long to churn", positive, 20)
  .option("--pause <seconds>", "between two changes", positive, 0.5)
  .parse()
  .opts<{ minutes: number; pause: number }>();

const periods = 20;
const periodsPerRestart = 4;
const allowedGrowth = 1.1;

/** Resolves to the operator's live heap after each period. */
async function churnAndSample(rig: Rig): Promise<number[]> {
  const heaps: number[] = [];
  const changes = churn(rig.api);
  const start = Date.now();
  let made = 0;
  console.log("minute  changes  live heap MB  resident MB");
  for (let period = 1; period <= periods; period++) {
    const minute = (period * minutes) / periods;
    do {
      made += Number((await changes.next()).value);
      await sleep(pause * 1000);
    } while (Date.now() < start + minute * 60_000);
    const { heapMegabytes, residentMegabytes } = await rig.gauge("collectGarbage");
    heaps.push(heapMegabytes);
    const cells = [minute.toFixed(1), made, heapMegabytes.toFixed(1), residentMegabytes.toFixed(0)];
    console.log(cells.map((cell, at) => String(cell).padStart([6, 9, 14, 13][at] ?? 0)).join(""));
    if (period % periodsPerRestart === 2) {
      console.log("The API server is killed and started again");
      await rig.sandbox.controlPlane.restartApiServer();
    }
  }
  return heaps;
}

async function within(rig: Rig, seconds: number, holds: () => Promise<boolean>): Promise<boolean> {
  const deadline = Date.now() + seconds * 1000;
  await rig.until("the verdict", async () => Date.now() > deadline || (await holds()), 1000);
  return holds();
}

function verdict(passed: boolean, claim: string): void {
  console.log(`${passed ? "pass" : "FAIL"}  ${claim}`);
  if (!passed) process.exitCode = 1;
}

// Without a Lease to lose, one process lives through every outage, as a test for leaks needs.
const operator = { leaderElection: { enabled: false } };
await withRig({ pods: 1000, operator }, async (rig) => {
  const { api, audit } = rig;
  const heaps = await churnAndSample(rig);
  // The first quarter is spent compiling and filling caches.
  const [early, late] = [median(heaps.slice(5, 10)), median(heaps.slice(-5))];
  const growth = `${early.toFixed(1)} MB in the second quarter, ${late.toFixed(1)} MB in the last`;
  verdict(late <= early * allowedGrowth, `the live heap is flat: ${growth}`);
  verdict(await within(rig, 180, () => allSetsReady(api)), "every set ends up Ready");
  await within(rig, 60, async () => (await findSurplus(api)).length === 0);
  const surplus = await findSurplus(api);
  verdict(
    surplus.length === 0,
    ["the sets have what they declare, and no more", ...surplus].join("; "),
  );

  for (const set of await api.list(podCliqueSets, { namespace })) {
    await api.delete(podCliqueSets, set.metadata);
  }
  await within(rig, 180, async () => !(await findLeftover(api)));
  const left = await findLeftover(api);
  const example = left ? `: ${left.kind} ${left.metadata.name} does` : "";
  verdict(!left, `nothing outlives the sets${example}`);
  console.log(`The operator made ${total(await audit.since(0))} writes`);
});
