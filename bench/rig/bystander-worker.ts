/** The bystander's process. It is sent a `BystanderTask`, then "start" and "stop". */
import { once } from "node:events";
import { leases } from "../../src/api/kubernetes/index.ts";
import { connectTo } from "../../src/kube/connect.ts";
import type { BystanderFigures, BystanderTask } from "./bystander.ts";

const periodMilliseconds = 250;

async function timed(request: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await Promise.allSettled([request()]);
  return performance.now() - start;
}

process.on("disconnect", () => process.exit());
const [{ access, names }] = (await once(process, "message")) as [BystanderTask];
const statuses: number[] = [];
const { api } = connectTo(access, {
  userAgent: "bystander",
  onRequest: ({ status }) => void statuses.push(status),
});
// The first requests pay for connections and for compiling.
await Promise.all(names.slice(0, 2).map((name) => api.get(leases, name)));

const requests: Promise<number>[] = [];
let timer: NodeJS.Timeout | undefined;
process.on("message", async (message) => {
  // On a timer, as waiting for each answer would leave the slowest times with few requests.
  if (message === "start") timer = setInterval(readAndWrite, periodMilliseconds);
  else process.send?.(await stop());
});
process.send?.("ready");

function readAndWrite(): void {
  const turn = requests.length / 2;
  const name = names[turn % names.length] ?? { name: "" };
  requests.push(timed(() => api.get(leases, name)));
  requests.push(timed(() => api.patch(leases, name, { spec: { leaseTransitions: turn + 1 } })));
}

async function stop(): Promise<BystanderFigures> {
  clearInterval(timer);
  return {
    milliseconds: await Promise.all(requests),
    throttled: statuses.filter((status) => status === 429).length,
    failed: statuses.filter((status) => status !== 429 && status !== 200).length,
  };
}
