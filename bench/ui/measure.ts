import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Page } from "playwright-core";
import { pods } from "../../src/api/kubernetes/index.ts";
import { selectorOf, setLabels } from "../../src/api/labels.ts";
import { executable } from "../../src/sandbox/operator.ts";
import { type FilledCluster, namespace, runningStatus } from "./cluster.ts";

export interface View {
  readonly name: string;
  readonly path: string;
  /** Matches only what is drawn from the cluster's data. */
  readonly drawn: string;
}

export function viewsOf(set: string): View[] {
  return [
    { name: "Fleet", path: "/", drawn: ".fleet-row" },
    { name: "Set", path: `/sets/${namespace}/${set}`, drawn: ".gang, .tile" },
    { name: "Topology", path: "/topology", drawn: ".topology-domain, .topology-node" },
  ];
}

export interface Opened {
  readonly page: Page;
  readonly server: ChildProcess;
  /** From the start of the process. */
  readonly seconds: number;
  /** That the page has got over its socket so far. */
  bytes(): number;
}

/** Starts `coppice ui`, and opens a view in a new profile. */
export async function withView<T>(
  browser: Browser,
  { kubeconfig }: FilledCluster,
  { path, drawn }: View,
  use: (opened: Opened) => Promise<T>,
): Promise<T> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  let bytes = 0;
  page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => {
      bytes += Buffer.byteLength(payload);
    }),
  );
  const startedAt = performance.now();
  const args = [executable, "ui", "--kubeconfig", kubeconfig, "--port", "0"];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  try {
    const failed = exited.then(() => Promise.reject(new Error("coppice ui ended")));
    const [link] = await Promise.race([once(createInterface(server.stdout), "line"), failed]);
    const { origin, hash } = new URL(link);
    await page.goto(origin + path + hash, { waitUntil: "commit" });
    await page.evaluate(`new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error("no paint in 5 minutes")), 300_000);
      const painted = () => requestAnimationFrame(() => setTimeout(resolve));
      const look = () => document.querySelector(${JSON.stringify(drawn)}) ? painted() : setTimeout(look, 20);
      look();
    })`);
    const seconds = (performance.now() - startedAt) / 1000;
    return await use({ page, server, seconds, bytes: () => bytes });
  } finally {
    await page.close();
    server.kill();
    await exited;
  }
}

export interface EventCost {
  readonly serverMilliseconds: number;
  readonly pageMilliseconds: number;
  readonly bytes: number;
}

/** Far enough apart that no two are coalesced. */
const eventInterval = 400;
const warmUpEvents = 6;

/** The mean cost of one pod of the set turning unready, or Ready again. */
export async function eventCost(
  { api }: FilledCluster,
  { page, server, bytes }: Opened,
  set: string,
  events: number,
): Promise<EventCost> {
  const labelSelector = selectorOf(setLabels(set));
  const [pod] = (await api.page(pods, { namespace, labelSelector, limit: 1 })).items;
  if (!pod) throw new Error(`${set} has no pods`);
  const flip = async (count: number): Promise<void> => {
    for (let event = 0; event < count; event++) {
      const status = runningStatus(0, event % 2 === 1);
      await api.patch(pods, pod.metadata, { status }, { subresource: "status" });
      await sleep(eventInterval);
    }
  };
  const devTools = await page.context().newCDPSession(page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  const read = async (): Promise<EventCost> => {
    const { metrics } = await devTools.send("Performance.getMetrics");
    const seconds = metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN;
    return { serverMilliseconds: cpuOf(server), pageMilliseconds: seconds * 1000, bytes: bytes() };
  };
  await flip(warmUpEvents);
  const before = await read();
  await flip(events);
  const after = await read();
  const mean = (key: keyof EventCost): number => (after[key] - before[key]) / events;
  return {
    serverMilliseconds: mean("serverMilliseconds"),
    pageMilliseconds: mean("pageMilliseconds"),
    bytes: mean("bytes"),
  };
}

/** Milliseconds, of all its threads. */
function cpuOf({ pid }: ChildProcess): number {
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) =>
      Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8"), 10),
    )
    .reduce((sum, nanoseconds) => sum + nanoseconds / 1e6, 0);
}

export function peakMegabytesOf({ pid }: ChildProcess): number {
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024;
}
