/** Invariant 9: what a set can cause while nothing makes progress. It is judged by the truth alone. */
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import { versionOf } from "../scenario/manifest.ts";
import { labelOf } from "../world/marks.ts";
import { operatorActor } from "../world/operator.ts";
import { controllerUid, type World } from "../world/world.ts";
import { isLive, setNameOf } from "./census.ts";
import { type Violation, violated } from "./rule.ts";
import { incarnationOf, indexOf, isReady } from "./standing.ts";

/** The widest that any scenario allows. */
const surge = 2;
const mostCreates = 6;
/** Enough for a write's backoff to grow to its longest, with a dry run or a clean-up each time. */
const writesPerObject = 20;
/** The least that the longest backoff can be. */
const retryMilliseconds = 22_500;

/** What has happened to a set since the scenario's last step. */
interface Account {
  /** By role: how often it was created. */
  readonly creates: Map<string, number>;
  /** The roles of pods that have turned Ready. Only the first time is progress. */
  readonly served: Set<string>;
  /** The objects written since the last progress, and the writes that they have not earned yet. */
  readonly written: Set<string>;
  debt: number;
  lastWriteAt: number;
}

export class Runaway {
  readonly #world: World;
  readonly #report: (violation: Violation) => void;
  readonly #accounts = new Map<string | undefined, Account>();
  readonly #largest = new Map<string, number>();

  constructor(world: World, report: (violation: Violation) => void) {
    this.#world = world;
    this.#report = report;
    world.storage.onChange((change) => this.#observe(change));
  }

  /** A step of the scenario may call for any work anew. */
  reset(): void {
    this.#accounts.clear();
  }

  /** A write has reached the server, be it refused or a dry run. */
  arrived(object: Stored): void {
    const account = this.#accountOf(object);
    const { written, debt, lastWriteAt } = account;
    const now = this.#world.clock.now();
    const earned = (written.size * (now - lastWriteAt)) / retryMilliseconds;
    written.add(roleOf(object));
    account.debt = Math.max(0, debt - earned) + 1;
    account.lastWriteAt = now;
    if (account.debt <= writesPerObject * written.size) return;
    const message = `${setNameOf(object)} makes no progress, and its writes don't back off`;
    this.#report(violated("9 (endless writes)", message));
  }

  #observe({ actor, before, object, removed }: Change): void {
    const { uid } = object.metadata;
    const { replicas = 0 } = Object(object.spec);
    if (replicas > (this.#largest.get(uid) ?? 0)) this.#largest.set(uid, replicas);
    if (removed) return;
    if (!before && actor === operatorActor) this.#created(object);
    if (object.kind !== pods.kind || !isReady(object as Stored<Pod>)) return;
    const account = this.#accountOf(object);
    if (account.served.has(roleOf(object))) return;
    account.served.add(roleOf(object));
    account.written.clear();
    account.debt = 0;
  }

  #created(object: Stored): void {
    const { storage } = this.#world;
    const owner = controllerUid(object) ?? "";
    // The operator can't know at once that the garbage collector takes what it makes.
    if (!storage.withUid(owner)) return;
    const { creates } = this.#accountOf(object);
    const role = roleOf(object);
    const count = (creates.get(role) ?? 0) + 1;
    creates.set(role, count);
    if (count > mostCreates)
      this.#report(violated("9 (endless creates)", `${role} was created ${count} times`));
    if (object.kind !== pods.kind) return;

    // Creates that timed out may land beside those of the next process.
    const most = 2 * ((this.#largest.get(owner) ?? 0) + surge);
    const { length } = storage.all(pods).filter((it) => controllerUid(it) === owner && isLive(it));
    if (length <= most) return;
    const clique = labelOf(object, Label.clique);
    this.#report(violated("9 (endless pods)", `${clique} has ${length} live pods`));
  }

  #accountOf(object: Stored): Account {
    const set = setNameOf(object);
    const account = this.#accounts.get(set) ?? {
      creates: new Map(),
      served: new Set(),
      written: new Set(),
      debt: 0,
      lastWriteAt: 0,
    };
    this.#accounts.set(set, account);
    return account;
  }
}

/** What an object is for. A second one with the same role only makes up for the first. */
function roleOf(object: Stored): string {
  const { kind, metadata } = object;
  if (kind !== pods.kind) return `${kind} ${metadata.name}`;
  const pod = object as Stored<Pod>;
  const version = versionOf(pod.spec, metadata.annotations);
  return `pod ${indexOf(pod)} of ${labelOf(pod, Label.clique)} (${version}, incarnation ${incarnationOf(pod)})`;
}
