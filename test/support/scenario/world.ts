import type {
  PodClique,
  PodCliqueScalingGroup,
  PodCliqueSet,
  PodGang,
} from "../../../src/api/index.ts";
import type { KubeObject, Pod, PodSpec, StringMap } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { isReady } from "../cluster-namespace.ts";

/** One set and what it owns, at one moment. Nothing here asks the planner or trusts a hash. */
export interface World {
  readonly sets: readonly PodCliqueSet[];
  readonly groups: readonly PodCliqueScalingGroup[];
  readonly cliques: readonly PodClique[];
  readonly gangs: readonly PodGang[];
  /** Terminating ones too. */
  readonly pods: readonly Pod[];
}

export const versionVariable = "VERSION";
export const restartAnnotation = "nvidia.com/restartAt";

export const labelOf = (object: KubeObject, key: string) => object.metadata.labels?.[key];
export const replicaOf = (object: KubeObject) => Number(labelOf(object, Label.replicaIndex));
export const hostnamesOf = (pods: readonly Pod[]) => pods.map((pod) => pod.spec?.hostname).sort();

export const named = <T extends KubeObject>(objects: readonly T[], name: string | undefined) =>
  objects.find(({ metadata }) => metadata.name === name);

export const incarnationOf = ({ metadata }: KubeObject) =>
  Number(metadata.annotations?.[Annotation.incarnation] ?? 0);

export function isLive({ metadata, status }: Pod): boolean {
  return !metadata.deletionTimestamp && status?.phase !== "Failed" && status?.phase !== "Succeeded";
}

/** In its startup probe. */
export function isStarting(pod: Pod): boolean {
  const started = pod.status?.containerStatuses?.some((container) => container.started);
  return isLive(pod) && pod.status?.phase === "Running" && !started;
}

/** The live pods of `w`, `w-0`, `w-0-x`, `w-0-x-1`, `w-0-x-1-c` or `w-0-x-1-c-2`, by hostname. */
export function podsOf({ pods }: World, unit = ""): Pod[] {
  const isInside = (pod: Pod) => unit === "" || `${pod.spec?.hostname}-`.startsWith(`${unit}-`);
  return pods.filter((pod) => isLive(pod) && isInside(pod));
}

export const readyIn = (world: World, unit = "") => podsOf(world, unit).filter(isReady).length;

function versionIn(annotations: StringMap | undefined, spec: PodSpec | undefined): string {
  const variable = spec?.containers[0]?.env?.find(({ name }) => name === versionVariable)?.value;
  return annotations?.[restartAnnotation] ?? variable ?? "v1";
}

/** Every edit in a scenario names a version, which its pods then carry. */
export const versionOf = (pod: Pod) => versionIn(pod.metadata.annotations, pod.spec);
export const versionsOf = (pods: readonly Pod[]) => pods.map(versionOf).sort();

/** Of a pod, a clique or a group: its name in the set's template. */
export function templateNameOf(object: KubeObject): string {
  const name = labelOf(object, Label.clique) ?? object.metadata.name;
  return name.replace(/^.*-\d+-/, "");
}

export function isOutdated({ sets: [set] }: World, pod: Pod): boolean {
  const template = set?.spec.template.cliques.find(({ name }) => name === templateNameOf(pod));
  return versionOf(pod) !== versionIn(template?.annotations, template?.spec.podSpec);
}

/** Such as `w-0-x-1`, for a member clique or its pod. */
export function groupReplicaOf(object: KubeObject): string | undefined {
  const group = labelOf(object, Label.group);
  return group && `${group}-${labelOf(object, Label.groupReplicaIndex)}`;
}

export function minimumOf({ spec }: PodClique | PodCliqueScalingGroup): number {
  return Math.min(spec.minAvailable ?? 1, spec.replicas);
}

/** The replicas of a group in which every member has its minimum Ready, surge included. */
export function servingReplicasOf(world: World, group: PodCliqueScalingGroup): string[] {
  const members = world.cliques.filter((it) => labelOf(it, Label.group) === group.metadata.name);
  return [...new Set(members.map((member) => `${groupReplicaOf(member)}`))].filter((replica) =>
    group.spec.cliqueNames.every((role) => {
      const member = named(members, `${replica}-${role}`);
      return member && readyIn(world, member.metadata.name) >= minimumOf(member);
    }),
  );
}

/** The indices of the set replicas in which every standalone clique and group has its minimum. */
export function servingSetReplicas(world: World): number[] {
  const standalone = world.cliques.filter((clique) => !groupReplicaOf(clique));
  const short = [
    ...standalone.filter((it) => readyIn(world, it.metadata.name) < minimumOf(it)),
    ...world.groups.filter((it) => servingReplicasOf(world, it).length < minimumOf(it)),
  ].map(replicaOf);
  const present = new Set([...standalone, ...world.groups].map(replicaOf));
  return [...present].filter((index) => !short.includes(index));
}

/** What clients take for "the update is over". */
export function hasEnded(set: PodCliqueSet | undefined): boolean {
  const observed = set?.status?.observedGeneration === set?.metadata.generation;
  return observed && set?.status?.updateProgress?.updateEndedAt !== undefined;
}
