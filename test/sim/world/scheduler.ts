import { clusterTopologyBindings } from "../../../src/api/index.ts";
import { nodes, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import type { Stored } from "../model/kinds.ts";
import { foreignGate, gpu, namespace, topology } from "../scenario/manifest.ts";
import type { World } from "./world.ts";

const actor = "scheduler";
const nodeNames = ["node-0", "node-1", "node-2", "node-3"];
/** Enough for the largest scenario, so that pods wait only while others fill the nodes. */
export const gpusPerNode = 128;

export interface Scheduler {
  /** Others' pods take all that is free on so many nodes. */
  fillNodes(count: number, milliseconds: number): void;
  /** Those pods leave. */
  heal(): void;
}

export function rackOf(node: string): string {
  return `rack-${Math.floor(nodeNames.indexOf(node) / 2)}`;
}

export function pinnedNode({ spec }: Stored<Pod>): string | undefined {
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return required?.nodeSelectorTerms[0]?.matchFields?.[0]?.values?.[0];
}

/** Binds ungated pods one by one, and stands in for the controller that owns the foreign gate. */
export function startScheduler(world: World): Scheduler {
  const { clock, server, storage } = world;
  const random = world.random(actor);
  const attended = new Set<string>();
  const unschedulable = new Set<string>();
  const fillers = new Set<string>();
  const used = new Map(nodeNames.map((name) => [name, 0]));
  const freeOn = (node: string) => gpusPerNode - (used.get(node) ?? 0);

  function soon(uid: string): void {
    if (attended.has(uid)) return;
    attended.add(uid);
    clock.after(random.int(1, 300), () => {
      attended.delete(uid);
      const pod = storage.withUid(uid) as Stored<Pod> | undefined;
      if (pod && !pod.metadata.deletionTimestamp) attend(pod);
    });
  }

  function attend(pod: Stored<Pod>): void {
    const { schedulingGates: gates = [], nodeName } = pod.spec;
    if (gates.some(({ name }) => name === foreignGate)) liftForeignGate(pod);
    else if (gates.length === 0 && !nodeName) schedule(pod);
  }

  function liftForeignGate(pod: Stored<Pod>): void {
    const rest = pod.spec.schedulingGates?.filter(({ name }) => name !== foreignGate);
    server.patch(pod, { spec: { schedulingGates: rest?.length ? rest : null } }, "quota");
  }

  function schedule(pod: Stored<Pod>): void {
    const pin = pinnedNode(pod);
    const nodeName = (pin ? [pin] : nodeNames).find((node) => freeOn(node) > 0);
    if (nodeName) unschedulable.delete(pod.metadata.uid);
    else if (unschedulable.has(pod.metadata.uid)) return;
    else unschedulable.add(pod.metadata.uid);
    const verdict = nodeName ? { status: "True" } : { status: "False", reason: "Unschedulable" };
    const status = { ...pod.status, conditions: [{ type: "PodScheduled", ...verdict }] };
    storage.put({ ...pod, spec: { ...pod.spec, nodeName }, status }, actor);
  }

  function charge(pod: Stored<Pod> | undefined, sign: number): void {
    const node = pod?.spec.nodeName;
    if (node === undefined || pod?.status?.phase === "Failed") return;
    const gpus = Number(pod?.spec.containers[0].resources?.limits?.[gpu]);
    used.set(node, (used.get(node) ?? 0) + sign * gpus);
  }

  storage.onChange(({ before, object, removed }) => {
    if (object.kind !== pods.kind) return;
    const pod = object as Stored<Pod>;
    const { uid } = pod.metadata;
    charge(before as Stored<Pod>, -1);
    if (!removed) charge(pod, 1);
    if (removed || pod.status?.phase === "Failed") {
      unschedulable.delete(uid);
      for (const waiting of unschedulable) soon(waiting);
    } else if (pod.spec.schedulingGates?.length) {
      if (pod.spec.schedulingGates.some(({ name }) => name === foreignGate)) soon(uid);
    } else if (!pod.spec.nodeName && !unschedulable.has(uid)) soon(uid);
  });

  storage.onRestore(() => {
    used.clear();
    unschedulable.clear();
    for (const pod of storage.all(pods)) {
      charge(pod, 1);
      soon(pod.metadata.uid);
    }
  });

  function leave(uid: string): void {
    const pod = storage.withUid(uid);
    if (pod) storage.remove(pod, "filler");
  }

  addNodes(world);
  return {
    fillNodes(count, milliseconds) {
      for (const nodeName of nodeNames.slice(0, count).filter((node) => freeOn(node) > 0)) {
        const resources = { limits: { [gpu]: String(freeOn(nodeName)) } };
        const spec = {
          nodeName,
          containers: [
            {
              name: "main",
              image: "filler",
              resources: { ...resources, requests: resources.limits },
            },
          ],
        };
        const metadata = { namespace, name: `filler-${fillers.size}` };
        const { uid } = (world.create(pods, { metadata, spec }, "filler").body as Stored).metadata;
        fillers.add(uid);
        clock.after(milliseconds, () => leave(uid));
      }
    },
    heal: () => fillers.forEach(leave),
  };
}

function addNodes(world: World): void {
  const hostLabel = "kubernetes.io/hostname";
  for (const name of nodeNames) {
    const labels = { [hostLabel]: name, [topology.rackLabel]: rackOf(name) };
    const status = {
      allocatable: { cpu: "1000", memory: "1Ti", pods: "1000", [gpu]: String(gpusPerNode) },
      conditions: [{ type: "Ready", status: "True" }],
    };
    world.create(nodes, { metadata: { name, labels }, spec: {}, status }, "admin");
  }
  const levels = [
    { domain: "rack", key: topology.rackLabel },
    { domain: "host", key: hostLabel },
  ];
  world.create(
    clusterTopologyBindings,
    { metadata: { name: topology.name }, spec: { levels } },
    "admin",
  );
}
