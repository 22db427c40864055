/** A serving gang on KAI that comes to lack a node. */
import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../src/api/index.ts";
import { type Pod, pods, type StringMap } from "../../src/api/kubernetes/index.ts";
import { Label } from "../../src/api/labels.ts";
import { conditionOf, isReady, type TestNamespace, uidsOf } from "../support/cluster.ts";
import { clique, setOf } from "../support/cluster-sets.ts";
import { packed } from "../support/packing.ts";
import { kai } from "./peers.ts";
import { adapt } from "./scenarios.ts";

/** In place of KAI's 60 s, to keep the tests short. */
export const shortGrace = "--default-staleness-grace-period=3s";
/** Long enough for that, and for several of KAI's cycles. */
const outlastSeconds = 12;

async function untilRefused(ns: TestNamespace): Promise<void> {
  await ns.eventually(async () =>
    (await ns.pods()).some((pod) => conditionOf(pod, "PodScheduled")?.reason === "Unschedulable"),
  );
}

/** Of a gang of three, one pod is deleted and its replacement finds no node. */
export async function loseNode(
  ns: TestNamespace,
  { annotations, terminationDelay }: { annotations?: StringMap; terminationDelay?: string } = {},
) {
  const pool = await ns.privateNodes(3);
  const set = setOf("w", { cliques: [clique("a", 3, { annotations })], terminationDelay });
  await ns.apply(adapt(set, kai, ns));
  await ns.ready(ns.name);
  const [lost, ...serving] = await ns.readyPods(3);
  await pool.close([lost.spec.nodeName]);
  await ns.delete(pods, lost.metadata.name);
  await untilRefused(ns);
  return { pool, serving };
}

export type Sleeper = "clique" | "group" | "group packed in a rack";

/** Beside a serving pod, a role of two pods wakes from 0. Only one node is free. */
export async function wakeWithoutRoom(ns: TestNamespace, sleeper: Sleeper) {
  const pool = await ns.privateNodes(3);
  const constraint = sleeper === "group packed in a rack" ? packed({ required: "rack" }) : {};
  const group = { name: "x", cliqueNames: ["b"], replicas: 1, minAvailable: 1, ...constraint };
  const cliques = [clique("a"), clique("b", 2)];
  const groups = sleeper === "clique" ? undefined : [group];
  await ns.apply(adapt(setOf("w", { cliques, podCliqueScalingGroups: groups }), kai, ns));
  const first = await ns.readyPods(3);
  await scale(ns, sleeper, 0);
  const serving = await ns.readyPods(1);
  const freed = first.filter((pod) => pod.metadata.labels[Label.clique] !== `${ns.name}-0-a`);
  await pool.close([freed[0].spec.nodeName]);
  await scale(ns, sleeper, sleeper === "clique" ? 2 : 1);
  await untilRefused(ns);
  return { pool, serving };
}

function scale(ns: TestNamespace, sleeper: Sleeper, replicas: number): Promise<void> {
  return sleeper === "clique"
    ? ns.scale(podCliques, `${ns.name}-0-b`, replicas)
    : ns.scale(podCliqueScalingGroups, `${ns.name}-0-x`, replicas);
}

async function survivorsOf(ns: TestNamespace, serving: readonly Pod[]): Promise<string[]> {
  return uidsOf((await ns.pods()).filter(isReady)).filter((uid) => uidsOf(serving).includes(uid));
}

export function expectKept(
  ns: TestNamespace,
  serving: readonly Pod[],
  seconds = outlastSeconds,
): Promise<void> {
  const check = async () => expect(await survivorsOf(ns, serving)).toEqual(uidsOf(serving));
  return ns.stays(check, seconds);
}

export function expectGone(ns: TestNamespace, serving: readonly Pod[]): Promise<void> {
  return ns.eventually(async () => expect(await survivorsOf(ns, serving)).toEqual([]));
}

export async function boundPods(ns: TestNamespace): Promise<number> {
  return (await ns.pods()).filter((pod) => pod.spec?.nodeName).length;
}
