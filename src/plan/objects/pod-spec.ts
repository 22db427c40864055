import type { Container, EnvVar, PodSpec } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { isGpuContainer, mnnvlClaim } from "../../api/mnnvl.ts";

export function fromLabel(name: string, label: string): EnvVar {
  return { name, valueFrom: { fieldRef: { fieldPath: `metadata.labels['${label}']` } } };
}

export function mapContainers(spec: PodSpec, change: (it: Container) => Container): PodSpec {
  const initContainers = spec.initContainers?.map(change);
  return {
    ...spec,
    containers: spec.containers.map(change),
    ...(initContainers && { initContainers }),
  };
}

/** Ours come first, so that the user's can refer to them, and replace the user's of the same name. */
export function withVariables(spec: PodSpec, ours: readonly EnvVar[]): PodSpec {
  const isTheirs = ({ name }: EnvVar): boolean => !ours.some((variable) => variable.name === name);
  return mapContainers(spec, (it) => ({
    ...it,
    env: [...ours, ...(it.env ?? []).filter(isTheirs)],
  }));
}

export function withClaims(container: Container, names: readonly string[]): Container {
  const claims = [...(container.resources?.claims ?? []), ...names.map((name) => ({ name }))];
  return { ...container, resources: { ...container.resources, claims } };
}

export interface Injections {
  /** For a member of a scaling group: the pods in one replica of it, by the template. */
  readonly groupPods: number | undefined;
  /** The ComputeDomain that its GPU containers join. */
  readonly domain: string | undefined;
}

/** A template's pod spec as its PodClique holds it. Applying this twice changes nothing more. */
export function cliquePodSpec(template: PodSpec, { groupPods, domain }: Injections): PodSpec {
  const spec = domain ? withComputeDomain(template, domain) : template;
  return groupPods === undefined ? spec : withVariables(spec, groupVariables(groupPods));
}

/** Undoes `cliquePodSpec` for a PodClique of the set replica of this name. */
export function templatePodSpec(spec: PodSpec, replica: string, isMember: boolean): PodSpec {
  const injected = isMember ? groupVariables(0).map(({ name }) => name) : [];
  const domain = spec.resourceClaims?.find(
    (it) => it.name === mnnvlClaim && it.resourceClaimTemplateName?.startsWith(`${replica}-`),
  );
  const own = mapContainers(spec, ({ env, resources, ...rest }) => ({
    ...rest,
    env: env?.filter(({ name }) => !injected.includes(name)),
    resources: {
      ...resources,
      claims: resources?.claims?.filter((it) => it.name !== domain?.name),
    },
  }));
  return { ...own, resourceClaims: spec.resourceClaims?.filter((it) => it !== domain) };
}

function groupVariables(groupPods: number): EnvVar[] {
  return [
    fromLabel("GROVE_PCSG_NAME", Label.group),
    { name: "GROVE_PCSG_TEMPLATE_NUM_PODS", value: String(groupPods) },
    fromLabel("GROVE_PCSG_INDEX", Label.groupReplicaIndex),
  ];
}

function withComputeDomain(spec: PodSpec, domain: string): PodSpec {
  const claims = spec.resourceClaims ?? [];
  const enrolled = [...spec.containers, ...(spec.initContainers ?? [])].some(isGpuContainer);
  if (!enrolled || claims.some((claim) => claim.name === mnnvlClaim)) return spec;
  return {
    ...mapContainers(spec, (it) => (isGpuContainer(it) ? withClaims(it, [mnnvlClaim]) : it)),
    resourceClaims: [...claims, { name: mnnvlClaim, resourceClaimTemplateName: domain }],
  };
}
