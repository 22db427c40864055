import { podCliques } from "../../../src/api/index.ts";
import type { Pod, PodSpec } from "../../../src/api/kubernetes/index.ts";
import { gangGate } from "../../../src/api/labels.ts";
import type { Action } from "../../../src/plan/actions/actions.ts";
import type { GangRequest } from "../../../src/plan/actions/gang-request.ts";
import { sumOf } from "../../../src/plan/data/collections.ts";
import { timestamp } from "../../../src/plan/data/text.ts";
import { projectGang } from "../../../src/plan/snapshot/project.ts";
import { projectPod } from "../../../src/plan/snapshot/project-pod.ts";
import type { PodView } from "../../../src/plan/snapshot/views.ts";
import { nameDigest } from "../../../src/plan/snapshot/views.ts";
import { Cache } from "../../../src/scheduler/cache.ts";
import { runCycle } from "../../../src/scheduler/cycle.ts";
import { nodeFacts } from "../../../src/scheduler/fit/host.ts";
import { keepingRoom } from "../../../src/scheduler/placeholders.ts";
import { type PodInfo, podInfoOf } from "../../../src/scheduler/pod-info.ts";
import { Queue } from "../../../src/scheduler/queue.ts";
import { writesOf } from "../../../src/scheduler/writes.ts";
import { mergePatch, patched, stored } from "../../sim/model/json.ts";

export const namespace = "test";
export const keys = {
  zone: "topology.kubernetes.io/zone",
  rack: "rack",
  host: "kubernetes.io/hostname",
};

export interface PodOptions {
  /** By default 8, a whole node. */
  readonly gpus?: number;
  readonly priority?: number;
  readonly spec?: Partial<PodSpec>;
  readonly labels?: Record<string, string>;
  /** In seconds. */
  readonly age?: number;
}

export interface GangOptions extends PodOptions {
  /** By default, all of its pods. */
  readonly minimum?: number;
  /** The nodes on which its first pods run. The others are gated. */
  readonly on?: string;
  readonly required?: keyof typeof keys;
  /** Makes it a scaled gang, in the set of this base gang. */
  readonly base?: string;
  /** It need not wait for `base`, which is the gang of a role that joins its set replica. */
  readonly ownBase?: boolean;
  /** The GPUs of each pod of a second clique, which are named `<gang>-b<index>`. */
  readonly second?: readonly number[];
  /** The planner does not let it go. */
  readonly heldBack?: boolean;
  /** Its set still has objects to create. */
  readonly growing?: boolean;
  readonly hasRun?: boolean;
}

type Place = Pick<PodView, "set" | "gang" | "clique" | "index" | "address">;
interface Entry {
  readonly pod: Pod;
  readonly place: Place | undefined;
  readonly view: PodView | undefined;
  readonly info: PodInfo;
}

export const words = (text = ""): string[] => text.split(" ").filter(Boolean);

function specOf({ gpus = 8, priority = 0, spec }: PodOptions): PodSpec {
  const requests = { cpu: 1, ...(gpus > 0 && { "nvidia.com/gpu": gpus }) };
  return { containers: [{ name: "main", resources: { requests } }], priority, ...spec };
}

/** The scheduler, between a stand-in for the planner and one for the API server. A name is a UID. */
export class World {
  now = Date.parse("2030-01-01T00:00:00Z");
  cache = new Cache();
  queue = new Queue();
  readonly #pods = new Map<string, Entry>();
  readonly #gangs = new Map<string, { object; options: GangOptions; cliques }>();
  readonly #facts: ((cache: Cache) => void)[] = [];

  /** Something that a restarted operator learns again. */
  know(fact: (cache: Cache) => void): void {
    this.#facts.push(fact);
    fact(this.cache);
  }

  /** It has eight GPUs. `r0.a` is in rack `r0`, which is all of zone `r0`. */
  addNode(name: string): void {
    const [domain = ""] = name.split(".");
    const labels = { [keys.zone]: domain, [keys.rack]: domain, [keys.host]: name };
    const status = { allocatable: { pods: 110, cpu: 64, "nvidia.com/gpu": 8 } };
    this.know((cache) => {
      cache.cluster.setNode(nodeFacts({ metadata: { name, labels }, spec: {}, status }));
      cache.nodeChanged(name);
    });
  }

  addPod(name: string, nodeName: string | undefined, options: PodOptions, place?: Place): void {
    const schedulingGates = place && !nodeName ? [{ name: gangGate }] : undefined;
    const spec = { ...specOf(options), nodeName, schedulingGates };
    this.#put(name, { metadata: this.#metadata(name, options), spec }, place);
  }

  addGang(name: string, size: number, options: GangOptions): void {
    const { minimum = size, gpus = 8, second = [], base, hasRun = !!options.on } = options;
    const group = base && { group: "x", groupReplica: this.#gangs.size };
    const cliques = [
      { name: `${name}-`, clique: "a", minimum, sizes: Array(size).fill(gpus) },
      { name: `${name}-b`, clique: "b", minimum: second.length, sizes: second },
    ]
      .filter(({ sizes }) => sizes.length > 0)
      .map(({ clique, ...rest }) => ({ ...rest, address: { replica: 0, ...group, clique } }));
    const metadata = this.#metadata(name, options);
    const podgroups = cliques.map((it) => ({
      name: it.name,
      minReplicas: it.minimum,
      podReferences: [],
    }));
    const status = hasRun ? { lastScheduled: metadata.creationTimestamp } : undefined;
    this.#gangs.set(name, { object: { metadata, spec: { podgroups }, status }, options, cliques });
    this.#showGang(name);
    const nodes = words(options.on);
    for (const { name: clique, address, sizes } of cliques) {
      for (const [index, gpus] of sizes.entries()) {
        const place = { set: base ?? name, gang: name, clique, index, address };
        this.addPod(`${clique}${index}`, nodes.shift(), { ...options, gpus }, place);
      }
    }
  }

  /** The successor of `g-0` is `g-0'`. */
  addSuccessor(name: string): void {
    const { place } = this.#entry(name);
    this.addPod(`${name}'`, undefined, { ...this.#gangs.get(place.gang).options, age: 0 }, place);
  }

  pod(name: string): Pod {
    return this.#entry(name).pod;
  }

  patch(name: string, body: object, strategic = true): void {
    this.#put(name, patched(this.pod(name), { body, strategic }));
  }

  /** A bound pod has 30 s to terminate. */
  delete(name: string): void {
    const deletionTimestamp = timestamp(this.now + 30_000);
    if (this.pod(name).spec?.nodeName) this.patch(name, { metadata: { deletionTimestamp } });
    else this.remove(name);
  }

  remove(name: string): void {
    this.cache.updatePod(this.#entry(name).info, undefined, this.now);
    this.#pods.delete(name);
  }

  restart(): void {
    const entries = [...this.#pods];
    [this.cache, this.queue] = [new Cache(), new Queue()];
    this.#pods.clear();
    for (const fact of this.#facts) fact(this.cache);
    for (const name of this.#gangs.keys()) this.#showGang(name);
    for (const [name, { pod, place }] of entries) this.#put(name, pod, place);
  }

  cycle(): void {
    const gangs = [...this.#gangs].map(([name, { options }]) => ({ name, ...options }));
    for (const { name: set, growing = false } of gangs.filter(({ base }) => !base)) {
      const own = gangs.filter(({ name, base = name }) => base === set);
      const requests = own.flatMap(({ name }) => this.#requestOf(name) ?? []);
      this.queue.update(`${namespace}/${set}`, requests, growing, this.cache, this.now);
    }
    runCycle(this.cache, this.queue, this.now);
  }

  /** Runs a cycle, and carries out the first so many of the writes that are then on offer. */
  round(most = Infinity): Action[] {
    this.cycle();
    const viewOf = (uid: string) => this.#pods.get(uid)?.view;
    const context = { cache: this.cache, now: this.now, viewOf };
    const offered = [...this.queue.all()].flatMap((gang) => [...writesOf(gang, context)]);
    return offered.slice(0, most).map((action) => this.#carryOut(action));
  }

  /** Until a round has no writes. */
  settle(): Action[][] {
    const rounds: Action[][] = [];
    for (let writes = this.round(); writes.length > 0; writes = this.round()) {
      if (rounds.push(writes) > 20) throw new Error("the writes never end");
    }
    return rounds;
  }

  /** What is written next when an update wants to delete this pod. */
  nextToReplace(name: string): Action | undefined {
    const { pod, view } = this.#entry(name);
    const subject = { ...view, resource: podCliques, name: view.clique, uid: view.clique };
    const replacement = () => pod.spec;
    const deletion = { verb: "delete", target: view, subject, replacement, reason: "old" } as const;
    return keepingRoom(deletion, this.cache, this.now);
  }

  /** Up to the deletion, or until it must wait. */
  replace(name: string): Action[] {
    const writes: Action[] = [];
    while (writes.at(-1)?.verb !== "delete") {
      const next = this.nextToReplace(name);
      if (!next) break;
      if (writes.push(this.#carryOut(next)) > 5) throw new Error("no deletion");
    }
    return writes;
  }

  #carryOut(action: Action): Action {
    const { name } = action.verb === "create" ? action : action.target;
    const gang = this.#gangs.get(name);
    if (action.verb === "create") {
      this.#put(name, mergePatch(action.object(), { metadata: { uid: name } }));
    } else if (action.verb === "delete") {
      this.delete(name);
    } else if (gang) {
      gang.object = mergePatch(gang.object, action.patch());
      this.#showGang(name);
    } else {
      this.patch(name, action.patch(), action.strategic === true);
    }
    return action;
  }

  #requestOf(name: string): GangRequest | undefined {
    const { options, cliques } = this.#gangs.get(name);
    const { base } = options;
    const { required } = this.#gangs.get(base ?? name).options;
    const groups = cliques.map(({ sizes, ...clique }) => {
      const pods = this.#livePods(clique.name);
      const podSpec = specOf({ ...options, gpus: sizes[0] });
      const pending = pods.filter((it) => !it.scheduled);
      return {
        ...clique,
        expected: sizes.length,
        podSpec,
        pods: () => pods,
        pending: () => pending,
        bound: pods.length - pending.length,
        digest: sumOf(pods, (it) => nameDigest(it.name)),
        has: (uid: string) => pods.some((it) => it.uid === uid),
      };
    });
    const bound = (clique: string) => this.#livePods(clique).filter((it) => it.nodeName).length;
    if (groups.every((it) => bound(it.name) >= it.expected)) return undefined;
    const exists = groups.every((it) => it.pods().length >= it.minimum);
    const awaitsBase = this.#gangs.get(base)?.cliques.some((it) => bound(it.name) < it.minimum);
    return {
      gang: this.cache.gangs.get(`${namespace}/${name}`),
      tier: base ? "scaled" : "base",
      releasable: exists && (options.ownBase || !awaitsBase) && !options.heldBack,
      constraint: required && { required: keys[required], preferred: undefined, spread: undefined },
      levels: required ? [{ domain: required, key: keys[required] }] : [],
      groups,
    };
  }

  #livePods(clique: string): PodView[] {
    return [...this.#pods.values()].flatMap(({ view }) =>
      view?.clique === clique && !view.terminating ? view : [],
    );
  }

  #showGang(name: string): void {
    const view = projectGang(this.#gangs.get(name).object, undefined, this.now);
    this.cache.gangs.set(`${namespace}/${name}`, view);
  }

  #metadata(name: string, { age = 0, labels }: PodOptions) {
    const creationTimestamp = timestamp(this.now - age * 1000);
    return { namespace, name, uid: name, labels, creationTimestamp };
  }

  #entry(name: string): Entry {
    const entry = this.#pods.get(name);
    if (!entry) throw new Error(`no pod ${name}`);
    return entry;
  }

  #put(name: string, written: Pod, place = this.#pods.get(name)?.place): void {
    const { cache, now } = this;
    const [pod, known] = [stored(written), this.#pods.get(name)];
    const view = place && { ...projectPod(pod, known?.view, now), ...place };
    const info = podInfoOf(pod, view, known?.info, { cluster: cache.cluster, now });
    this.#pods.set(name, { pod, place, view, info });
    cache.updatePod(known?.info, info, now);
  }
}
