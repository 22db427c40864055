import {
  type PodClique,
  type PodCliqueSet,
  type PodGang,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../api/index.ts";
import { type KubeObject, type Pod, pods, type Resource } from "../../api/kubernetes/index.ts";
import { Label, managedSelector } from "../../api/labels.ts";
import { splitName } from "../../api/names.ts";
import type { KubeApi } from "../../kube/api.ts";
import { systemClock as clock } from "../../kube/clock.ts";
import { Informer } from "../../kube/informer.ts";
import { silentLogger as log } from "../../kube/log.ts";
import { type PodState, podState } from "./pod-state.ts";

/** `set` is the set's name as shown: with its namespace, unless that is `default`. */
interface OfSet {
  readonly set: string;
}

export interface SetView extends OfSet {
  readonly ready: boolean;
  readonly message: string | undefined;
  /** What the operator says keeps it from going on. */
  readonly obstacle: string | undefined;
  readonly roles: readonly string[];
}

export interface CliqueView extends OfSet {
  readonly name: string;
  /** The name of its template. */
  readonly role: string;
  readonly replicas: number;
  readonly obstacle: string | undefined;
}

export interface GangView extends OfSet {
  readonly obstacle: string | undefined;
}

export interface PodView extends OfSet, PodState {
  readonly clique: string;
  /** Its replacement has the same. */
  readonly hostname: string | undefined;
}

export interface Observation {
  readonly sets: readonly SetView[];
  readonly cliques: readonly CliqueView[];
  readonly gangs: readonly GangView[];
  readonly pods: readonly PodView[];
}

export interface Observer {
  readonly synced: Promise<unknown>;
  /** The same object for as long as nothing changes. */
  current(): Observation;
  stop(): void;
}

/** Watches every set in the cluster, so that those applied later show up too. */
export function observeSets(api: KubeApi): Observer {
  let latest: Observation | undefined;
  function watch<T extends KubeObject, V>(
    resource: Resource<T>,
    project: (object: T) => V,
  ): Informer<T, V> {
    const labelSelector = resource.kind === podCliqueSets.kind ? undefined : managedSelector;
    const onChange = (): void => {
      latest = undefined;
    };
    const informer = new Informer({ api, clock, log, resource, labelSelector, project, onChange });
    informer.start();
    return informer;
  }
  const informers = {
    sets: watch(podCliqueSets, setView),
    cliques: watch(podCliques, cliqueView),
    gangs: watch(podGangs, gangView),
    pods: watch(pods, podView),
  };
  return {
    synced: Promise.all(Object.values(informers).map((informer) => informer.synced)),
    current() {
      latest ??= {
        sets: [...informers.sets.store.values()],
        cliques: [...informers.cliques.store.values()],
        gangs: [...informers.gangs.store.values()],
        pods: [...informers.pods.store.values()],
      };
      return latest;
    },
    stop() {
      for (const informer of Object.values(informers)) informer.stop();
    },
  };
}

function shownName({ metadata }: KubeObject, name = metadata.labels?.[Label.partOf]): string {
  return metadata.namespace === "default" ? `${name}` : `${metadata.namespace}/${name}`;
}

function setView(set: PodCliqueSet): SetView {
  const { metadata, spec, status } = set;
  const ready = status?.conditions?.find(({ type }) => type === "Ready");
  const refused = ready?.reason === "Invalid" || ready?.reason === "Blocked" ? ready : undefined;
  return {
    set: shownName(set, metadata.name),
    ready: ready?.status === "True" && status?.observedGeneration === metadata.generation,
    message: ready?.message,
    obstacle: status?.lastErrors?.[0]?.description ?? refused?.message,
    roles: spec.template.cliques.map((clique) => clique.name),
  };
}

function cliqueView(clique: PodClique): CliqueView {
  const { name, labels = {} } = clique.metadata;
  const owner = labels[Label.group] ?? labels[Label.partOf] ?? "";
  return {
    set: shownName(clique),
    name,
    role: splitName(owner, name)?.rest ?? name,
    replicas: clique.spec.replicas,
    obstacle: clique.status?.lastErrors?.[0]?.description,
  };
}

/** A gang's other reasons to wait pass by themselves. */
const lastingReasons = new Set(["Unschedulable", "TopologyLevelUnavailable"]);

function gangView(gang: PodGang): GangView {
  const scheduled = gang.status?.conditions?.find(({ type }) => type === "Scheduled");
  const stuck = scheduled?.status === "False" && lastingReasons.has(scheduled.reason);
  const obstacle = stuck
    ? `gang ${gang.metadata.name} is not placed: ${scheduled.message}`
    : undefined;
  return { set: shownName(gang), obstacle };
}

function podView(pod: Pod): PodView {
  return {
    set: shownName(pod),
    clique: pod.metadata.labels?.[Label.clique] ?? "",
    hostname: pod.spec?.hostname,
    ...podState(pod),
  };
}
