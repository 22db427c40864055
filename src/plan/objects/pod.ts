import type { JsonObject } from "../../api/json.ts";
import { type EnvVar, type Pod, type PodSpec, pods } from "../../api/kubernetes/index.ts";
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { Kueue } from "../../api/kueue.ts";
import { Annotation, gangGate, Label, managerName, setVariable } from "../../api/labels.ts";
import { claimReference, podHostname } from "../../api/names.ts";
import { podSchedulerOf } from "../../backends/backend.ts";
import { creationOf, type Delete, type Patch } from "../actions/actions.ts";
import { pickKeys } from "../data/json.ts";
import type { CliqueView, GangView, PodView } from "../snapshot/views.ts";
import { awaitsBase, type CliqueContext, restartOf } from "../spec/context.ts";
import { revisionsMatching, routingRevisionOf } from "../spec/revision-match.ts";
import type { PodTemplate } from "../spec/templates.ts";
import { claimsOfPod } from "./claims.ts";
import { cliqueLabels, copiedMetadata, podSpecOf } from "./clique.ts";
import { controllerReference } from "./metadata.ts";
import { fromLabel, mapContainers, withClaims, withVariables } from "./pod-spec.ts";
import { withScaleDown } from "./scale-down.ts";
import { withStartupWait } from "./startup.ts";
import { withVolumeClaims } from "./volume-claim.ts";

export interface PodOptions {
  readonly context: CliqueContext;
  readonly template: PodTemplate;
  readonly clique: CliqueView;
  readonly index: number;
  readonly gang: string;
  readonly representative: boolean;
  /** Its index has had a pod, as far as is known. */
  readonly replaces: boolean;
}

export function indexLabels(context: CliqueContext, index: number): Record<string, string> {
  const labels: Record<string, string> = { [Label.podIndex]: String(index) };
  if (context.member) labels[Label.groupPodIndex] = String(context.member.offset + index);
  return labels;
}

export function buildPod(options: PodOptions): Pod {
  const { context, template, clique, index, gang } = options;
  const copied = copiedMetadata(template);
  const { backend, quota } = context.replica.resolved;
  const scheduler = backend.leavesOut?.(template.podSpec)
    ? undefined
    : backend.podMetadata(gang, context.name);
  const { value } = context.incarnation;
  return {
    apiVersion: pods.apiVersion,
    kind: pods.kind,
    metadata: {
      name: "",
      generateName: `${context.name}-`,
      namespace: clique.namespace,
      labels: {
        ...pickKeys(copied.labels, (key) => !quota || key !== Kueue.queue),
        ...scheduler?.labels,
        ...cliqueLabels(context, template),
        ...indexLabels(context, index),
        [Label.clique]: context.name,
        [Label.gang]: gang,
        ...routingLabel(context, template),
        ...(options.representative && { [Label.representative]: "true" }),
      },
      annotations: {
        ...withScaleDown(copied.annotations, context, clique),
        ...scheduler?.annotations,
        ...(quota && { [Annotation.workload]: "", [Kueue.suspendingParent]: managerName }),
        ...(value > 0 && { [Annotation.incarnation]: String(value) }),
      },
      ownerReferences: [controllerReference(clique)],
    },
    spec: buildSpec(options),
  };
}

function routingLabel({ replica, role, member }: CliqueContext, { hash }: PodTemplate): StringMap {
  const { resolved, oldRevisions } = replica;
  const unit = member?.cliques ?? [{ role: role.name, hash }];
  const matches = revisionsMatching(resolved, unit, member?.group.name);
  const revision = routingRevisionOf(resolved, matches, oldRevisions);
  return revision ? { [Label.routingRevision]: revision } : {};
}

export function deletePod(clique: CliqueView, pod: PodView, reason: string): Delete {
  const report = { subject: clique, eventPrefix: "PodDelete", quiet: true };
  return { ...report, verb: "delete", target: pod, ifUnchanged: true, reason };
}

/** Deletes a pod so that one of this template can take its place. */
export function replacePod(
  deletion: Delete,
  context: CliqueContext,
  template: PodTemplate,
): Delete {
  const replacement = (): PodSpec => {
    const { podSpec } = podSpecOf(context, template);
    return {
      ...podSpec,
      priorityClassName: priorityClassOf(template),
    };
  };
  return { ...deletion, replacement };
}

/**
 * A pod that needs no other pod, no domain and no room of a predecessor is left to kube-scheduler.
 * One with a priority class is not: kube-scheduler would choose its victims without regard to gangs.
 */
function needsNoGate({ context, template, clique, replaces }: PodOptions): boolean {
  const { resolved, rolling } = context.replica;
  const { replicas, template: set } = resolved.set.spec;
  const isAlone =
    set.cliques.length === 1 && !context.member && (clique.spec.minAvailable ?? 0) <= 1;
  // Extra pods could take the room that another set replica needs for its minimum.
  const isFirstInLine = replicas === 1 || clique.spec.replicas === 1;
  const isPlain =
    !resolved.quota && !priorityClassOf(template) && resolved.topology.name === undefined;
  return resolved.builtInPlacement && isAlone && isFirstInLine && isPlain && !replaces && !rolling;
}

function buildSpec(options: PodOptions): PodSpec {
  const { context, template, index, gang } = options;
  const { replica } = context;
  const { resolved } = replica;
  const declared = withVolumeClaims(podSpecOf(context, template).podSpec, context, template, index);
  const spec = withStartupWait(
    withSharedClaims(withVariables(declared, variablesOf(context)), claimsOfPod(context, index)),
    context,
  );
  // Where nothing enforces gangs, the gate only keeps a pod behind its base gang or its old peers.
  const gates = (spec.schedulingGates ?? []).filter(({ name }) => name !== gangGate);
  if (
    (resolved.gangsEnforced && !needsNoGate(options)) ||
    (awaitsBase(context) && gang === context.homeGang) ||
    restartOf(context).awaitsOldPods
  )
    gates.push({ name: gangGate });
  return {
    ...spec,
    hostname: podHostname(context.name, index),
    subdomain: replica.name,
    schedulerName: podSchedulerOf(resolved.backend, template.podSpec),
    priorityClassName: priorityClassOf(template),
    schedulingGates: gates.length > 0 ? gates : undefined,
  };
}

function priorityClassOf(template: PodTemplate): string | undefined {
  return template.podSpec.priorityClassName || template.priorityClassName;
}

function variablesOf({ replica, name, member }: CliqueContext): EnvVar[] {
  const { resolved } = replica;
  const domain = `${resolved.owner.namespace}.svc.${resolved.settings.clusterDomain}`;
  return [
    { name: setVariable, value: resolved.name },
    { name: "GROVE_PCS_INDEX", value: String(replica.index) },
    { name: "GROVE_PCLQ_NAME", value: name },
    { name: "GROVE_HEADLESS_SERVICE", value: `${replica.name}.${domain}` },
    fromLabel("GROVE_PCLQ_POD_INDEX", Label.podIndex),
    ...(member ? [fromLabel("GROVE_PCSG_POD_INDEX", Label.groupPodIndex)] : []),
  ];
}

function withSharedClaims(spec: PodSpec, claims: readonly string[]): PodSpec {
  if (claims.length === 0) return spec;
  const references = claims.map((it) => ({ name: claimReference(it), resourceClaimName: it }));
  const names = references.map(({ name }) => name);
  return {
    ...mapContainers(spec, (container) => withClaims(container, names)),
    resourceClaims: [...(spec.resourceClaims ?? []), ...references],
  };
}

/** Lifts our gate and no other. `more` is a patch for the same write. */
export function liftGate(
  pod: PodView,
  reason: string,
  listedIn: GangView | undefined,
  more?: { readonly metadata: JsonObject; readonly spec: JsonObject },
): Patch {
  const others = pod.gates.filter((name) => name !== gangGate).map((name) => ({ name }));
  return {
    verb: "patch",
    target: pod,
    reason,
    // The gang may list only the pod's predecessor of the same name, and be about to drop that.
    after: listedIn && [
      listedIn.uid,
      creationOf(listedIn.controller?.uid ?? "", listedIn.resource, listedIn.name),
    ],
    patch: () => ({
      ...more,
      spec: { ...more?.spec, schedulingGates: others.length > 0 ? others : null },
    }),
  };
}
