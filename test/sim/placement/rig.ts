/** The real engine on a small, contended cluster in virtual time. */
import { expect } from "vitest";
import {
  clusterTopologyBindings,
  type PodCliqueSet,
  podCliqueSets,
} from "../../../src/api/index.ts";
import {
  type KubeObject,
  nodes,
  type Pod,
  pods,
  priorityClasses,
  type Resource,
} from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { defaultSettings, type Settings } from "../../../src/api/settings.ts";
import { createClient } from "../../../src/kube/client.ts";
import type { Clock } from "../../../src/kube/clock.ts";
import type { EventRecorder } from "../../../src/kube/events.ts";
import { type Logger, silentLogger } from "../../../src/kube/log.ts";
import { isWrite } from "../../../src/kube/transport.ts";
import { startEngine } from "../../../src/operator/engine/engine.ts";
import { simulatedNode, topologyBinding } from "../../../src/sandbox/nodes/fleet.ts";
import { misleadingPod } from "../checks/nominations.ts";
import { isGated, isUnschedulable, isVictim } from "../checks/unit-state.ts";
import { startGarbageCollector } from "../model/garbage-collector.ts";
import type { Stored } from "../model/kinds.ts";
import { KubeScheduler } from "../model/kube-scheduler.ts";
import { Network } from "../model/network.ts";
import { createRandom, type Random } from "../model/random.ts";
import { ModelServer, timestamp } from "../model/server.ts";
import type { Change } from "../model/storage.ts";
import { VirtualClock } from "../model/virtual-clock.ts";
import { type Priority, priorities } from "../scenario/scenario.ts";

const namespace = "default";

export class Rig {
  readonly clock: VirtualClock;
  readonly random: Random;
  readonly server: ModelServer;
  readonly scheduler: KubeScheduler;
  /** Every broken rule and logged error. */
  readonly faults: string[] = [];
  /** The operator's writes, such as `patch Pod`. */
  readonly writes: string[] = [];
  /** The pods that it has preempted, by hostname, or by name if they are in no set. */
  readonly victims: string[] = [];
  /** Its events, such as `Preempted on batch-0: ...`. */
  readonly events: string[] = [];
  /** Whether a node's kubelet turns down the pods bound to it. */
  rejects: (node: string) => boolean = () => false;
  /** Milliseconds for one hop between the operator and the API server. */
  latency: () => number = () => this.random.int(1, 20);
  stopMilliseconds: () => number = () => this.random.int(1, 2000);
  scheduleMilliseconds = 100;
  /** By UID, the node that a pod was released for, while it is there or on its way. */
  readonly #givenNodes = new Map<string, string>();
  #refuses: (pod: Pod, node: string) => boolean = () => false;
  #submitted = 0;
  readonly #podsPerNode: number;
  readonly #settings: Settings;
  #kill = () => {};
  #writesLeft = Number.POSITIVE_INFINITY;

  constructor(nodeCount: number, seed = 0, podsPerNode = 1, settings: Partial<Settings> = {}) {
    this.#settings = { ...defaultSettings, ...settings };
    this.#podsPerNode = podsPerNode;
    this.clock = new VirtualClock(seed);
    this.random = createRandom(seed, "rig");
    this.server = new ModelServer(this.clock);
    this.server.release = seed % 2 === 0 ? "1.34" : "1.35";
    this.scheduler = new KubeScheduler(this.server, this.clock, {
      random: this.random,
      slowness: () => this.scheduleMilliseconds,
      refuses: (pod, node) => this.#refuses(pod, node),
    });
    startGarbageCollector(this.server, this.clock, () => 50);
    this.create(clusterTopologyBindings, topologyBinding);
    for (const [name, spec] of Object.entries(priorities))
      this.create(priorityClasses, { metadata: { name }, ...spec });
    for (let index = 0; index < nodeCount; index++) {
      this.create(
        nodes,
        simulatedNode("node", index, { resources: { pods: String(podsPerNode) } }),
      );
    }
    this.server.storage.onChange((change) => {
      if (change.object.kind === pods.kind) this.#podChanged(change);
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

  /** Creates ordinary pods, named `batch-0` and on, whose set is `batch` to `running`. */
  submit(count: number, priorityClassName?: Priority, labels = {}): void {
    const spec = { containers: [{ name: "main", image: "job" }], priorityClassName };
    for (let left = count; left > 0; left--) {
      const name = `batch-${this.#submitted++}`;
      this.create(pods, {
        metadata: { name, labels: { [Label.partOf]: "batch", ...labels } },
        spec,
      });
    }
  }

  /** From now on, kube-scheduler turns these pods down for a reason that the operator can't see. */
  refuse(which: (pod: Pod, node: string) => boolean): void {
    this.#refuses = which;
    this.scheduler.retry();
  }

  /** From now on, the API server turns these requests of the operator's down, as a quota or policy would. */
  forbid(which: (request) => boolean): void {
    const handle = this.server.handle.bind(this.server);
    const body = {
      kind: "Status",
      status: "Failure",
      code: 403,
      reason: "Forbidden",
      message: "forbidden",
    };
    this.server.handle = (request, actor) =>
      actor === "operator" && which(request) ? { status: 403, body } : handle(request, actor);
  }

  /** A webhook holds up these writes, and changes nothing. */
  slowDown(seconds: number, matches: (request) => boolean): void {
    this.server.webhooks.add({ matches, delay: seconds * 1000, review: (object) => object });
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
    const events: EventRecorder = {
      record: ({ on, reason, message }) =>
        void this.events.push(`${reason} on ${on.name}: ${message}`),
      async stop() {},
    };
    const settings = this.#settings;
    startEngine({ api: createClient(network, clock), clock, log, settings, events });
  }

  #podChanged(change: Change): void {
    const [was, pod] = [change.before as Stored<Pod> | undefined, change.object as Stored<Pod>];
    const { uid, name, deletionTimestamp } = pod.metadata;
    if (change.actor === "operator" && was) {
      const misleading = misleadingPod(change);
      if (misleading) this.faults.push(misleading.message);
      if (isGated(was) && !isGated(pod)) this.#released(pod);
      if (deletionTimestamp && !was.metadata.deletionTimestamp) {
        if (isVictim(pod)) this.victims.push(pod.spec.hostname ?? name);
        else if (!pod.metadata.ownerReferences) this.faults.push(`${name} was deleted unmarked`);
      }
    }
    const { nodeName } = pod.spec;
    const strayed = isUnschedulable(pod) || (nodeName && nodeName !== this.#givenNodes.get(uid));
    if (change.removed || strayed || pod.status?.phase === "Failed") this.#givenNodes.delete(uid);
    if (change.removed || !was) return;
    if (deletionTimestamp && !was.metadata.deletionTimestamp) {
      this.#later(uid, this.stopMilliseconds(), (now) =>
        this.server.delete(now, { gracePeriodSeconds: 0 }, "kubelet"),
      );
    } else if (nodeName && !was.spec.nodeName) this.#later(uid, 0, (now) => this.#run(now));
  }

  #released({ metadata, status }: Stored<Pod>): void {
    const node = status?.nominatedNodeName;
    if (!node) return;
    if ([...this.#givenNodes.values()].filter((it) => it === node).length >= this.#podsPerNode)
      this.faults.push(`${metadata.name} was released for ${node}, which other pods were given`);
    this.#givenNodes.set(metadata.uid, node);
  }

  #run(pod: Stored<Pod>): void {
    const lastTransitionTime = timestamp(this.clock.now());
    const conditions = ["PodScheduled", "Ready"].map((type) => ({
      type,
      status: "True",
      lastTransitionTime,
    }));
    const outcome = this.rejects(pod.spec.nodeName ?? "")
      ? { phase: "Failed", message: "Pod was rejected: no healthy devices" }
      : { phase: "Running", conditions };
    this.server.storage.put({ ...pod, status: { ...pod.status, ...outcome } }, "kubelet");
  }

  #later(uid: string, milliseconds: number, act: (pod: Stored<Pod>) => unknown): void {
    this.clock.after(milliseconds, () => {
      const pod = this.server.storage.withUid(uid);
      if (pod) act(pod as Stored<Pod>);
    });
  }
}

/** Plays once for each `stride`-th write at which the operator could be killed. */
export async function atEveryWrite(
  play: (writes: number) => Promise<Rig>,
  stride = 1,
): Promise<void> {
  for (let writes = 1; ; writes += process.env.PLACEMENT_EVERY_WRITE ? 1 : stride) {
    const rig = await play(writes);
    expect(rig.faults, `killed after ${writes} writes`).toEqual([]);
    if (rig.killPending) return void expect(writes).toBeGreaterThan(5);
  }
}
