import { podCliqueScalingGroups, podCliqueSets, podCliques, podGangs } from "../../api/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import { Label } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Clock } from "../../kube/clock.ts";
import { isAlreadyExists, isConflict, isNotFound, outcomeUnknown } from "../../kube/errors.ts";
import type { Store } from "../../kube/store.ts";
import type { Action, Create, Delete, Patch } from "../../plan/actions.ts";
import { isObject } from "../../plan/data/json.ts";
import type { BaseView, View } from "../../plan/snapshot/views.ts";
import type { Bereaved } from "./bereaved.ts";
import type { Doubts } from "./doubts.ts";
import type { Sweeper } from "./sweeper.ts";

/** `stale`: the plan rested on an old view, which has now been refreshed. That is no failure. */
export type Result =
  | { readonly status: "done"; readonly object?: KubeObject }
  | { readonly status: "stale"; readonly error?: unknown }
  | { readonly status: "failed"; readonly error: unknown };

export interface WriterOptions {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly bereaved: Pick<Bereaved, "take">;
  readonly doubts: Doubts;
  readonly sweeper: Pick<Sweeper, "isGone" | "markGone">;
  storeOf(resource: Resource): Store<KubeObject, View> | undefined;
}

const ownerKinds: readonly Resource[] = [
  podCliqueSets,
  podCliqueScalingGroups,
  podCliques,
  podGangs,
];

// Kubernetes' own alphabet for generated names: no vowels, so no words.
const suffixAlphabet = "bcdfghjklmnpqrstvwxz2456789";

/** Performs one action, and shows its answer in the stores before it resolves. It never retries. */
export class Writer {
  readonly #options: WriterOptions;

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  async perform(action: Action): Promise<Result> {
    try {
      return action.verb === "create" ? await this.#create(action) : await this.#change(action);
    } catch (error) {
      return { status: "failed", error };
    }
  }

  async #create(action: Create): Promise<Result> {
    const { api, bereaved, doubts } = this.#options;
    const { owner } = action;
    if (bereaved.take(owner.uid)) {
      await this.#refresh(owner);
      // Whatever the read showed, the next plan must see it first.
      return { status: "stale" };
    }
    const slot = `${owner.uid}/${action.name}`;
    const built = action.object();
    const name = action.randomSuffix
      ? (doubts.nameFor(slot) ?? this.#generate(built))
      : action.name;
    const object = { ...built, metadata: { ...built.metadata, name } };
    try {
      const created = await api.create(action.resource, object);
      doubts.forgetName(slot);
      return this.#show(action.resource, created);
    } catch (error) {
      if (action.randomSuffix && outcomeUnknown(error)) doubts.keepName(slot, name);
      if (!isAlreadyExists(error)) throw error;
      const result = await this.#meetNamesake(action, object);
      doubts.forgetName(slot);
      return result;
    }
  }

  #generate({ metadata: { generateName = "" } }: KubeObject): string {
    const pick = (): string =>
      suffixAlphabet.charAt(this.#options.clock.random() * suffixAlphabet.length);
    return generateName.slice(0, 58) + Array.from({ length: 5 }, pick).join("");
  }

  /** The name is taken: by our own earlier write, by a child that lost its labels, or by a stranger. */
  async #meetNamesake(action: Create, wanted: KubeObject): Promise<Result> {
    const { resource, owner } = action;
    const live = await this.#options.api.get(resource, wanted.metadata);
    if (!live) return { status: "stale" };
    this.#show(resource, live);
    if (action.randomSuffix || live.metadata.deletionTimestamp) return { status: "stale" };

    const { labels = {}, ownerReferences: ours = [] } = wanted.metadata;
    const { resourceVersion, ownerReferences = [] } = live.metadata;
    const controller = ownerReferences.find((reference) => reference.controller);
    const labelled = [Label.managedBy, Label.partOf].every(
      (it) => live.metadata.labels?.[it] === labels[it],
    );
    const reclaim = async (metadata: object): Promise<Result> => {
      const patch = { metadata: { resourceVersion, labels, ...metadata } };
      return this.#show(resource, await this.#options.api.patch(resource, live.metadata, patch));
    };
    if (controller?.uid === owner.uid) {
      const intact = Object.entries(labels).every(
        ([key, value]) => live.metadata.labels?.[key] === value,
      );
      return intact ? { status: "stale" } : reclaim({});
    }
    if (labelled && (controller?.name ?? owner.name) === owner.name) return { status: "stale" };
    if (!controller && action.adoptable) {
      if (!(await this.#isAlive(owner))) return { status: "stale" };
      return reclaim({ ownerReferences: [...ownerReferences, ...ours] });
    }
    const holder = controller
      ? `belongs to ${controller.kind} ${controller.name}`
      : "was made by someone else";
    throw new Error(
      `the name is taken by an object that ${holder}; delete that, or rename the set`,
    );
  }

  async #change(action: Patch | Delete): Promise<Result> {
    try {
      return action.verb === "patch" ? await this.#patch(action) : await this.#delete(action);
    } catch (error) {
      if (!isConflict(error) && !isNotFound(error)) throw error;
      await this.#refresh(action.target);
      return { status: "stale", error };
    }
  }

  async #patch({ target, patch, subresource, adoptBy }: Patch): Promise<Result> {
    if (adoptBy && !(await this.#isAlive(adoptBy))) return { status: "stale" };
    const { resource, resourceVersion } = target;
    const body = patch();
    const metadata = { ...(isObject(body.metadata) ? body.metadata : {}), resourceVersion };
    const patched = await this.#options.api.patch(
      resource,
      target,
      { ...body, metadata },
      { subresource },
    );
    if (
      patched.metadata.resourceVersion === resourceVersion &&
      !patched.metadata.deletionTimestamp
    ) {
      throw new Error(
        `the API server dropped the change; the CRD of ${resource.kind} may be too old`,
      );
    }
    return this.#show(resource, patched);
  }

  async #delete({ target, ifUnchanged, ifOwnerGone }: Delete): Promise<Result> {
    if (ifOwnerGone && !(await this.#isOwnerGone(target))) return { status: "stale" };
    const { resource, uid } = target;
    const resourceVersion = ifUnchanged ? target.resourceVersion : undefined;
    const options = { uid, resourceVersion, propagation: "Background" } as const;
    const lingering = await this.#options.api.delete(resource, target, options);
    if (lingering) return this.#show(resource, lingering);
    this.#options.storeOf(resource)?.recordGone(target, uid);
    return { status: "done" };
  }

  async #isAlive(owner: BaseView): Promise<boolean> {
    const live = await this.#refresh(owner);
    return live !== undefined && live.metadata.deletionTimestamp === undefined;
  }

  async #isOwnerGone({ controller, namespace }: BaseView): Promise<boolean> {
    const { api, sweeper } = this.#options;
    const resource = ownerKinds.find(({ kind }) => kind === controller?.kind);
    if (!controller || !resource) return false;
    if (sweeper.isGone(controller.uid)) return true;
    const live = await api.get(resource, { namespace, name: controller.name });
    if (live?.metadata.uid === controller.uid) {
      this.#show(resource, live);
      return false;
    }
    sweeper.markGone(controller.uid);
    return true;
  }

  /** Reads an object past the watch. Undefined if it is gone, or another has its name. */
  async #refresh(view: BaseView): Promise<KubeObject | undefined> {
    const live = await this.#options.api.get(view.resource, view);
    const same = live?.metadata.uid === view.uid;
    if (!same) this.#options.storeOf(view.resource)?.recordGone(view, view.uid);
    if (live) this.#show(view.resource, live);
    return same ? live : undefined;
  }

  #show(resource: Resource, object: KubeObject): Result {
    this.#options.storeOf(resource)?.recordWrite(object);
    return { status: "done", object };
  }
}
