/**
 * A pod may be gone, and its room taken, before its replacement exists to be nominated. So while others
 * wait for room, a gated placeholder pod is nominated to the node first. It never runs.
 */
import { type Container, type Pod, type PodSpec, pods } from "../api/kubernetes/index.ts";
import { Kueue } from "../api/kueue.ts";
import { Annotation, Label, managerName } from "../api/labels.ts";
import type { Action, Delete } from "../plan/actions/actions.ts";
import { sumOf } from "../plan/data/collections.ts";
import type { BaseView } from "../plan/snapshot/views.ts";
import { type Cache, isReservation, type Occupant, occupantsOf } from "./cache.ts";
import { awaitsBinding } from "./deferral.ts";
import { requestOf } from "./fit/shape.ts";
import { describeSlot, type PodInfo } from "./pod-info.ts";
import { deletePod, nominate } from "./pod-writes.ts";
import { reservedNode } from "./reservations.ts";
import { type Slot, sameSlot } from "./scope.ts";
import { timing } from "./timing.ts";

export function placeholderAt(slot: Slot | undefined, cache: Cache): PodInfo | undefined {
  return (
    slot &&
    [...cache.placeholders.get(slot.scope.clique)].find((it) => sameSlot(slot, it.placeholderFor))
  );
}

/** The write that must come before a plan's deletion of a pod, or else that deletion. Nothing while it must wait. */
export function keepingRoom(deletion: Delete, cache: Cache, now: number): Action | undefined {
  const pod = cache.pod(deletion.target.uid);
  const { subject: clique, replacement: spec } = deletion;
  if (!pod?.node || !clique || !spec) return deletion;
  const placeholder = placeholderAt(pod.slot, cache);
  const isBegun = placeholder?.placeholderFor?.uid === pod.uid;
  if (!isBegun && !isContested(pod, cache)) return deletion;
  const node = reservedNode(cache.reservations.of(pod.slot)) ?? pod.node;
  // kube-scheduler counts both the pod and its placeholder, and would refuse one that is on its way there.
  const mayWait = isBegun && !placeholder.nominated && now < placeholder.seenAt + timing.binding;
  if (mayWait && awaitsBinding(node, cache)) return undefined;
  return holdRoom(pod, { clique, spec, node }, cache, now) ?? deletion;
}

interface Successor {
  readonly clique: BaseView;
  readonly node: string;
  spec(): PodSpec;
}

/** The next write that gives a pod's successor a nominated placeholder. Nothing once it has one, or can't. */
export function holdRoom(
  pod: PodInfo,
  { clique, node, spec }: Successor,
  cache: Cache,
  now: number,
): Action | undefined {
  const { slot } = pod;
  if (!slot || !pod.forKubeScheduler || cache.withoutPlaceholder.has(pod.uid)) return undefined;
  // A quota, say, must not hold up the update.
  const onRefused = (): void => void cache.withoutPlaceholder.add(pod.uid);
  const placeholder = placeholderAt(slot, cache);
  if (placeholder?.placeholderFor?.uid === pod.uid) {
    return placeholder.nominated === node
      ? undefined
      : { ...nominate(placeholder, node, now), onRefused };
  }
  const name = `${pod.name}-placeholder`;
  return {
    verb: "create",
    resource: pods,
    namespace: pod.namespace,
    name,
    owner: clique,
    object: () => buildPlaceholder(name, describeSlot(pod, slot), clique, spec()),
    reason: `other pods could take the room that the replacement of ${pod.name} needs`,
    onRefused,
  };
}

function isContested({ node, slot, priority }: PodInfo, cache: Cache): boolean {
  const host = cache.cluster.host(node ?? "");
  for (const rival of host ? cache.unschedulable : []) {
    // A higher priority takes no notice of a nomination, but a gang of ours would of the reservation.
    const isHeldOff = rival.gated || rival.priority <= priority;
    if (isHeldOff && rival.slot?.scope.set !== slot?.scope.set && !host?.objection(rival.shape))
      return true;
  }
  return false;
}

/** It keeps what decides a pod's size and whether it is admitted, and has no label that anything selects. */
function buildPlaceholder(name: string, slot: string, clique: BaseView, spec: PodSpec): Pod {
  const slim = (container: Container): Container => ({
    ...pick(container, ["name", "image", "ports", "restartPolicy", "securityContext"]),
    resources: { ...container.resources, claims: undefined },
  });
  const { apiVersion, kind } = clique.resource;
  // Or Kueue would charge the namespace's default queue for it.
  const queued = "labels" in clique && Object.hasOwn(clique.labels ?? {}, Kueue.queue);
  return {
    apiVersion: pods.apiVersion,
    kind: pods.kind,
    metadata: {
      name,
      namespace: clique.namespace,
      labels: { [Label.placeholder]: "true" },
      annotations: {
        [Annotation.placeholderFor]: slot,
        ...(queued && { [Kueue.suspendingParent]: managerName }),
      },
      ownerReferences: [{ apiVersion, kind, name: clique.name, uid: clique.uid }],
    },
    spec: {
      ...pick(spec, [
        "priorityClassName",
        "runtimeClassName",
        "serviceAccountName",
        "securityContext",
        "hostNetwork",
        "resources",
      ]),
      initContainers: spec.initContainers?.map(slim),
      containers: spec.containers.map(slim),
      schedulingGates: [{ name: Label.placeholder }],
    },
  };
}

function pick<T, K extends keyof T>(object: T, keys: readonly K[]): Pick<T, K> {
  return Object.fromEntries(keys.map((key) => [key, object[key]])) as Pick<T, K>;
}

/** Whether a placeholder, or a gated pod's nomination, no longer stands for a reservation. */
export function isStale(pod: PodInfo, cache: Cache, now: number): boolean {
  const { placeholderFor: slot, nominated = "" } = pod;
  if (!slot) return reservedNode(cache.reservations.of(pod.slot)) !== nominated;
  if (cache.pod(slot.uid)?.live) return now >= pod.seenAt + timing.placeholder;
  const nominees = [...cache.nominations.get(nominated)];
  if (nominees.some((it) => sameSlot(slot, it.slot))) return true;
  // The room may have passed to another pod of the set.
  const awaitsItsPod = (it: Occupant): boolean =>
    isReservation(it) &&
    it.scope.set === slot.scope.set &&
    reservedNode(it) === nominated &&
    // It may be the placeholder itself that leaves no quota for the replacement.
    (cache.pod(slot.uid) !== undefined || now < it.since + timing.replacement) &&
    !nominees.some((other) => sameSlot(it, other.slot));
  return !occupantsOf(cache.cluster.host(nominated)).some(awaitsItsPod);
}

/** Whether kube-scheduler, which counts placeholders too, would find the pod's node overfull. */
export function isCrowdedOut(
  pod: PodInfo,
  node: string | undefined,
  { nominations, cluster }: Cache,
): boolean {
  const host = cluster.host(node ?? "");
  const placeholders = [...nominations.get(node ?? "")].filter((it) => it.placeholderFor);
  if (!host || placeholders.length === 0) return false;
  return pod.shape.requests.some(
    ({ resource }) =>
      sumOf(placeholders, ({ shape }) => requestOf(shape, resource)) > host.free(resource),
  );
}

export function withdraw(pod: PodInfo, now: number): Action {
  return pod.placeholderFor
    ? deletePod(pod, "its room is no longer kept by it")
    : nominate(pod, undefined, now);
}
