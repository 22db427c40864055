import { podCliqueSets } from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import { mergePatch, stored } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import type { Picture } from "../world/knowledge.ts";
import type { Arrival, Witness } from "../world/operator.ts";
import type { World } from "../world/world.ts";
import { type Census, setNameOf, takeCensus } from "./census.ts";
import { coherentStep } from "./coherent.ts";
import { disruption, takedownIn } from "./disruption.ts";
import { trespass } from "./ownership.ts";
import { gangRelease, podCount, releasedPod } from "./pods.ts";
import {
  type Intent,
  type Moment,
  type Past,
  type Rule,
  type Violation,
  violated,
} from "./rule.ts";
import { gangOf, isReady, shortOf, uidOf } from "./standing.ts";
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
  readonly #released = new Set<string>();
  readonly #bound = new Map<string, number>();
  readonly #disrupted = new Map<string, Map<number, string[]>>();
  readonly #statusSent = new Map<string, { readonly at: number; readonly by: Picture }>();
  readonly #past: Past = {
    wasReleased: (gang) => this.#released.has(gang),
    everBound: (clique) => this.#bound.get(clique) ?? 0,
    disrupted: (set) => this.#disrupted.get(set) ?? new Map(),
  };

  constructor(world: World) {
    this.#world = world;
    const enforced = world.design.gangs !== "unenforced";
    this.#rules = [updateEnd, disruption(enforced), gangRelease(enforced), podCount, coherentStep];
    world.storage.onChange((change) => this.#remember(change));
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
      if (takedown && takedown.left < (takedown.place.group ?? takedown.place.clique).replicas) {
        const { census, replica } = takedown.place;
        const { uid } = census.set.metadata;
        const disrupted = new Map(this.#disrupted.get(uid));
        const component = uidOf(takedown.place.group ?? takedown.place.clique);
        disrupted.set(replica.index, [...(disrupted.get(replica.index) ?? []), component]);
        this.#disrupted.set(uid, disrupted);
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

  #remember({ before, object, removed }: Change): void {
    if (object.kind !== pods.kind || removed) return;
    const [was, pod] = [before as Stored<Pod> | undefined, object as Stored<Pod>];
    if (releasedPod({ before, after: object })) this.#released.add(gangOf(pod));
    if (pod.spec.nodeName && !was?.spec.nodeName) {
      const clique = pod.metadata.labels?.[Label.clique] ?? "";
      this.#bound.set(clique, this.#past.everBound(clique) + 1);
    }
    if (!isReady(pod) || this.#disrupted.size === 0) return;
    const census = takeCensus(this.#world.storage, setNameOf(pod));
    const disrupted = this.#disrupted.get(census?.set.metadata.uid ?? "");
    for (const replica of census?.replicas ?? []) {
      const uids = disrupted?.get(replica.index);
      if (uids === undefined) continue;
      const short = shortOf("replicas", replica).filter((uid) => uids.includes(uid));
      if (short.length > 0) disrupted?.set(replica.index, short);
      else disrupted?.delete(replica.index);
    }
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
