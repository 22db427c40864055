import { podCliqueScalingGroups, podCliqueSets, podCliques, podGangs } from "../../api/index.ts";
import { isObject, type JsonObject } from "../../api/json.ts";
import type { KubeObject, ObjectName, Resource } from "../../api/kubernetes/resource.ts";
import { Label } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import { isFinalized } from "../../kube/client.ts";
import type { Clock } from "../../kube/clock.ts";
import { isAlreadyExists, isConflict, isNotFound, outcomeUnknown } from "../../kube/errors.ts";
import type { Store } from "../../kube/store.ts";
import { compareVersions } from "../../kube/versions.ts";
import type { Action, Create, Delete, Patch } from "../../plan/actions/actions.ts";
import { withOwnersAt } from "../../plan/objects/owner-version.ts";
import type { BaseView } from "../../plan/snapshot/views.ts";
import { checkPodFields, PodFieldsError } from "../admission/pod-fields.ts";
import { alteredIdentity, alteredPatch } from "./altered-writes.ts";
import type { Expectations } from "./expectations.ts";
import type { GarbageCollector } from "./garbage-collector.ts";

/** `stale`: the plan rested on an old view, which has now been refreshed. That is no failure. */
export type Result =
  | { readonly status: "done"; readonly object?: KubeObject }
  | { readonly status: "stale"; readonly error?: unknown }
  | { readonly status: "failed"; readonly error: unknown };

export interface WriterOptions {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly expectations: Expectations;
  readonly collector: GarbageCollector;
  readonly preferredApiVersion: string;
  storeOf(resource: Resource): Store<KubeObject, unknown> | undefined;
  /** An answer has shown that the stores are ahead of the server. */
  relist(): void;
}

const ownerKinds: readonly Resource[] = [
  podCliqueSets,
  podCliqueScalingGroups,
  podCliques,
  podGangs,
];

// Kubernetes' own alphabet for generated names: no vowels, so no words.
const suffixAlphabet = "bcdfghjklmnpqrstvwxz2456789";

/** Performs one action, checks its answer and records it in the stores. It never retries. */
export class Writer {
  readonly #options: WriterOptions;

  constructor(options: WriterOptions) {
    this.#options = options;
  }

  /** With `dryRunFirst`, a write that does harm when it is altered is made only if it would not be. */
  async perform(action: Action, dryRunFirst: boolean): Promise<Result> {
    if (action.verb === "create") return this.#create(action, dryRunFirst).catch(failed);
    if (!isDisruptive(action)) return this.#change(action, dryRunFirst).catch(failed);
    const { expectations } = this.#options;
    expectations.expectDisruption(action.target);
    const result = await this.#change(action, dryRunFirst).catch(failed);
    const mayCommit = result.status === "failed" && outcomeUnknown(result.error);
    expectations.disruptionAnswered(action.target, mayCommit);
    return result;
  }

  async #create(action: Create, dryRunFirst: boolean): Promise<Result> {
    const { api, collector, expectations, preferredApiVersion } = this.#options;
    const { owner, resource } = action;
    if (collector.takeSuspicion(owner.uid)) {
      await this.#refresh(owner);
      // Whatever the read showed, the next plan must see it first.
      return { status: "stale" };
    }
    if (action.podFields?.length) {
      const faults = await checkPodFields(api, action.namespace, action.podFields);
      if (faults.length > 0) return failed(new PodFieldsError(faults));
    }
    const key = `${owner.uid}/${action.name}`;
    const built = withOwnersAt(preferredApiVersion, resource, action.object());
    const name = action.randomSuffix
      ? (expectations.expectedName(key) ?? this.#generateName(built))
      : action.name;
    const object = { ...built, metadata: { ...built.metadata, name } };
    const position = this.#options.storeOf(resource)?.position ?? "";
    let created: KubeObject;
    try {
      if (dryRunFirst) {
        const preview = await api.create(resource, object, { dryRun: true });
        const error = alteredIdentity(resource, object, preview);
        if (error) return failed(error);
      }
      created = await api.create(resource, object);
    } catch (error) {
      if (action.randomSuffix && outcomeUnknown(error)) expectations.expectCreate(key, name);
      if (!isAlreadyExists(error)) throw error;
      const result = await this.#handleExisting(action, object);
      expectations.createObserved(key);
      return result;
    }
    expectations.createObserved(key);
    const error = alteredIdentity(resource, object, created) ?? this.#outOfOrder(created, position);
    if (!error) return this.#record(resource, created);
    await this.#undo(resource, object, created);
    return failed(error);
  }

  /** No store would ever show such an object, so it would be made again and again. */
  #outOfOrder({ metadata }: KubeObject, position: string): Error | undefined {
    const { resourceVersion = "" } = metadata;
    if (compareVersions(resourceVersion, position) > 0) return undefined;
    this.#options.relist();
    return new Error(
      `it came back at version ${resourceVersion}, though ${position} was seen before; if etcd was restored, restart every API server`,
    );
  }

  /** If this fails too, the object is left to the plans that see it, and to its owner's deletion. */
  async #undo(resource: Resource, sent: KubeObject, created: KubeObject): Promise<void> {
    const { uid = "", resourceVersion, finalizers = [] } = created.metadata;
    // Out of sight, it would never be released from a finalizer of ours.
    const others = finalizers.filter((it) => !sent.metadata.finalizers?.includes(it));
    try {
      if (others.length < finalizers.length) {
        const release = at(resourceVersion, { metadata: { finalizers: others } });
        await this.#options.api.patch(resource, created.metadata, release);
      }
      await this.#remove(resource, created.metadata, { uid });
    } catch {
      this.#record(resource, created);
    }
  }

  #generateName({ metadata: { generateName = "" } }: KubeObject): string {
    const pick = (): string =>
      suffixAlphabet.charAt(this.#options.clock.random() * suffixAlphabet.length);
    return generateName.slice(0, 58) + Array.from({ length: 5 }, pick).join("");
  }

  /** The name is taken: by our own earlier write, by a child that lost its labels, or by someone else. */
  async #handleExisting(action: Create, wanted: KubeObject): Promise<Result> {
    const { resource, owner } = action;
    const live = await this.#options.api.get(resource, wanted.metadata);
    if (!live) return { status: "stale" };
    this.#record(resource, live);
    if (action.randomSuffix || live.metadata.deletionTimestamp) return { status: "stale" };

    const { labels = {}, ownerReferences: ours = [] } = wanted.metadata;
    const { resourceVersion, ownerReferences = [] } = live.metadata;
    const controller = ownerReferences.find((reference) => reference.controller);
    const labelled = [Label.managedBy, Label.partOf].every(
      (it) => live.metadata.labels?.[it] === labels[it],
    );
    const reclaim = async (metadata: object): Promise<Result> => {
      const patch = { metadata: { labels, ...metadata } };
      const { api } = this.#options;
      const answer = await api.patch(resource, live.metadata, at(resourceVersion, patch));
      return this.#recordPatch(resource, patch, answer);
    };
    const verdict = action.ifTaken?.(live);
    if (verdict && !verdict.usable) throw nameTaken(verdict.holder);
    if (verdict) return verdict.labels ? reclaim({ labels: verdict.labels }) : { status: "stale" };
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
    throw nameTaken(holder);
  }

  async #change(action: Patch | Delete, dryRunFirst: boolean): Promise<Result> {
    try {
      if (action.verb === "patch") return await this.#patch(action, dryRunFirst);
      return await this.#delete(action);
    } catch (error) {
      if (!isConflict(error) && !isNotFound(error)) throw error;
      await this.#refresh(action.target);
      return { status: "stale", error };
    }
  }

  async #patch(action: Patch, dryRunFirst: boolean): Promise<Result> {
    const { api } = this.#options;
    const { target, subresource, strategic, adoptBy, disrupts } = action;
    if (adoptBy && !(await this.#isAlive(adoptBy))) return { status: "stale" };
    const { resource, resourceVersion } = target;
    const patch = action.patch();
    const send = (dryRun?: boolean): Promise<KubeObject> =>
      api.patch(resource, target, at(resourceVersion, patch), { subresource, strategic, dryRun });
    // Other patches are worth making even if only a part of them takes.
    const error = dryRunFirst && disrupts && alteredIdentity(resource, patch, await send(true));
    if (error) return failed(error);
    const answer = await send();
    const result = this.#recordPatch(resource, patch, answer);
    const unchanged = answer.metadata.resourceVersion === resourceVersion && !isFinalized(answer);
    if (unchanged && result.status === "done") throw new Error("the API server dropped the change");
    return result;
  }

  #recordPatch(resource: Resource, patch: JsonObject, answer: KubeObject): Result {
    const done = this.#record(resource, answer);
    const error = isFinalized(answer) ? undefined : alteredPatch(resource, patch, answer);
    return error ? failed(error) : done;
  }

  async #delete({ target, ifUnchanged, ifOwnerGone }: Delete): Promise<Result> {
    if (ifOwnerGone && !(await this.#isOwnerGone(target))) return { status: "stale" };
    const resourceVersion = ifUnchanged ? target.resourceVersion : undefined;
    return this.#remove(target.resource, target, { uid: target.uid, resourceVersion });
  }

  async #remove(
    resource: Resource,
    name: ObjectName,
    preconditions: { readonly uid: string; readonly resourceVersion?: string },
  ): Promise<Result> {
    const options = { ...preconditions, propagation: "Background" } as const;
    const lingering = await this.#options.api.delete(resource, name, options);
    if (lingering) return this.#record(resource, lingering);
    this.#options.storeOf(resource)?.recordGone(name, preconditions.uid);
    return { status: "done" };
  }

  async #isAlive(owner: BaseView): Promise<boolean> {
    const live = await this.#refresh(owner);
    return live !== undefined && live.metadata.deletionTimestamp === undefined;
  }

  async #isOwnerGone({ controller, namespace }: BaseView): Promise<boolean> {
    const { api, collector } = this.#options;
    const resource = ownerKinds.find(({ kind }) => kind === controller?.kind);
    if (!controller || !resource) return false;
    if (collector.isGone(controller.uid)) return true;
    const live = await api.get(resource, { namespace, name: controller.name });
    if (live?.metadata.uid === controller.uid) {
      this.#record(resource, live);
      return false;
    }
    collector.markGone(controller.uid);
    return true;
  }

  /** Reads an object past the watch. Undefined if it is gone, or another has its name. */
  async #refresh(view: BaseView): Promise<KubeObject | undefined> {
    const live = await this.#options.api.get(view.resource, view);
    const same = live?.metadata.uid === view.uid;
    if (!same) this.#options.storeOf(view.resource)?.recordGone(view, view.uid);
    if (live) this.#record(view.resource, live);
    return same ? live : undefined;
  }

  #record(resource: Resource, object: KubeObject): Result {
    this.#options.storeOf(resource)?.recordWrite(object);
    return { status: "done", object };
  }
}

/** Whether the write takes something down that a plan may still be counting on. */
export function isDisruptive(action: Action): boolean {
  return action.verb === "delete"
    ? !action.ifOwnerGone
    : action.verb === "patch" && action.disrupts === true;
}

function nameTaken(holder: string): Error {
  return new Error(`the name is taken by an object that ${holder}; delete that, or rename the set`);
}

function failed(error: unknown): Result {
  return { status: "failed", error };
}

/** The patch, to hold only at this version. */
function at(resourceVersion: string | undefined, patch: JsonObject): JsonObject {
  const metadata = isObject(patch.metadata) ? patch.metadata : {};
  return { ...patch, metadata: { ...metadata, resourceVersion } };
}
