import { podCliqueSets } from "../../../src/api/index.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import { isDryRun } from "../model/admission.ts";
import { patched, same, stored } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { Step } from "../scenario/scenario.ts";
import type { ClusterView, Knowledge } from "../world/knowledge.ts";
import { type Arrival, type Observer, operatorActor } from "../world/operator.ts";
import type { World } from "../world/world.ts";
import { servingAround } from "./budgets.ts";
import { heldMemberMoved, heldPodLost, heldUnitTaken, routingLabel } from "./canary.ts";
import { type Check, type CheckContext, type Violation, violated, type Write } from "./check.ts";
import { coherentStep } from "./coherent.ts";
import { disruption, takedownIn } from "./disruption.ts";
import { History } from "./history.ts";
import { HotLoopCheck } from "./hot-loops.ts";
import { misleadingPod, requiredDomain } from "./nominations.ts";
import { foreignWrite } from "./ownership.ts";
import { gangRelease, podCount } from "./pods.ts";
import { FruitfulPreemptionCheck, preemptorsOf, rightfulVictim, victimOf } from "./preemption.ts";
import { reshaping } from "./reshaping.ts";
import { writeBeforeRelist } from "./restore.ts";
import { lostPod, memberRevision } from "./revisions.ts";
import { scaleInChoice } from "./scale-in.ts";
import { readSetTree, type SetTree, setNameOf } from "./set-tree.ts";
import { statusSize, updateEnd } from "./status.ts";

/**
 * Judges each write twice: by what the operator could know as it sent it, and by the truth as it
 * arrived. Watches lag and writes land late, so only a write that is wrong by both is a violation.
 */
export class InvariantChecker implements Observer {
  violation: Violation | undefined;
  /** Writes and events so far, and the last of them. */
  activity = { count: 0, last: "" };
  /** How often each thing of interest happened, to show what the scenarios reach. */
  readonly counts = new Map<string, number>();
  readonly #world: World;
  readonly #checks: readonly Check[];
  /** Those that hold whichever template a pod has. */
  readonly #podChecks: readonly Check[];
  readonly #statusSent = new Map<string, { readonly at: number; readonly by: ClusterView }>();
  readonly #history: History;
  readonly #hotLoops: HotLoopCheck;
  readonly #preemptions: FruitfulPreemptionCheck;

  constructor(world: World) {
    this.#world = world;
    const enforced = world.design.gangs !== "unenforced";
    this.#podChecks = [gangRelease(enforced), podCount, rightfulVictim, requiredDomain];
    this.#checks = [
      updateEnd,
      disruption(enforced),
      lostPod,
      memberRevision,
      heldUnitTaken,
      heldPodLost,
      heldMemberMoved,
      routingLabel,
      ...this.#podChecks,
      coherentStep,
      reshaping,
      scaleInChoice,
    ];
    this.#history = new History(world);
    this.#hotLoops = new HotLoopCheck(world, (violation) => this.report(violation));
    this.#preemptions = new FruitfulPreemptionCheck(world, this.#history, (it) => this.report(it));
    world.storage.onChange((change) => {
      if (change.actor === operatorActor) this.report(misleadingPod(change));
    });
  }

  /** The scenario has taken a step, or its faults have ended. */
  stepped(step?: Step): void {
    this.#hotLoops.reset();
    if (step) this.#preemptions.stepped(step);
  }

  /** The cluster has come to rest. */
  settled(): void {
    this.report(this.#history.failures.missedRestart());
  }

  said(level: "error" | "event", message: string): void {
    this.#world.note(() => `${level}: ${message}`);
    if (level === "error") this.report(violated("no errors logged", message));
    else this.#count(`event ${message.split(" ")[0]}`, message);
  }

  report(violation: Violation | undefined, label?: string): void {
    if (violation === undefined) return;
    const message = label ? `${label}: ${violation.message}` : violation.message;
    this.violation ??= { ...violation, message };
  }

  sent(request: ApiRequest, known: Knowledge): Arrival {
    const { storage, server, clock } = this.#world;
    const { verb, resource, subresource, namespace, name = "" } = request;
    const what = `${verb} ${resource.kind}${subresource ? `/${subresource}` : ""}`;
    const label = isDryRun(request) ? `${what} (dry run)` : what;
    this.#count(label, `${label} ${name}`);
    const sentAt = clock.now();
    const believed = writeOf(
      request,
      known.all(resource).find((it) => it.metadata.name === name),
    );
    const subject = believed.after ?? believed.before;
    const arrived = () => subject && this.#hotLoops.arrived(subject);
    if (isDryRun(request)) {
      return (handle) => {
        arrived();
        return handle();
      };
    }
    const beforeRelist = writeBeforeRelist(request, known);
    const context = this.#context(believed, known);
    // A pod of unknown revision is replaced as if outdated, while the checks know its template.
    const checks = known.hasUnidentifiedPod ? this.#podChecks : this.#checks;
    const failedAsSent = checks.filter((check) => beforeRelist || check(believed, context));
    const believedTree = subresource ? context.tree() : undefined;
    const victim = verb === "delete" ? victimOf(believed) : undefined;
    const preemptors = victim ? preemptorsOf(victim, known) : [];

    return (handle) => {
      arrived();
      const write = writeOf(request, storage.get(resource, { namespace, name }));
      const truth = this.#context(write, storage);
      const violations = failedAsSent.map((check) => check(write, truth));
      violations.push(foreignWrite(write, storage), statusSize(write, truth), beforeRelist);
      const takedown = takedownIn(write, truth);
      const { version } = storage;
      const reviewed = server.webhooksFor(request, operatorActor).length > 0;
      const response = handle();
      if (response.status >= 300) this.#world.note(() => `${response.status}: ${label} ${name}`);
      if (response.status === 422) {
        violations.splice(0, Infinity, refusal(write, request, response.body));
      } else if (response.status >= 300) return response;
      else if (storage.version === version) {
        const undone = reviewed && !same(write.before, write.after);
        violations.splice(0, Infinity, undone ? undefined : idleWrite(request));
      } else if (resource.kind === podCliqueSets.kind && subresource)
        violations.push(this.#statusRate(write, sentAt, known));

      for (const violation of violations) this.report(violation, `${label} ${name}`);
      if (subresource) this.#history.reported(write, [believedTree, truth.tree()]);
      if (victim && preemptors.length > 0) this.#preemptions.died(victim, preemptors);
      if (takedown) {
        const { hit, left } = servingAround(takedown);
        const { place } = takedown;
        this.#history.tookDown(place, hit && left < (place.group ?? place.clique).replicas);
      }
      return response;
    };
  }

  #count(what: string, last: string): void {
    this.activity = { count: this.activity.count + 1, last };
    this.counts.set(what, (this.counts.get(what) ?? 0) + 1);
  }

  #context({ before, after }: Write, view: ClusterView): CheckContext {
    const subject = after ?? before;
    let taken: [SetTree | undefined] | undefined;
    const tree = () => {
      taken ??= [readSetTree(view, subject && setNameOf(subject))];
      return taken[0];
    };
    const { clock, design } = this.#world;
    const builtIn = design.gangs === "built-in";
    const repacksWhole = design.gangs === "kai-scheduler" || design.gangs === "volcano";
    return { now: clock.now(), view, tree, history: this.#history, builtIn, repacksWhole };
  }

  /** Every write to a set can make its user's edit fail with a conflict. */
  #statusRate({ before }: Write, at: number, by: ClusterView): Violation | undefined {
    const uid = before?.metadata.uid ?? "";
    const last = this.#statusSent.get(uid);
    this.#statusSent.set(uid, { at, by });
    if (last?.by !== by || at - last.at >= 1_000) return undefined;
    return violated("no churn", `only ${at - last.at} ms after the last`);
  }
}

function writeOf(request: ApiRequest, before: Stored | undefined): Write {
  const { verb, body } = request;
  if (verb === "delete") return { before, after: undefined };
  if (verb === "patch") return { before, after: before && stored(patched(before, request)) };
  return { before: verb === "create" ? undefined : before, after: body as Stored };
}

/** A patch that names the version it changes has no excuse for changing nothing. */
function idleWrite({ verb, body }: ApiRequest): Violation | undefined {
  const conditional = verb === "patch" && (body as Stored).metadata?.resourceVersion;
  return conditional ? violated("no churn", "it changes nothing") : undefined;
}

/** A patch guarded by uid is refused as invalid when the object was replaced; nothing else may be. */
function refusal({ before }: Write, { body }: ApiRequest, answer: unknown): Violation | undefined {
  const uid = (body as Stored).metadata?.uid;
  if (uid !== undefined && uid !== before?.metadata.uid) return undefined;
  return violated("no invalid writes", (answer as Error).message);
}
