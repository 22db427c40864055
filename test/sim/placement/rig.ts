/** The real engine on a small, contended cluster in virtual time. */
import {
  clusterTopologyBindings,
  type PodCliqueSet,
  podCliqueSets,
  podGangs,
} from "../../../src/api/index.ts";
import {
  type KubeObject,
  nodes,
  type Pod,
  pods,
  priorityClasses,
  type Resource,
} from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { defaultSettings } from "../../../src/api/settings.ts";
import { createClient } from "../../../src/kube/client.ts";
import type { Clock } from "../../../src/kube/clock.ts";
import { type Logger, silentLogger } from "../../../src/kube/log.ts";
import { isWrite } from "../../../src/kube/transport.ts";
import { startEngine } from "../../../src/operator/engine/engine.ts";
import { MultiMap } from "../../../src/operator/multimap.ts";
import { pinnedNode } from "../../../src/operator/placement/pin.ts";
import { decodeRecord } from "../../../src/operator/placement/record.ts";
import { simulatedNode, topologyBinding } from "../../../src/sandbox/nodes/fleet.ts";
import { startGarbageCollector } from "../model/garbage-collector.ts";
import type { Stored } from "../model/kinds.ts";
import { Network } from "../model/network.ts";
import { createRandom, type Random } from "../model/random.ts";
import { ModelServer, timestamp } from "../model/server.ts";
import { VirtualClock } from "../model/virtual-clock.ts";

const namespace = "default";
const settings = { ...defaultSettings, gangPlacement: true, topologyAware: true };

export class Rig {
  readonly clock: VirtualClock;
  readonly random: Random;
  readonly server: ModelServer;
  /** Every broken promise and logged error. */
  readonly faults: string[] = [];
  /** The operator's writes, such as `patch Pod`. */
  readonly writes: string[] = [];
  /** Whether kube-scheduler turns a pod down for a reason that placement can't see. */
  refuses: (pod: Pod, node: string) => boolean = () => false;
  /** Whether a node's kubelet turns down the pods bound to it. */
  rejects: (node: string) => boolean = () => false;
  /** Milliseconds for one hop between the operator and the API server. */
  latency: () => number = () => this.random.int(1, 20);
  stopMilliseconds: () => number = () => this.random.int(1, 2000);
  scheduleMilliseconds = 100;
  /** The UIDs of the pods bound or pinned to each node. */
  readonly #claims = new MultiMap<string, string>();
  readonly #podsPerNode: number;
  #kill = () => {};
  #writesLeft = Number.POSITIVE_INFINITY;

  constructor(nodeCount: number, seed = 0, podsPerNode = 1) {
    this.#podsPerNode = podsPerNode;
    this.clock = new VirtualClock(seed);
    this.random = createRandom(seed, "rig");
    this.server = new ModelServer(this.clock);
    startGarbageCollector(this.server, this.clock, () => 50);
    this.create(clusterTopologyBindings, topologyBinding);
    this.create(priorityClasses, { metadata: { name: "high" }, value: 10 });
    for (let index = 0; index < nodeCount; index++) {
      this.create(
        nodes,
        simulatedNode("node", index, { resources: { pods: String(podsPerNode) } }),
      );
    }
    this.server.storage.onChange(({ before, object, removed }) => {
      if (object.kind === pods.kind)
        this.#podChanged(before as Pod, object as Stored<Pod>, removed);
    });
    this.#start();
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T): void {
    const body = resource.namespaced
      ? { ...object, metadata: { namespace, ...object.metadata } }
      : object;
    this.server.handle({ verb: "create", resource, ...body.metadata, body }, "user");
  }

  apply(set: PodCliqueSet): void {
    const stored = this.find(podCliqueSets, set.metadata.name);
    if (stored) this.server.patch(stored, { spec: set.spec }, "user");
    else this.create(podCliqueSets, set);
  }

  find<T extends KubeObject>(resource: Resource<T>, name: string) {
    return this.server.storage.get(resource, resource.namespaced ? { namespace, name } : { name });
  }

  delete(resource: Resource, name: string): void {
    const stored = this.find(resource, name);
    if (stored) this.server.delete(stored, {}, "user");
  }

  cordon(indices: readonly number[], unschedulable = true): void {
    for (const index of indices) {
      const node = this.find(nodes, `node-${index}`);
      if (node) this.server.patch(node, { spec: { unschedulable } }, "user");
    }
  }

  /** A set's pods that run and are not terminating. */
  running(set?: string): Stored<Pod>[] {
    return this.server.storage
      .all(pods)
      .filter(({ metadata, status }) => status?.phase === "Running" && !metadata.deletionTimestamp)
      .filter(({ metadata }) => !set || metadata.labels?.[Label.partOf] === set);
  }

  /** The running pod with this hostname. */
  pod(hostname: string): Stored<Pod> {
    const found = this.running().find(({ spec }) => spec.hostname === hostname);
    if (!found) throw new Error(`${hostname} is not running`);
    return found;
  }

  /** Cordons a pod's node and deletes the pod. */
  drain(hostname: string): void {
    const pod = this.pod(hostname);
    this.cordon([Number(pod.spec.nodeName?.slice("node-".length))]);
    this.server.delete(pod, {}, "user");
  }

  wait(seconds: number): Promise<void> {
    return this.clock.advance(seconds * 1000);
  }

  /** Kills the operator. Another starts fifteen seconds later. */
  kill(): void {
    this.#kill();
  }

  /** Kills the operator just after so many more writes. */
  killAfter(writes: number): void {
    this.#writesLeft = writes;
  }

  get killPending(): boolean {
    return Number.isFinite(this.#writesLeft);
  }

  #start(): void {
    let alive = true;
    const network = new Network(this.server, this.clock, "operator", {
      latency: () => this.latency(),
      execute: ({ verb, resource, subresource }, handle) => {
        const response = handle();
        if (!isWrite(verb)) return response;
        this.writes.push([verb, resource.kind, subresource ?? []].flat().join(" "));
        if (alive && this.#writesLeft-- === 0) this.#kill();
        return response;
      },
    });
    this.#kill = () => {
      alive = false;
      this.#writesLeft = Number.POSITIVE_INFINITY;
      network.sever();
      this.clock.after(15_000, () => this.#start());
    };
    const clock: Clock = {
      now: () => this.clock.now(),
      random: this.clock.random,
      after: (milliseconds, callback) => this.clock.after(milliseconds, () => alive && callback()),
    };
    const log: Logger = {
      ...silentLogger,
      error: (fields: string | { err?: Error }) =>
        void this.faults.push(typeof fields === "string" ? fields : `${fields.err?.stack}`),
      child: () => log,
    };
    const events = { record() {}, async stop() {} };
    startEngine({ api: createClient(network, clock), clock, log, settings, events });
  }

  #podChanged(before: Pod | undefined, pod: Stored<Pod>, removed: boolean): void {
    const { uid, name, labels = {}, deletionTimestamp } = pod.metadata;
    const node = pinnedNode(pod.spec);
    if (node && (removed || pod.status?.phase === "Failed")) this.#claims.delete(node, uid);
    if (removed) return;
    if (deletionTimestamp && !before?.metadata.deletionTimestamp) {
      this.#later(uid, this.stopMilliseconds(), (now) =>
        this.server.delete(now, { gracePeriodSeconds: 0 }, "kubelet"),
      );
    } else if (node && !pinnedNode(before?.spec)) {
      if (this.#claims.get(node).size >= this.#podsPerNode)
        this.faults.push(`${name} was pinned to ${node}, which is full`);
      this.#claims.add(node, uid);
      const gang = this.find(podGangs, labels[Label.gang] ?? "");
      const record = decodeRecord(gang?.metadata.annotations?.[Annotation.placement]);
      const recorded = record.nodes[labels[Label.clique] ?? ""]?.[Number(labels[Label.podIndex])];
      // A pin may land just after its set and gang were deleted.
      if (gang && recorded !== node)
        this.faults.push(`${name} was pinned to ${node}, but ${recorded} is recorded`);
      this.#later(uid, this.random.int(1, this.scheduleMilliseconds), (now) =>
        this.#schedule(now, node),
      );
    }
  }

  #schedule(pod: Stored<Pod>, nodeName: string): void {
    if (pod.metadata.deletionTimestamp) return;
    const { storage } = this.server;
    if (this.refuses(pod, nodeName) || this.find(nodes, nodeName)?.spec?.unschedulable) {
      const conditions = [{ type: "PodScheduled", status: "False", reason: "Unschedulable" }];
      storage.put({ ...pod, status: { phase: "Pending", conditions } }, "scheduler");
      return;
    }
    if (this.rejects(nodeName)) {
      const status = { phase: "Failed", message: "Pod was rejected: no healthy devices" };
      storage.put({ ...pod, spec: { ...pod.spec, nodeName }, status }, "kubelet");
      return;
    }
    const lastTransitionTime = timestamp(this.clock.now());
    const conditions = ["PodScheduled", "Ready"].map((type) => ({
      type,
      status: "True",
      lastTransitionTime,
    }));
    storage.put(
      { ...pod, spec: { ...pod.spec, nodeName }, status: { phase: "Running", conditions } },
      "scheduler",
    );
  }

  #later(uid: string, milliseconds: number, act: (pod: Stored<Pod>) => unknown): void {
    this.clock.after(milliseconds, () => {
      const pod = this.server.storage.withUid(uid);
      if (pod) act(pod as Stored<Pod>);
    });
  }
}
