/** The variables that LWS gives to containers, made from those that the operator gives. */
import type { Container, EnvVar, PodSpec } from "../../api/kubernetes/index.ts";
import { parseQuantity } from "../../api/kubernetes/quantity.ts";
import { sumOf } from "../../plan/data/collections.ts";
import { fromLabel, mapContainers, withVariables } from "../../plan/objects/pod-spec.ts";
import { newKey, OldLabel } from "./labels.ts";
import type { NamedMember, NamedRole } from "./naming.ts";
import type { Notes } from "./notes.ts";
import { at } from "./origins.ts";

export const groupSize = "$(GROVE_PCSG_TEMPLATE_NUM_PODS)";
export const subdomain = "$(GROVE_PCS_NAME)-$(GROVE_PCS_INDEX)";
export const groupId = "$(GROVE_PCSG_NAME)-$(GROVE_PCSG_INDEX)";
export const ownHostname = "$(GROVE_PCLQ_NAME)-$(GROVE_PCLQ_POD_INDEX)";
const rank = "$(GROVE_PCSG_POD_INDEX)";

export function leaderHostname({ members }: NamedRole): string {
  return `${groupId}-${members[0]?.clique}-0`;
}

export function containersOf(spec: PodSpec): Container[] {
  return [...spec.containers, ...(spec.initContainers ?? [])];
}

export function withLwsVariables(spec: PodSpec, role: NamedRole, notes: Notes): PodSpec {
  const address = `${leaderHostname(role)}.${subdomain}.$(LWS_NAMESPACE)`;
  const ours: EnvVar[] = [
    { name: "LWS_NAMESPACE", valueFrom: { fieldRef: { fieldPath: "metadata.namespace" } } },
    // It ends in the namespace, as LWS's does: scripts append ".svc.cluster.local".
    { name: "LWS_LEADER_ADDRESS", value: address },
    { name: "LWS_GROUP_SIZE", value: groupSize },
    { name: "LWS_WORKER_INDEX", value: rank },
    ...(role.name === undefined ? [] : disaggregatedVariables),
  ];
  for (const variable of containersOf(spec).flatMap(({ env = [] }) => env)) {
    // One that reads a field only spells out the same.
    if (variable.valueFrom?.fieldRef || !ours.some(({ name }) => name === variable.name)) continue;
    notes.warn(at(variable), `${variable.name} gets LWS's value in place of this one; remove it`);
  }
  return withVariables(spec, ours);
}

const disaggregatedVariables: readonly EnvVar[] = [
  fromLabel("DISAGGREGATEDSET_NAME", newKey(OldLabel.setName)),
  fromLabel("DISAGGREGATEDSET_ROLE", newKey(OldLabel.setRole)),
  fromLabel("DISAGGREGATEDSET_SLICE", newKey(OldLabel.slice)),
  fromLabel("DISAGGREGATEDSET_REVISION", newKey(OldLabel.setRevision)),
];

const firstTpuPort = 8476;

function tpuContainers(spec: PodSpec): Container[] {
  return containersOf(spec).filter(({ resources }) =>
    [resources?.limits, resources?.requests].some((it) => parseQuantity(it?.["google.com/tpu"])),
  );
}

/** A slice is the pods with TPUs in a subgroup, or in a group that has none. */
export function withTpuVariables(
  spec: PodSpec,
  role: NamedRole,
  member: NamedMember,
  notes: Notes,
): PodSpec {
  const containers = tpuContainers(spec);
  const variable = ({ env }: Container, name: string): EnvVar | undefined =>
    env?.find((it) => it.name === name);
  const [first, second] = containers;
  if (!first || variable(first, "TPU_WORKER_HOSTNAMES") || variable(first, "TPU_WORKER_ID")) {
    return spec;
  }
  const slice = role.members.filter(
    (it) => it.subgroup === member.subgroup && tpuContainers(it.template.spec).length > 0,
  );
  if (second && sumOf(slice, (it) => it.replicas) > 1) {
    notes.fail(
      at(second),
      "is a second container with TPUs, whose TPU_WORKER_ID takes arithmetic; set TPU_WORKER_HOSTNAMES in each, and work out the ID from LWS_WORKER_INDEX in its command",
    );
    return spec;
  }
  const hosts = slice.flatMap(({ clique, replicas }) =>
    Array.from({ length: replicas }, (_, index) => `${groupId}-${clique}-${index}.${subdomain}`),
  );
  const ports = containers.map(
    (it, index) => variable(it, "TPU_PROCESS_PORT")?.value ?? String(firstTpuPort + index),
  );
  const perProcess = (entry: (host: string, port: string) => string): string =>
    hosts.flatMap((host) => ports.map((port) => entry(host, port))).join(",");
  const podId = slice[0]?.isLeader ? rank : "$(GROVE_PCLQ_POD_INDEX)";
  return mapContainers(spec, (container) => {
    const index = containers.indexOf(container);
    if (index < 0) return container;
    const added = [
      { name: "TPU_WORKER_HOSTNAMES", value: perProcess((host) => host) },
      { name: "TPU_WORKER_ID", value: second ? String(index) : podId },
      { name: "TPU_NAME", value: leaderHostname(role) },
      { name: "TPU_PROCESS_ADDRESSES", value: perProcess((host, port) => `${host}:${port}`) },
      { name: "TPU_PROCESS_PORT", value: ports[index] },
    ].filter(({ name }) => !variable(container, name));
    return { ...container, env: [...(container.env ?? []), ...added] };
  });
}
