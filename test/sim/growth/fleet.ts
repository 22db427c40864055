/** The real engine with thousands of pods, in virtual time. All that is around it costs O(1) a write. */
import { type PodCliqueSet, podCliqueSets } from "../../../src/api/index.ts";
import {
  type KubeObject,
  nodes,
  type Pod,
  pods,
  type Resource,
} from "../../../src/api/kubernetes/index.ts";
import { defaultSettings } from "../../../src/api/settings.ts";
import { createClient } from "../../../src/kube/client.ts";
import { type Logger, silentLogger } from "../../../src/kube/log.ts";
import type { Transport } from "../../../src/kube/transport.ts";
import { type Engine, startEngine } from "../../../src/operator/engine/engine.ts";
import { fleetNodes, type NodeTemplate } from "../../../src/sandbox/nodes/fleet.ts";
import type { Stored } from "../model/kinds.ts";
import { Network } from "../model/network.ts";
import { failure, ModelServer, timestamp } from "../model/server.ts";
import { VirtualClock } from "../model/virtual-clock.ts";

export class Fleet {
  readonly clock = new VirtualClock();
  readonly server = new ModelServer(this.clock);
  /** How many pods a quota allows. */
  quota = Infinity;
  /** How many pods exist, and how many have ever started. */
  pods = 0;
  started = 0;

  constructor(count: number, template?: NodeTemplate) {
    for (const node of fleetNodes({ ...template, count })) this.create(nodes, node);
    this.server.storage.onChange(({ before, object, removed }) => {
      if (object.kind !== pods.kind) return;
      this.pods += Number(!before) - Number(removed);
      if (!removed) this.clock.after(50, () => this.#advance(object.metadata.uid));
    });
  }

  start(): Engine {
    const { clock } = this;
    const network = new Network(this.server, clock, "operator", {
      latency: () => 10,
      execute: ({ verb, resource }, handle) =>
        verb === "create" && resource === pods && this.pods >= this.quota
          ? failure(403, "Forbidden", "exceeded quota")
          : handle(),
    });
    const log: Logger = {
      ...silentLogger,
      error(fields: string | { err?: unknown }) {
        throw typeof fields === "string" ? new Error(fields) : fields.err;
      },
      child: () => log,
    };
    const events = { record() {}, async stop() {} };
    const api = createClient(parsing(network), clock);
    return startEngine({ api, clock, log, events, settings: defaultSettings });
  }

  create<T extends KubeObject>(resource: Resource<T>, object: T): void {
    const metadata = { ...object.metadata, ...(resource.namespaced && { namespace: "default" }) };
    const body = { ...object, metadata };
    this.server.handle({ verb: "create", resource, ...metadata, body }, "user");
  }

  apply(set: PodCliqueSet): void {
    const stored = this.server.storage.get(podCliqueSets, {
      namespace: "default",
      ...set.metadata,
    });
    if (stored) this.server.patch(stored, { spec: set.spec }, "user");
    else this.create(podCliqueSets, set);
  }

  wait(seconds: number): Promise<void> {
    return this.clock.advance(seconds * 1000);
  }

  /** Until so many more pods have started. */
  async starting(count: number): Promise<void> {
    const goal = this.started + count;
    await this.clock.advance(3_600_000, () => this.started >= goal);
    if (this.started < goal) throw new Error(`${goal - this.started} pods did not start`);
  }

  setReady(uid: string, ready: boolean): void {
    const pod = this.server.storage.withUid(uid) as Stored<Pod>;
    const lastTransitionTime = timestamp(this.clock.now());
    const conditions = [
      { type: "PodScheduled", status: "True" },
      { type: "Ready", status: ready ? "True" : "False", lastTransitionTime },
    ];
    const status = { ...pod.status, phase: "Running", conditions };
    this.server.storage.put({ ...pod, status }, "kubelet");
  }

  /** Plays kube-scheduler, which takes a nomination on trust, and the kubelet. */
  #advance(uid: string): void {
    const pod = this.server.storage.withUid(uid) as Stored<Pod> | undefined;
    if (!pod) return;
    const { metadata, spec, status } = pod;
    if (metadata.deletionTimestamp) {
      this.server.delete(pod, { gracePeriodSeconds: 0 }, "kubelet");
    } else if (!spec.nodeName && !spec.schedulingGates?.length) {
      const nodeName = status?.nominatedNodeName ?? "node-0";
      this.server.storage.put({ ...pod, spec: { ...spec, nodeName } }, "scheduler");
    } else if (spec.nodeName && status?.phase !== "Running") {
      this.started++;
      this.setReady(uid, true);
    }
  }
}

/** Answers and events are parsed, as from the wire, so that a large object costs its size. */
function parsing(network: Network): Transport {
  const parsed = <T>(value: T): T => JSON.parse(JSON.stringify(value));
  return {
    send: async (request) => parsed(await network.send(request)),
    watch: (request, onEvent) => network.watch(request, (event) => onEvent(parsed(event))),
  };
}
