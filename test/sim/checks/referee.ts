import { podCliqueSets } from "../../../src/api/index.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import { mergePatch, stored } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { Picture } from "../world/knowledge.ts";
import type { Arrival, Witness } from "../world/operator.ts";
import type { World } from "../world/world.ts";
import { servingAround } from "./budgets.ts";
import { type Census, setNameOf, takeCensus } from "./census.ts";
import { coherentStep } from "./coherent.ts";
import { disruption, takedownIn } from "./disruption.ts";
import { trespass } from "./ownership.ts";
import { Past } from "./past.ts";
import { gangRelease, podCount } from "./pods.ts";
import { lostPod, memberRevision } from "./revisions.ts";
import { type Intent, type Moment, type Rule, type Violation, violated } from "./rule.ts";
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
  readonly #statusSent = new Map<string, { readonly at: number; readonly by: Picture }>();
  readonly #past: Past;

  constructor(world: World) {
    this.#world = world;
    const enforced = world.design.gangs !== "unenforced";
    this.#rules = [
      updateEnd,
      disruption(enforced),
      lostPod,
      memberRevision,
      gangRelease(enforced),
      podCount,
      coherentStep,
    ];
    this.#past = new Past(world);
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

  sent(request: ApiRequest, known: Picture): Arrival {
    const { storage, clock } = this.#world;
    const { verb, resource, subresource, namespace, name = "" } = request;
    const write = `${verb} ${resource.kind}${subresource ? `/${subresource}` : ""}`;
    this.#count(write, `${write} ${name}`);
    const sentAt = clock.now();
    const believed = intentOf(
      request,
      known.all(resource).find((it) => it.metadata.name === name),
    );
    const moment = this.#moment(believed, known);
    const suspicions = this.#rules.filter((rule) => rule(believed, moment));
    const believedCensus = subresource ? moment.census() : undefined;

    return (handle) => {
      const intent = intentOf(request, storage.get(resource, { namespace, name }));
      const truth = this.#moment(intent, storage);
      const violations = suspicions.map((rule) => rule(intent, truth));
      violations.push(trespass(intent, storage), statusSize(intent, truth));
      const takedown = takedownIn(intent, truth);
      const { version } = storage;
      const response = handle();
      if (response.status >= 300) this.#world.note(() => `${response.status}: ${write} ${name}`);
      if (response.status === 422) {
        violations.splice(0, Infinity, refusal(intent, request, response.body));
      } else if (response.status >= 300) return response;
      else if (storage.version === version) violations.splice(0, Infinity, idleWrite(request));
      else if (resource.kind === podCliqueSets.kind)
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
