/**
 * Kueue 0.19 as it was seen to act: one ClusterQueue that rations GPUs, best effort in order of age.
 * After every write it checks that no pod runs without quota. It shares no logic with the planner.
 */
import { type Pod, type PodSpec, pods } from "../../../src/api/kubernetes/index.ts";
import { resourceFlavors, type Workload, workloads } from "../../../src/api/kueue.ts";
import { same } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import { timestamp } from "../model/server.ts";
import type { Change } from "../model/storage.ts";
import type { Rig } from "../placement/rig.ts";

const replacementFor = "kueue.x-k8s.io/workload-slice-replacement-for";
export const gpu = "nvidia.com/gpu";

type States = Record<string, readonly [status: string, reason: string, message?: string]>;

interface Assignment {
  readonly name: string;
  readonly count: number;
  readonly resourceUsage: { readonly [gpu]: number };
}

export function holds({ status }: Workload, type: string): boolean {
  return status?.conditions?.some((it) => it.type === type && it.status === "True") ?? false;
}

function gpusOf({ containers, overhead }: PodSpec): number {
  const amounts = [...containers.map((it) => it.resources?.limits), overhead];
  return sum(amounts.map((it) => Number(it?.[gpu] ?? 0)));
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((a, b) => a + b, 0);
}

function usageOf(workload: Workload): number {
  const assignments = workload.status?.admission?.podSetAssignments as Assignment[] | undefined;
  if (!assignments || holds(workload, "Finished")) return 0;
  return sum(
    assignments.map(({ name, count, resourceUsage }) => {
      const left = workload.spec.podSets.find((it) => it.name === name)?.count ?? 0;
      return left < count ? (resourceUsage[gpu] / count) * left : resourceUsage[gpu];
    }),
  );
}

/** What the `pod` integration's webhook does to a pod that names a parent. */
function withGates(pod: Pod): Pod {
  if (!pod.spec || !pod.metadata.annotations?.["kueue.x-k8s.io/pod-suspending-parent"]) return pod;
  const added = ["admission", "topology"].map((it) => ({ name: `kueue.x-k8s.io/${it}` }));
  const schedulingGates = [...(pod.spec.schedulingGates ?? []), ...added];
  return { ...pod, spec: { ...pod.spec, schedulingGates } };
}

export class Kueue {
  #quota: number;
  readonly #rig: Rig;
  #due = false;
  #admitting = false;
  /** The UIDs of running pods whose Workload someone else has deleted. */
  readonly #excused = new Set<string>();
  /** How many times it has admitted a Workload. */
  admissions = 0;
  /** From its decision to admit a Workload until that is stored. */
  admissionMilliseconds = (): number => this.#rig.random.pick([1, 1, 20, 200]);
  /** More for each podSet's assignment, and for the status of a Workload that it admits. */
  assignment: (count: number) => object = () => ({});
  status: (workload: Workload) => object = () => ({});

  constructor(rig: Rig, quota: number, flavor: object = {}) {
    this.#rig = rig;
    this.#quota = quota;
    rig.create(resourceFlavors, { metadata: { name: "gpus" }, spec: flavor });
    rig.server.webhooks.add({
      matches: ({ verb, resource }) => verb === "create" && resource === pods,
      delay: 0,
      review: (object) => withGates(object as Pod) as typeof object,
    });
    rig.server.storage.onChange((change) => this.#changed(change));
  }

  get workloads(): Stored<Workload>[] {
    return this.#rig.server.storage.all(workloads);
  }

  get usage(): number {
    return sum(this.workloads.map(usageOf));
  }

  /** The GPUs of the pods that are past the gate. */
  get used(): number {
    return sum(this.#released().map(({ spec }) => gpusOf(spec)));
  }

  setQuota(quota: number): void {
    this.#quota = quota;
    this.#wake();
  }

  evict(name: string, reason = "Preempted"): void {
    const workload = this.#rig.find(workloads, name);
    if (workload?.status?.admission && !holds(workload, "Finished"))
      this.#set(workload, { Evicted: ["True", reason, "another workload needs the quota"] });
  }

  setActive(name: string, active: boolean): void {
    const workload = this.#rig.find(workloads, name);
    if (workload) this.#rig.server.patch(workload, { spec: { active } }, "user");
  }

  /** Ends the backoff of every Workload that has one. */
  requeue(): void {
    for (const it of this.workloads.filter(
      (it) => !it.status?.admission && it.spec.active !== false,
    ))
      this.#set(it, { Requeued: ["True", "BackoffFinished"] });
  }

  #released(): Stored<Pod>[] {
    return this.#rig.server.storage
      .all(pods)
      .filter(({ spec, metadata }) => !spec.schedulingGates?.length && metadata.ownerReferences)
      .filter(({ spec, metadata }) => spec.nodeName || !metadata.deletionTimestamp);
  }

  #changed({ object, actor, removed }: Change): void {
    const { faults } = this.#rig;
    if (object.kind === workloads.kind) {
      this.#wake();
      if (removed && actor !== "operator")
        for (const pod of this.#released()) this.#excused.add(pod.metadata.uid);
      const old = this.#replacedBy(object as Stored<Workload>);
      const names = (it: Workload): string[] => it.spec.podSets.map(({ name }) => name);
      if (!removed && old && !same(names(old), names(object as Stored<Workload>)))
        faults.push(`${object.metadata.name} has other podSets than the Workload it replaces`);
    } else if (object.kind === pods.kind) {
      const { metadata, spec, status } = object as Stored<Pod>;
      const asksForNode = status?.conditions?.some(({ reason }) => reason === "Unschedulable");
      const hasNoQuota = metadata.annotations?.["coppice.dev/workload"] === "";
      if (hasNoQuota && (asksForNode || status?.nominatedNodeName || !spec.schedulingGates?.length))
        faults.push(`${spec.hostname} has no quota, and claims a node`);
    } else return;
    const counted = this.#released().filter((it) => !this.#excused.has(it.metadata.uid));
    const used = sum(counted.map(({ spec }) => gpusOf(spec)));
    if (actor === "operator" && used > this.usage)
      faults.push(`pods use ${used} GPUs on a quota of ${this.usage}, at ${object.metadata.name}`);
  }

  #replacedBy({ metadata }: Workload): Stored<Workload> | undefined {
    const name = metadata.annotations?.[replacementFor]?.split("/")[1];
    return name ? this.#rig.find(workloads, name) : undefined;
  }

  #wake(): void {
    if (this.#due) return;
    this.#due = true;
    this.#rig.clock.after(this.#rig.random.int(1, 200), () => {
      this.#due = false;
      this.#reconcileAll();
    });
  }

  #reconcileAll(): void {
    for (const { metadata } of this.workloads) {
      const workload = this.#rig.find(workloads, metadata.name);
      if (workload) this.#reconcile(workload);
    }
  }

  #reconcile(workload: Stored<Workload>): void {
    const requeued = workload.status?.conditions?.find(({ type }) => type === "Requeued");
    if (holds(workload, "Finished")) return;
    if (workload.spec.active === false) {
      if (!holds(workload, "Evicted")) this.#set(workload, { Evicted: ["True", "Deactivated"] });
    } else if (requeued?.status === "False") {
      if (requeued.reason === "Deactivated")
        this.#set(workload, { Requeued: ["True", "Reactivated"] });
    } else if (!workload.status?.admission && !this.#admitting) this.#admit(workload);
  }

  #admit(workload: Stored<Workload>): void {
    const { podSets, queueName } = workload.spec;
    if (!queueName?.startsWith("team")) {
      const message = `LocalQueue ${queueName} doesn't exist`;
      this.#set(workload, { QuotaReserved: ["False", "Inadmissible", message] });
      return;
    }
    const old = this.#replacedBy(workload);
    const free = this.#quota - this.usage + (old ? usageOf(old) : 0);
    const counts = podSets.map(({ count, minCount = count, template }) =>
      Math.max(minCount, Math.min(count, Math.floor(free / gpusOf(template.spec)) || 0)),
    );
    const asked = sum(podSets.map((it, at) => (counts[at] ?? 0) * gpusOf(it.template.spec)));
    if (asked > Math.max(free, old ? usageOf(old) : 0)) {
      const message = `insufficient unused quota for ${gpu} in flavor gpus, ${asked - free} more needed`;
      this.#set(workload, { QuotaReserved: ["False", "Pending", message] });
      return;
    }
    const podSetAssignments = podSets.map(({ name, template }, at) => ({
      name,
      count: counts[at],
      flavors: { [gpu]: "gpus" },
      resourceUsage: { [gpu]: (counts[at] ?? 0) * gpusOf(template.spec) },
      ...this.assignment(counts[at] ?? 0),
    }));
    this.#admitting = true;
    this.#rig.clock.after(this.admissionMilliseconds(), () => {
      this.#admitting = false;
      this.#store(workload, podSetAssignments);
      this.#reconcileAll();
    });
  }

  /** The write names no version, so it lands on an edited Workload too, if that has its podSets. */
  #store({ metadata }: Stored<Workload>, podSetAssignments: readonly Assignment[]): void {
    const workload = this.#rig.find(workloads, metadata.name);
    if (workload?.metadata.uid !== metadata.uid) return;
    const names = ({ name }: { name: string }): string => name;
    if (!same(workload.spec.podSets.map(names), podSetAssignments.map(names))) return;
    this.admissions++;
    const states: States = {
      QuotaReserved: ["True", "QuotaReserved"],
      Admitted: ["True", "Admitted"],
      ...(holds(workload, "Evicted") && { Evicted: ["False", "QuotaReserved"] }),
    };
    this.#set(workload, states, { admission: { podSetAssignments }, ...this.status(workload) });
    const old = this.#replacedBy(workload);
    if (old?.status?.admission) this.#set(old, { Finished: ["True", "WorkloadSliceReplaced"] });
  }

  #set(workload: Stored<Workload>, states: States, more: object = {}): void {
    const stored = workload.status?.conditions ?? [];
    const changed = Object.entries(states).map(([type, [status, reason, message = ""]]) => ({
      type,
      status,
      reason,
      message,
      observedGeneration: workload.metadata.generation,
      lastTransitionTime:
        stored.find((it) => it.type === type && it.status === status)?.lastTransitionTime ??
        timestamp(this.#rig.clock.now()),
    }));
    if (changed.every((it) => stored.some((has) => same(has, it)))) return;
    const conditions = [...stored.filter(({ type }) => !(type in states)), ...changed];
    this.#rig.server.patch(workload, { status: { conditions, ...more } }, "kueue", "status");
  }
}
