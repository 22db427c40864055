/** Shares out the quota that one PodClique has among its pods, and finds what it lacks. */

import type { PodSetUpdate } from "../../api/kueue.ts";
import type { QuotaDemand } from "../actions/quota-demand.ts";
import { groupBy, sumOf } from "../data/collections.ts";
import type { CliqueNode } from "../snapshot/tree.ts";
import type { PodView } from "../snapshot/views.ts";
import type { ResolvedSpec } from "../spec/resolve.ts";
import { allowsNodes, differsOnlyInAmounts, isWithin, type Needs, needsOf } from "./needs.ts";
import type { StoredPodSet, StoredWorkload } from "./workload.ts";

/** A PodClique's part of a Workload that holds quota. */
export interface Share {
  readonly clique: string;
  readonly workload: StoredWorkload;
  readonly podSet: StoredPodSet;
  readonly count: number;
  /** Undefined while no pod may start on it. */
  readonly update: Required<PodSetUpdate> | undefined;
  /** Its pods must stop. It stands for their replacements until it is given back. */
  readonly stopping: boolean;
}

/** A share, and what it is used for. */
export interface Use extends Share {
  /** The pods that have it, and stay. */
  readonly pods: PodView[];
  /** The pods that have it, and are on their way out, but for those with a replacement in `pods`. */
  readonly leaving: PodView[];
  /** Those that do have one. */
  readonly predecessors: PodView[];
  /** The pods that get it now. They are in `pods` too. */
  readonly newcomers: PodView[];
  /** The clique's pods that name no share, whether or not they get one now. */
  readonly unassigned: readonly PodView[];
  /** How much of it is kept for pods that can't have it yet, that of `leaving` first. */
  reserved: number;
  /** What the update needs it to cover. */
  growsTo?: Needs;
}

export interface Lack {
  readonly needs: Needs;
  readonly count: number;
}

export interface Allocation {
  readonly demand: QuotaDemand | undefined;
  readonly uses: readonly Use[];
  /** Live pods that name a Workload which has no quota for them. */
  readonly displaced: readonly PodView[];
  /** How many of its pods, made or not, have quota. */
  readonly covered: number;
  /** Of those, the ones that may start. */
  readonly admitted: number;
  readonly lacks: readonly Lack[];
  /** Some of those that lack quota are past the gate. */
  readonly runsWithout: boolean;
  /** What the update needs besides, where no share can grow into it. */
  readonly updateLacks: Lack | undefined;
  readonly updateWaits: boolean;
  /** When a terminating pod stops counting. */
  readonly wakeAt: number;
}

/** How much of a share must not be given back. */
export function neededOf({ pods, leaving, reserved, count }: Use): number {
  return Math.min(count, pods.length + Math.max(leaving.length, reserved));
}

export function needsOfPod(
  { cache }: ResolvedSpec,
  demand: QuotaDemand | undefined,
  pod: PodView,
): Needs | undefined {
  const template = demand?.role.byHash.get(pod.hash);
  return template && needsOf(cache, template.podSpec);
}

/** Kueue would assign a replacement other nodes, and evict the pods if a check failed for it. */
export function isResizable({ podSets, status }: StoredWorkload): boolean {
  return (
    !status?.admissionChecks?.length && !podSets.some((it) => it.assignment?.topologyAssignment)
  );
}

/** Whether the share would do for such a pod, if only it were large enough. */
function suits(
  { quota }: ResolvedSpec,
  { workload, podSet, update }: Share,
  needs: Needs,
): boolean {
  if (workload.spec.queueName !== (quota?.queue ?? workload.spec.queueName)) return false;
  return (
    needs.key === podSet.needs.key ||
    (differsOnlyInAmounts(needs, podSet.needs) && allowsNodes(needs, update?.nodeSelector ?? {}))
  );
}

function fits(resolved: ResolvedSpec, share: Share, needs: Needs): boolean {
  return share.stopping || (suits(resolved, share, needs) && isWithin(needs, share.podSet.needs));
}

function takenOf({ pods, reserved }: Use): number {
  return pods.length + reserved;
}

/** Keeps up to `count` more of these shares, and says how many it has kept. */
function reserve(uses: readonly Use[], count: number): number {
  let kept = 0;
  for (const use of uses) {
    const more = Math.max(0, Math.min(count - kept, use.count - takenOf(use)));
    use.reserved += more;
    kept += more;
  }
  return kept;
}

/** `ahead` is how many of its pods the update may take down next. */
export function allocate(
  resolved: ResolvedSpec,
  demand: QuotaDemand | undefined,
  node: CliqueNode,
  shares: readonly Share[],
  { now, ahead }: { readonly now: number; readonly ahead: number },
): Allocation {
  const { uses, without, wakeAt } = occupy(demand, node, shares, now);
  const displaced = without.filter((pod) => pod.quota?.workload);
  const nothing = { covered: 0, admitted: 0, lacks: [], runsWithout: false, updateWaits: false };
  if (!demand) return { ...nothing, demand, uses, displaced, updateLacks: undefined, wakeAt };

  const next = needsOf(resolved.cache, demand.template.podSpec);
  const room = demand.target - sumOf(uses, takenOf);
  // A gated pod can't shed the flavor of an earlier admission, so it is replaced.
  const waiting = without
    .filter((pod) => !pod.gated || !pod.quota?.workload)
    .sort((a, b) => Number(a.gated) - Number(b.gated))
    .filter((pod, position) => !pod.gated || position < room);
  const needsOfOwn = (pod: PodView): Needs => needsOfPod(resolved, demand, pod) ?? next;
  // One that runs on a template which is not on record is taken to be what its Workload says.
  const fitting = (pod: PodView): Use[] =>
    pod.gated || needsOfPod(resolved, demand, pod)
      ? uses.filter((it) => fits(resolved, it, needsOfOwn(pod)))
      : uses;
  const admit = (pods: readonly PodView[]): PodView[] =>
    pods.filter((pod) => !inherit(pod, fitting(pod))).filter((pod) => !join(pod, fitting(pod)));
  const forNext = uses.filter((it) => fits(resolved, it, next));
  const keepFor = (count: number): number => {
    const kept = reserve(forNext, count);
    // A lost pod may come back on an older template.
    return kept + reserve(uses, count - kept);
  };

  // Quota goes by index, so a lost pod's is not given to a later pod before it is made again.
  const missing = Math.max(0, room - waiting.length);
  const [vacancy = Infinity] = missing > 0 ? node.live.vacancies(Infinity) : [];
  const isLater = (pod: PodView): boolean => pod.gated && pod.index > vacancy;
  const later = waiting.filter(isLater);
  const lacking = admit(waiting.filter((pod) => !isLater(pod)));
  const kept = keepFor(missing);
  lacking.push(...admit(later));
  const uncovered = missing - kept;
  const needs = [...lacking.map(needsOfOwn), ...Array<Needs>(uncovered).fill(next)];
  const covered = sumOf(uses, takenOf);
  return {
    demand,
    uses,
    displaced: displaced.filter((pod) => pod.gated || lacking.includes(pod)),
    covered,
    admitted: sumOf(uses, (it) => (it.update ? takenOf(it) : 0)),
    lacks: [...groupBy(needs, (it) => it.key).values()].map((alike) => ({
      needs: alike[0],
      count: alike.length,
    })),
    runsWithout: lacking.some((pod) => !pod.gated),
    ...prepareUpdate(resolved, demand, uses, ahead),
    wakeAt,
  };
}

/** Finds the share that each pod names. `without` has the others that stay, by index. */
function occupy(
  demand: QuotaDemand | undefined,
  node: CliqueNode,
  shares: readonly Share[],
  now: number,
): { uses: Use[]; without: PodView[]; wakeAt: number } {
  const without: PodView[] = [];
  const uses = shares.map(
    (share): Use => ({
      ...share,
      pods: [],
      leaving: [],
      predecessors: [],
      newcomers: [],
      unassigned: without,
      reserved: 0,
    }),
  );
  const byId = new Map(uses.map((it) => [it.workload.id, it]));
  const usedBy = (pod: PodView): Use | undefined => byId.get(pod.quota?.workload ?? "");
  const live = node.live.values().flat();
  for (const pod of [...live.filter((it) => !it.gated), ...live.filter((it) => it.gated)]) {
    const use = usedBy(pod);
    if (pod.incarnation < (demand?.incarnation ?? 0)) use?.leaving.push(pod);
    else if (use && use.pods.length < use.count) use.pods.push(pod);
    else without.push(pod);
  }
  const stopping = node.terminating
    .values()
    .flat()
    .filter((pod) => now < pod.runsUntil);
  for (const pod of stopping) {
    const use = usedBy(pod);
    const isHeir = (it: PodView): boolean => it.gated && usedBy(it) === use;
    (node.live.get(pod.index)?.some(isHeir) ? use?.predecessors : use?.leaving)?.push(pod);
  }
  return { uses, without, wakeAt: Math.min(...stopping.map((pod) => pod.runsUntil)) };
}

function give(use: Use, pod: PodView): true {
  use.pods.push(pod);
  use.newcomers.push(pod);
  return true;
}

/** A replacement gets its predecessor's quota at once, to be nominated, and starts once that has stopped. */
function inherit(pod: PodView, uses: readonly Use[]): boolean {
  for (const use of pod.gated ? uses : []) {
    const at = use.leaving.findIndex((it) => it.index === pod.index && it.terminating);
    if (at < 0 || !use.update || takenOf(use) >= use.count) continue;
    use.predecessors.push(...use.leaving.splice(at, 1));
    return give(use, pod);
  }
  return false;
}

function join(pod: PodView, uses: readonly Use[]): boolean {
  const open = uses.find((it) => it.update && neededOf(it) < it.count);
  return open ? give(open, pod) : reserve(uses, 1) > 0;
}

/** Before an update takes a pod down, all that it will replace have quota for the latest template. */
function prepareUpdate(
  resolved: ResolvedSpec,
  { update, role }: QuotaDemand,
  uses: readonly Use[],
  ahead: number,
): Pick<Allocation, "updateLacks" | "updateWaits"> {
  if (!update) return { updateLacks: undefined, updateWaits: false };
  const needs = needsOf(resolved.cache, role.latest.podSpec);
  const staying = uses.filter((it) => !it.stopping);
  const fitting = staying.filter((it) => fits(resolved, it, needs));
  const unfit = staying.filter((it) => !fitting.includes(it) && takenOf(it) > 0);
  const growable = unfit.filter((it) => isResizable(it.workload) && suits(resolved, it, needs));
  const all = update.size ?? sumOf(uses, takenOf) - update.held;
  // Quota that can't grow is held beside the new, so only the next pods ask, or it would take double.
  const next = sumOf([...fitting, ...growable], takenOf) + ahead;
  const wanted = growable.length < unfit.length ? Math.min(all, next) : all;
  reserve(fitting, wanted - sumOf(fitting, takenOf));
  let short = wanted - sumOf(fitting, takenOf);
  for (const use of growable) {
    if (short > 0) use.growsTo = needs;
    short -= takenOf(use);
  }
  return {
    updateLacks: short > 0 ? { needs, count: short } : undefined,
    updateWaits: wanted > sumOf(fitting, (it) => (it.update ? takenOf(it) : 0)),
  };
}
