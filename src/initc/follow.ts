import { isDeepStrictEqual } from "node:util";
import {
  type KubeObject,
  namespacedResource,
  type ObjectName,
} from "../api/kubernetes/resource.ts";
import type { Cancel } from "../kube/clock.ts";
import type { ControllerContext } from "../kube/context.ts";
import { Informer } from "../kube/informer.ts";

export interface CliqueState extends Required<ObjectName> {
  readonly replicas: number;
  readonly minAvailable: number;
  readonly ready: number;
  readonly startsAfter: readonly string[];
  readonly terminating: boolean;
}

type OnState = (state: CliqueState | undefined) => void;

/** Tells a clique's state once it is known, never synchronously, and then at each change. */
export type Follow = (clique: Required<ObjectName>, onState: OnState) => Cancel;

interface Clique extends KubeObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly minAvailable?: number;
    readonly startsAfter?: readonly string[];
  };
  readonly status?: { readonly readyReplicas?: number };
}

// Not the one in api/, which would bring every schema into a process that must stay small.
const podCliques = namespacedResource<Clique>("grove.io/v1alpha1", "PodClique");

/** One watch per clique, so that a pod hears of nothing but what it waits for. */
export function watchEach(context: ControllerContext): Follow {
  return (clique, onState) => {
    let wanted = true;
    const informer = new Informer({
      ...context,
      resource: podCliques,
      namespace: clique.namespace,
      fieldSelector: `metadata.name=${clique.name}`,
      // Thousands of pods may wait at once, and each new watch is a TLS handshake.
      watchSeconds: 90,
      project,
      onChange: (_before, after) => onState(after),
    });
    informer.start();
    void informer.synced.then(() => wanted && onState(informer.store.get(clique)));
    return () => {
      wanted = false;
      informer.stop();
    };
  };
}

/** One watch for the whole cluster, for a process that waits on behalf of many pods. */
export function watchCluster(context: ControllerContext): { follow: Follow; stop(): void } {
  const followers = new Map<string, Set<OnState>>();
  const keyOf = ({ namespace, name }: ObjectName): string => `${namespace}/${name}`;
  const informer = new Informer({
    ...context,
    resource: podCliques,
    project,
    onChange(before, after) {
      const clique = after ?? before;
      for (const onState of (clique && followers.get(keyOf(clique))) ?? []) onState(after);
    },
  });
  const follow: Follow = (clique, onState) => {
    informer.start();
    const key = keyOf(clique);
    const group = followers.get(key) ?? new Set();
    followers.set(key, group.add(onState));
    void informer.synced.then(() => group.has(onState) && onState(informer.store.get(clique)));
    return () => {
      if (group.delete(onState) && group.size === 0) followers.delete(key);
    };
  };
  return { follow, stop: () => informer.stop() };
}

function project(clique: Clique, previous: CliqueState | undefined): CliqueState {
  const { name, namespace = "" } = clique.metadata;
  const { replicas = 0, minAvailable = replicas, startsAfter = [] } = clique.spec ?? {};
  const ready = clique.status?.readyReplicas ?? 0;
  const terminating = clique.metadata.deletionTimestamp !== undefined;
  const state = { name, namespace, replicas, minAvailable, ready, startsAfter, terminating };
  return previous && isDeepStrictEqual(state, previous) ? previous : state;
}
