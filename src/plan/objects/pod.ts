import { type EnvVar, type Pod, type PodSpec, pods } from "../../api/kubernetes/index.ts";
import { Annotation, gangGate, Label, setVariable } from "../../api/labels.ts";
import { claimReference, podHostname } from "../../api/names.ts";
import type { Delete } from "../actions/actions.ts";
import type { BaseView, CliqueView, PodView } from "../snapshot/views.ts";
import { type CliqueSite, isScaled } from "../spec/context.ts";
import type { PodTemplate } from "../spec/templates.ts";
import { claimsOfPod } from "./claims.ts";
import { cliqueLabels, copiedMetadata, podSpecOf } from "./clique.ts";
import { controllerReference } from "./metadata.ts";
import { fromLabel, mapContainers, withClaims, withVariables } from "./pod-spec.ts";
import { withStartupWait } from "./startup.ts";

export interface PodOrder {
  readonly site: CliqueSite;
  readonly template: PodTemplate;
  readonly clique: BaseView;
  readonly index: number;
  readonly gang: string;
  readonly representative: boolean;
}

export function indexLabels(site: CliqueSite, index: number): Record<string, string> {
  const labels: Record<string, string> = { [Label.podIndex]: String(index) };
  if (site.member) labels[Label.groupPodIndex] = String(site.member.offset + index);
  return labels;
}

export function buildPod(order: PodOrder): Pod {
  const { site, template, clique, index, gang } = order;
  const copied = copiedMetadata(template);
  const scheduler = site.replica.blueprint.backend.podMetadata(gang, site.name);
  const { value } = site.incarnation;
  return {
    apiVersion: pods.apiVersion,
    kind: pods.kind,
    metadata: {
      name: "",
      generateName: `${site.name}-`,
      namespace: clique.namespace,
      labels: {
        ...copied.labels,
        ...scheduler.labels,
        ...cliqueLabels(site, template),
        ...indexLabels(site, index),
        [Label.clique]: site.name,
        [Label.gang]: gang,
        ...(order.representative && { [Label.representative]: "true" }),
      },
      annotations: {
        ...copied.annotations,
        ...scheduler.annotations,
        ...(value > 0 && { [Annotation.incarnation]: String(value) }),
      },
      ownerReferences: [controllerReference(clique)],
    },
    spec: buildSpec(order),
  };
}

export function deletePod(clique: CliqueView, pod: PodView, reason: string): Delete {
  const report = { subject: clique, activity: "PodDelete", quiet: true };
  return { ...report, verb: "delete", target: pod, ifUnchanged: true, reason };
}

function buildSpec({ site, template, index, gang }: PodOrder): PodSpec {
  const { replica } = site;
  const { blueprint } = replica;
  const declared = podSpecOf(site, template).podSpec;
  const spec = withStartupWait(
    withSharedClaims(withVariables(declared, variablesOf(site)), claimsOfPod(site, index)),
    site,
  );
  // Where nothing enforces gangs, the gate only keeps a scaled gang behind its base.
  const awaitsBase = isScaled(site) && gang === site.homeGang && !replica.baseScheduled;
  const gates = (spec.schedulingGates ?? []).filter(({ name }) => name !== gangGate);
  if (blueprint.enforced || awaitsBase) gates.push({ name: gangGate });
  return {
    ...spec,
    hostname: podHostname(site.name, index),
    subdomain: replica.name,
    schedulerName: blueprint.backend.name,
    priorityClassName: spec.priorityClassName || template.priorityClassName,
    schedulingGates: gates.length > 0 ? gates : undefined,
  };
}

function variablesOf({ replica, name, member }: CliqueSite): EnvVar[] {
  const { blueprint } = replica;
  const domain = `${blueprint.owner.namespace}.svc.${blueprint.settings.clusterDomain}`;
  return [
    { name: setVariable, value: blueprint.name },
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
