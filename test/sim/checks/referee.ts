import { podCliqueSets } from "../../../src/api/index.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import { isDryRun } from "../model/admission.ts";
import { mergePatch, same, stored } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { Knowledge, Picture } from "../world/knowledge.ts";
import { type Arrival, operatorActor, type Witness } from "../world/operator.ts";
import type { World } from "../world/world.ts";
import { servingAround } from "./budgets.ts";
import { type Census, setNameOf, takeCensus } from "./census.ts";
import { coherentStep } from "./coherent.ts";
import { disruption, takedownIn } from "./disruption.ts";
import { trespass } from "./ownership.ts";
import { Past } from "./past.ts";
import { gangRelease, podCount } from "./pods.ts";
import { blindWrite } from "./restore.ts";
import { lostPod, memberRevision } from "./revisions.ts";
import { type Intent, type Moment, type Rule, type Violation, violated } from "./rule.ts";
import { Runaway } from "./runaway.ts";
import { statusSize, updateEnd } from "./status.ts";

/**
 * Judges each write twice: by what the operator could know as it sent it, and by the truth as it
 * arrived. Watches lag and writes land late, so only a write that is wrong by both is a violation.
 */
export class Referee implements Witness {
  violation: Violation | undefined;
  /** Writes and events so far, and the last of them. */
  activity = { count: 0, last: "" };
  /** How often each thing of interest happened, to show what the scenarios reach. */
  readonly tally = new Map<string, number>();
  readonly #world: World;
  readonly #rules: readonly Rule[];
  /** Those that hold whichever template a pod has. */
  readonly #rulesOfPods: readonly Rule[];
  readonly #statusSent = new Map<string, { readonly at: number; readonly by: Picture }>();
  readonly #past: Past;
  readonly #runaway: Runaway;

  constructor(world: World) {
    this.#world = world;
    const enforced = world.design.gangs !== "unenforced";
    this.#rulesOfPods = [gangRelease(enforced), podCount];
    this.#rules = [
      updateEnd,
      disruption(enforced),
      lostPod,
      memberRevision,
      ...this.#rulesOfPods,
      coherentStep,
    ];
    this.#past = new Past(world);
    this.#runaway = new Runaway(world, (violation) => this.report(violation));
  }

  /** The scenario has taken a step. */
  stepped(): void {
    this.#runaway.reset();
  }

  said(level: "error" | "event", message: string): void {
    this.#world.note(() => `${level}: ${message}`);
    if (level === "error") this.report(violated("no errors logged", message));
    else this.#count(`event ${message.split(" ")[0]}`, message);
  }

  report(violation: Violation | undefined, write?: string): void {
    if (violation === undefined) return;
    const message = write ? `${write}: ${violation.message}` : violation.message;
    this.violation ??= { ...violation, message };
  }

  sent(request: ApiRequest, known: Knowledge): Arrival {
    const { storage, server, clock } = this.#world;
    const { verb, resource, subresource, namespace, name = "" } = request;
    const what = `${verb} ${resource.kind}${subresource ? `/${subresource}` : ""}`;
    const write = isDryRun(request) ? `${what} (dry run)` : what;
    this.#count(write, `${write} ${name}`);
    const sentAt = clock.now();
    const believed = intentOf(
      request,
      known.all(resource).find((it) => it.metadata.name === name),
    );
    const subject = believed.after ?? believed.before;
    const arrived = () => subject && this.#runaway.arrived(subject);
    if (isDryRun(request)) {
      return (handle) => {
        arrived();
        return handle();
      };
    }
    const blind = blindWrite(request, known);
    const moment = this.#moment(believed, known);
    // A pod of unknown origin is replaced as if outdated, while the rules know its template.
    const rules = known.hasUnidentifiedPod ? this.#rulesOfPods : this.#rules;
    const suspicions = rules.filter((rule) => blind || rule(believed, moment));
    const believedCensus = subresource ? moment.census() : undefined;

    return (handle) => {
      arrived();
      const intent = intentOf(request, storage.get(resource, { namespace, name }));
      const truth = this.#moment(intent, storage);
      const violations = suspicions.map((rule) => rule(intent, truth));
      violations.push(trespass(intent, storage), statusSize(intent, truth), blind);
      const takedown = takedownIn(intent, truth);
      const { version } = storage;
      const reviewed = server.webhooksFor(request, operatorActor).length > 0;
      const response = handle();
      if (response.status >= 300) this.#world.note(() => `${response.status}: ${write} ${name}`);
      if (response.status === 422) {
        violations.splice(0, Infinity, refusal(intent, request, response.body));
      } else if (response.status >= 300) return response;
      else if (storage.version === version) {
        const undone = reviewed && !same(intent.before, intent.after);
        violations.splice(0, Infinity, undone ? undefined : idleWrite(request));
      } else if (resource.kind === podCliqueSets.kind)
        violations.push(this.#pace(intent, sentAt, known));

      for (const violation of violations) this.report(violation, `${write} ${name}`);
      if (subresource) this.#past.reported(intent, [believedCensus, truth.census()]);
      if (takedown) {
        const { hit, left } = servingAround(takedown);
        const { place } = takedown;
        this.#past.tookDown(place, hit && left < (place.group ?? place.clique).replicas);
      }
      return response;
    };
  }

  #count(what: string, last: string): void {
    this.activity = { count: this.activity.count + 1, last };
    this.tally.set(what, (this.tally.get(what) ?? 0) + 1);
  }

  #moment({ before, after }: Intent, picture: Picture): Moment {
    const subject = after ?? before;
    let taken: [Census | undefined] | undefined;
    const census = () => {
      taken ??= [takeCensus(picture, subject && setNameOf(subject))];
      return taken[0];
    };
    return { now: this.#world.clock.now(), picture, census, past: this.#past };
  }

  /** Every write to a set can make its user's edit fail with a conflict. */
  #pace({ before }: Intent, at: number, by: Picture): Violation | undefined {
    const uid = before?.metadata.uid ?? "";
    const last = this.#statusSent.get(uid);
    this.#statusSent.set(uid, { at, by });
    if (last?.by !== by || at - last.at >= 1_000) return undefined;
    return violated("no churn", `only ${at - last.at} ms after the last`);
  }
}

function intentOf({ verb, body }: ApiRequest, before: Stored | undefined): Intent {
  if (verb === "delete") return { before, after: undefined };
  if (verb === "patch") return { before, after: before && stored(mergePatch(before, body)) };
  return { before: verb === "create" ? undefined : before, after: body as Stored };
}

/** A patch that names the version it changes has no excuse for changing nothing. */
function idleWrite({ verb, body }: ApiRequest): Violation | undefined {
  const conditional = verb === "patch" && (body as Stored).metadata?.resourceVersion;
  return conditional ? violated("no churn", "it changes nothing") : undefined;
}

/** A patch guarded by uid is refused as invalid when the object was replaced; nothing else may be. */
function refusal({ before }: Intent, { body }: ApiRequest, answer: unknown): Violation | undefined {
  const uid = (body as Stored).metadata?.uid;
  if (uid !== undefined && uid !== before?.metadata.uid) return undefined;
  return violated("no invalid writes", (answer as Error).message);
}
