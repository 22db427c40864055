import { pods } from "../../../src/api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../../src/api/kubernetes/resource.ts";
import { isFinalized } from "../../../src/kube/client.ts";
import {
  type ApiRequest,
  type ApiResponse,
  isWrite,
  type RawEvent,
  type Transport,
} from "../../../src/kube/transport.ts";
import { isDryRun } from "../model/admission.ts";
import { patched, stored } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import type { DeleteBody } from "../model/server.ts";
import { keyOf } from "../model/storage.ts";
import { hasLostRevisionMetadata } from "./damaged-metadata.ts";

/** The cluster as someone sees it. */
export interface ClusterView {
  all<T extends KubeObject>(resource: Resource<T>): Stored<T>[];
  readonly beforeTakedowns?: ClusterView;
}

interface KindCache {
  readonly entries: Map<string, { readonly version: number; readonly object: Stored | undefined }>;
  /** The items so far of each unfinished list, by the token that continues it. */
  readonly pages: Map<string, Stored[]>;
  /** A list has been heard to its end. */
  whole: boolean;
}

const componentKinds = ["PodClique", "PodCliqueScalingGroup"];

interface ListBody {
  readonly items: Stored[];
  readonly metadata: { readonly resourceVersion: string; readonly continue: string };
}

/**
 * What one operator process could know: all that the network has told it, and the writes that it
 * has under way. It listens on the wire, so it shares no code with the stores that it judges.
 */
export class Knowledge implements ClusterView {
  readonly #caches = new Map<string, KindCache>();
  readonly #gone = new Set<string>();
  /** The pods that it has seen with the labels of their revision. */
  readonly #identified = new Set<string>();
  readonly #underWay = new Set<ApiRequest>();

  /** The same, but what it has only asked to take down or reshape is as it was. */
  readonly beforeTakedowns: ClusterView = { all: (resource) => this.all(resource, false) };

  all<T extends KubeObject>(resource: Resource<T>, takedowns = true): Stored<T>[] {
    const known = new Map<string, Stored>();
    for (const [key, { object }] of this.#cache(resource).entries) {
      if (object && !this.#gone.has(object.metadata.uid)) known.set(key, object);
    }
    for (const request of this.#underWay) {
      const { verb, resource: written, namespace, name = "", body } = request;
      if (written.kind !== resource.kind) continue;
      const key = keyOf({ namespace, name });
      const before = known.get(key);
      if (!takedowns && (verb === "delete" || componentKinds.includes(resource.kind))) continue;
      if (verb === "delete") known.delete(key);
      else if (verb === "create" && !before) known.set(key, body as Stored);
      else if (verb === "patch" && before) known.set(key, stored(patched(before, request)));
    }
    return [...known.values()] as Stored<T>[];
  }

  /** The server was restored, and the process's connections broke. What it knew counts no more. */
  forget(): void {
    this.#caches.clear();
    this.#gone.clear();
    this.#identified.clear();
    this.#underWay.clear();
  }

  /** Whether some pod had lost those labels already when this process first saw it. */
  get hasUnidentifiedPod(): boolean {
    return [...this.#cache(pods).entries.values()].some(
      ({ object }) =>
        object && !object.metadata.deletionTimestamp && !this.#identified.has(object.metadata.uid),
    );
  }

  hasListed(resource: Resource): boolean {
    return this.#cache(resource).whole;
  }

  listeningTo(transport: Transport): Transport {
    return {
      send: async (request) => {
        if (isDryRun(request)) return transport.send(request);
        if (isWrite(request.verb)) this.#underWay.add(request);
        try {
          const response = await transport.send(request);
          this.#hearAnswer(request, response);
          return response;
        } finally {
          this.#underWay.delete(request);
        }
      },
      watch: (request, onEvent) =>
        transport.watch(request, (event) => {
          this.#hearEvent(request.resource, event);
          onEvent(event);
        }),
    };
  }

  #hearEvent(resource: Resource, { type, object }: RawEvent): void {
    if (type === "ERROR" || type === "BOOKMARK") return;
    this.#learn(resource, object as Stored, type === "DELETED");
  }

  #hearAnswer(request: ApiRequest, { status, body }: ApiResponse): void {
    const { verb, resource } = request;
    const object = body as Stored;
    if (verb === "delete" && (status === 404 || object.kind === "Status")) {
      const uid = (request.body as DeleteBody).preconditions?.uid;
      if (uid && (status === 404 || status === 200)) this.#gone.add(uid);
    } else if (status >= 300) return;
    else if (verb === "list") this.#hearPage(request, body as ListBody);
    else if (isWrite(verb) && isFinalized(object)) this.#gone.add(object.metadata.uid);
    else if (isWrite(verb) || verb === "get") this.#learn(resource, object, false);
  }

  #hearPage({ resource, query }: ApiRequest, { items, metadata }: ListBody): void {
    const cache = this.#cache(resource);
    const all = [...(cache.pages.get(query?.continue ?? "") ?? []), ...items];
    if (metadata.continue) return void cache.pages.set(metadata.continue, all);
    cache.whole = true;
    const version = Number(metadata.resourceVersion);
    for (const object of all) this.#learn(resource, object, false);
    const listed = new Set(all.map((object) => keyOf(object.metadata)));
    for (const [key, entry] of cache.entries) {
      if (listed.has(key) || entry.version > version) continue;
      cache.entries.set(key, { version, object: undefined });
    }
  }

  #learn(resource: Resource, object: Stored, removed: boolean): void {
    const { entries } = this.#cache(resource);
    const key = keyOf(object.metadata);
    const version = Number(object.metadata.resourceVersion);
    if (version < (entries.get(key)?.version ?? 0)) return;
    if (resource === pods && !hasLostRevisionMetadata(object))
      this.#identified.add(object.metadata.uid);
    entries.set(key, { version, object: removed ? undefined : object });
  }

  #cache({ kind }: Resource): KindCache {
    const cache = this.#caches.get(kind) ?? { entries: new Map(), pages: new Map(), whole: false };
    this.#caches.set(kind, cache);
    return cache;
  }
}
