import type { GangRequest, PodGroupRequest } from "../plan/actions/gang-request.ts";
import { sameJson } from "../plan/data/json.ts";
import { MultiMap } from "../plan/data/multimap.ts";
import type { Rope } from "../plan/data/rope.ts";
import type { Cache } from "./cache.ts";
import { type Gang, isIncomplete, keeperOf, podGroupsOf, type Turn } from "./gang.ts";
import type { HoldReason, Outcome } from "./outcome.ts";
import { Requests } from "./requests.ts";
import { Tier } from "./reservations.ts";
import { ScopeIndex } from "./scope-index.ts";
import { timing } from "./timing.ts";
import { Alarms, EquivalenceClasses } from "./waiting.ts";

/** The gangs that have pods without a node, and which of them are worth a look. */
export class Queue {
  readonly active = new Set<Gang>();
  /** Waiting gangs, with the nodes that have changed since their last turn. */
  readonly hopeful = new MultiMap<Gang, string>();
  /** Those whose minimum has had its turn, and whose extra pods have not. */
  readonly unfinished = new Set<Gang>();
  readonly index = new ScopeIndex<Gang>();
  readonly alarms = new Alarms();
  readonly classes = new EquivalenceClasses();
  /** Waiting gangs that look at every node which changes, since none like them is ahead. */
  readonly watching = new Set<Gang>();
  /** Waiting gangs that have no retry yet, in the order of their `triedVersion`. */
  readonly tried = new Set<Gang>();
  /** Those whose outcomes name victims. */
  readonly preempting = new Set<Gang>();
  readonly #requests = new Map<string, Requests>();
  /** By set and tier. */
  readonly #byTier = new MultiMap<string, Gang>();
  /** By set and reason. */
  readonly #held = new MultiMap<string, Gang>();
  readonly #changed = new Set<Gang>();
  readonly #withdrawn: Gang[] = [];
  readonly #bases = new MultiMap<string, Gang>();
  readonly #byKey = new Map<string, Gang>();
  /** By set that is being built: until when its gangs wait for those that may come before them. */
  readonly #growingUntil = new Map<string, number>();
  #gatedPods = 0;

  /** Of all its gangs. */
  get gatedPods(): number {
    return this.#gatedPods;
  }

  get isBusy(): boolean {
    return this.active.size + this.unfinished.size + this.hopeful.size > 0;
  }

  /** The gangs that have had a new request, or lost theirs, since the last call. */
  takeChanges(): { readonly changed: readonly Gang[]; readonly withdrawn: readonly Gang[] } {
    const changed = [...this.#changed];
    this.#changed.clear();
    return { changed, withdrawn: this.#withdrawn.splice(0) };
  }

  all(): Iterable<Gang> {
    return this.#byKey.values();
  }

  get(key: string | undefined): Gang | undefined {
    return this.#byKey.get(key ?? "");
  }

  /** The set's gangs whose minimums are served before this tier. */
  aheadOf(tier: Tier, set: string): Gang[] {
    return (["base", "scaled"] as const).flatMap((it) =>
      Tier[it] < tier ? [...this.#byTier.get(`${set} ${it}`)] : [],
    );
  }

  /** The base gangs of its set replica. A coherent update has more than one. */
  basesOf({ groups: [group] }: Gang): Gang[] {
    return [...this.#bases.get(group?.scope.replica ?? "")];
  }

  /** The scaled gangs that wait for this one. */
  followersOf({ request, groups: [group] }: Gang): Gang[] {
    if (request.tier !== "base" || !group) return [];
    return [...this.index.in(group.scope.replica)].filter((it) => it.request.tier === "scaled");
  }

  turnOf(gang: Gang): Turn {
    const resumes = this.unfinished.has(gang) && !this.active.has(gang);
    return { gang, tier: Tier[isIncomplete(gang) && !resumes ? gang.request.tier : "extra"] };
  }

  growingUntil(set: string): number {
    return this.#growingUntil.get(set) ?? 0;
  }

  activate(gangs: Iterable<Gang>): void {
    for (const gang of gangs) this.active.add(gang);
  }

  /** Notes all that a set's plan asks for. The gangs keep their requests until the next `update`. */
  read(set: string, requests: Rope<GangRequest>): Requests {
    const latest = this.#requests.get(set) ?? new Requests();
    this.#requests.set(set, latest);
    latest.read(requests);
    return latest;
  }

  /** Takes all that a set's plan asks for. With `growing`, the plan still has objects to create. */
  update(
    set: string,
    requests: Rope<GangRequest>,
    growing: boolean,
    cache: Cache,
    now: number,
  ): void {
    const latest = this.read(set, requests);
    let anyNew = false;
    for (const key of latest.changed) {
      latest.changed.delete(key);
      const [known, request] = [this.get(key), latest.get(key)];
      const same = known?.set === set && known.request.gang.uid === request?.gang.uid;
      if (known && !same && (request || known.set === set)) this.#withdraw(known);
      if (!request) continue;
      anyNew ||= !same;
      const gang = same ? known : newGang(key, set, request);
      const isNews = !same || !sameRequest(gang.request, request);
      if (isNews) this.#assign(gang, request, cache);
      else gang.request = request;
    }
    if (latest.size === 0) this.#requests.delete(set);

    if (!growing && this.#growingUntil.delete(set)) this.activate(this.heldIn(set, "SetIsGrowing"));
    if (growing && (anyNew || !this.#growingUntil.has(set))) {
      this.#growingUntil.set(set, now + timing.growth);
    }
  }

  heldIn(set: string, reason: HoldReason): Gang[] {
    return [...this.#held.get(`${set} ${reason}`)];
  }

  setOutcomes(gang: Gang, outcomes: readonly Outcome[]): void {
    this.#fileOutcomes(gang, "delete");
    gang.outcomes = outcomes;
    this.#fileOutcomes(gang, "add");
  }

  #assign(gang: Gang, request: GangRequest, cache: Cache): void {
    this.#file(gang, "delete");
    gang.request = request;
    gang.groups = podGroupsOf(gang.set, request, cache);
    gang.keeps = keeperOf(gang.groups);
    const priorities = gang.groups.flatMap(({ gated: [pod] }) => pod?.priority ?? []);
    gang.priority = priorities.reduce((a, b) => Math.max(a, b), priorities[0] ?? gang.priority);
    this.#file(gang, "add");
    this.#byKey.set(gang.key, gang);
    this.#changed.add(gang);
    this.active.add(gang);
  }

  #withdraw(gang: Gang): void {
    this.#file(gang, "delete");
    this.#byKey.delete(gang.key);
    this.#changed.delete(gang);
    for (const gangs of [this.unfinished, this.active, this.watching, this.tried])
      gangs.delete(gang);
    this.#fileOutcomes(gang, "delete");
    this.alarms.set(gang, Infinity);
    const next = this.classes.move(this.turnOf(gang), undefined);
    if (next) this.active.add(next);
    this.hopeful.clear(gang);
    this.#withdrawn.push(gang);
  }

  #fileOutcomes(gang: Gang, change: "add" | "delete"): void {
    for (const outcome of gang.outcomes) {
      if (outcome.type === "Held") this.#held[change](`${gang.set} ${outcome.reason}`, gang);
      if (outcome.type === "Waits" && outcome.victims.length > 0) this.preempting[change](gang);
    }
  }

  #file(gang: Gang, change: "add" | "delete"): void {
    this.#byTier[change](`${gang.set} ${gang.request.tier}`, gang);
    for (const { scope, gated } of gang.groups) {
      this.#gatedPods += change === "add" ? gated.length : -gated.length;
      this.index[change](scope, gang);
      if (gang.request.tier === "base") this.#bases[change](scope.replica, gang);
    }
  }
}

function newGang(key: string, set: string, request: GangRequest): Gang {
  const times = { attempts: 0, triedVersion: undefined, wakeAt: Infinity };
  const history = { outcomes: [], placement: undefined, failure: undefined };
  return { key, set, request, groups: [], keeps: () => false, priority: 0, ...times, ...history };
}

/** Whether a gang's outcomes may be carried out ahead of its next turn. Those that end pods need nothing to have changed. */
export function stillStands({ request, outcomes }: Gang, next: GangRequest | undefined): boolean {
  const endsPods = outcomes.some(
    (it) => it.type === "Moves" || (it.type === "Waits" && it.victims.length > 0),
  );
  if (next?.gang.uid !== request.gang.uid) return false;
  return next.releasable === request.releasable && (!endsPods || sameRequest(request, next));
}

/** The planner makes a new request for every gang of a set replica in which anything has changed. */
function sameRequest(known: GangRequest, next: GangRequest): boolean {
  return (
    known === next ||
    (known.gang.generation === next.gang.generation &&
      known.releasable === next.releasable &&
      sameJson([...(known.early ?? [])], [...(next.early ?? [])]) &&
      known.tier === next.tier &&
      known.survey?.generationHash === next.survey?.generationHash &&
      sameJson([known.constraint, known.levels], [next.constraint, next.levels]) &&
      known.groups.length === next.groups.length &&
      known.groups.every((group, index) => sameGroup(group, next.groups[index])))
  );
}

function sameGroup(group: PodGroupRequest, next: PodGroupRequest | undefined): boolean {
  if (group.minimum !== next?.minimum || group.expected !== next.expected) return false;
  if (!group.move !== !next.move || group.withoutQuota !== next.withoutQuota) return false;
  if (group.predecessors?.pods.length !== next.predecessors?.pods.length) return false;
  if (!sameJson([group.constraint, group.groupConstraint], [next.constraint, next.groupConstraint]))
    return false;
  if (group.bound !== next.bound || group.digest !== next.digest) return false;
  // Only a move depends on how the bound pods are doing.
  const [pods, nextPods] = group.move
    ? [group.pods(), next.pods()]
    : [group.pending(), next.pending()];
  return pods.length === nextPods.length && pods.every((pod, index) => pod === nextPods[index]);
}
