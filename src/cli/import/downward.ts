/** Mends what a pod reads about itself through the downward API. */
import type { Container, EnvVar, PodSpec } from "../../api/kubernetes/index.ts";
import { Label } from "../../api/labels.ts";
import { mapContainers } from "../../plan/objects/pod-spec.ts";
import { isDisplaced, isOldKey, lwsPrefix, newKey, newKeys, OldLabel } from "./labels.ts";
import type { NamedMember, NamedRole } from "./naming.ts";
import type { Notes } from "./notes.ts";
import { at, mapEntries } from "./origins.ts";
import {
  containersOf,
  groupId,
  groupSize,
  leaderHostname,
  ownHostname,
  subdomain,
} from "./variables.ts";
import { mapObjects } from "./walk.ts";

const label = (key: string): string => `metadata.labels['${key}']`;
const annotation = (name: string): string => `metadata.annotations['${lwsPrefix}${name}']`;

function pathOf(variable: EnvVar): string | undefined {
  return variable.valueFrom?.fieldRef?.fieldPath;
}

export function withDownwardApi(
  spec: PodSpec,
  role: NamedRole,
  member: NamedMember,
  notes: Notes,
): PodSpec {
  const withValues = mapContainers(spec, (container) => ({
    ...container,
    env: container.env?.map((variable) => {
      const value = replacementFor(variable, container, role, notes);
      if (value === undefined) return variable;
      return { ...variable, valueFrom: undefined, value };
    }),
  }));
  return mapObjects(withValues, (object, key) => {
    const { fieldPath } = object;
    if (key !== "fieldRef" || typeof fieldPath !== "string") return object;
    const mended = newPath(fieldPath, member);
    if (mended === fieldPath) notePath(object, fieldPath, notes);
    return mapEntries(object, (name, value) => [[name, name === "fieldPath" ? mended : value]]);
  });
}

/** For what no field of the new pod holds. */
function replacementFor(
  variable: EnvVar,
  container: Container,
  role: NamedRole,
  notes: Notes,
): string | undefined {
  switch (pathOf(variable)) {
    case annotation("size"):
      return groupSize;
    case annotation("leader-name"):
      return leaderHostname(role);
    case annotation("leader-address"):
      return "$(LWS_LEADER_ADDRESS)";
    case label(OldLabel.podName):
      return ownHostname;
    case "metadata.name":
      // The leader must still go by the name that its workers know it by.
      return leaderNameVariables(role).includes(variable.name) ? ownHostname : undefined;
    case label(OldLabel.name):
      return subdomainFor(variable, container, notes);
    default:
      return undefined;
  }
}

function leaderNameVariables({ members }: NamedRole): string[] {
  return members
    .flatMap(({ template }) => containersOf(template.spec).flatMap(({ env = [] }) => env))
    .filter((it) => pathOf(it) === annotation("leader-name"))
    .map(({ name }) => name);
}

/** The LWS's name was also its pods' subdomain, as in `$(LEADER_NAME).$(LWS_NAME)`. */
function subdomainFor(variable: EnvVar, container: Container, notes: Notes): string | undefined {
  const { name } = variable;
  const uses = [...JSON.stringify(container).matchAll(/(\w*)[)}]?\.\$[({]?(\w+)/g)];
  const hosts = uses.filter((use) => use[2] === name).map((use) => use[1]);
  const leaders = (container.env ?? []).filter((it) => pathOf(it) === annotation("leader-name"));
  if (hosts.length + leaders.length === 0) return undefined;
  if (hosts.every((host) => leaders.some((it) => it.name === host))) {
    const message = `${name} now holds the pods' subdomain, which completes the leader's name; check its other uses`;
    notes.warn(at(variable), message);
  } else {
    const fix = `use LWS_LEADER_ADDRESS, or for a worker ${groupId}-<clique>-<index>.${subdomain}`;
    notes.fail(at(variable), `${name} is used to spell a pod's address, which changes; ${fix}`);
  }
  return subdomain;
}

function keyIn(path: string): string {
  return /^metadata\.\w+\['(.*)'\]$/.exec(path)?.[1] ?? "";
}

function newPath(path: string, { isLeader, template }: NamedMember): string {
  const key = keyIn(path);
  if (path !== label(key)) return path;
  // Leaders were one StatefulSet, and each group's workers another.
  if (key === OldLabel.podIndex) {
    return label(isLeader ? Label.groupReplicaIndex : Label.groupPodIndex);
  }
  return isDisplaced(key) && !template.metadata?.labels?.[key] ? path : label(newKey(key));
}

function notePath(reference: object, path: string, notes: Notes): void {
  const key = keyIn(path);
  const origin = at(reference, "fieldPath");
  if (path === "metadata.name") {
    const fix = `if it is used as a host or for its number, write value: ${ownHostname}, or use LWS_WORKER_INDEX`;
    notes.warn(origin, `a pod's name is now random, and no longer its hostname; ${fix}`);
  } else if (path === "metadata.labels" || path === "metadata.annotations") {
    notes.warn(origin, "no longer lists LWS's keys; if the program needs them, use the variables");
  } else if (key === OldLabel.groupKey || key === OldLabel.subgroupKey) {
    const keys = newKeys(key).join(" and ");
    notes.fail(
      origin,
      `the new pods have no such label, so a program that lists its peers by it finds none; make it select on ${keys}, or if it needs only an ID, write value: ${groupId}`,
    );
  } else if (isOldKey(key) || key === OldLabel.podName) {
    const fix =
      "use LWS_LEADER_ADDRESS, LWS_GROUP_SIZE or LWS_WORKER_INDEX, or write the value out";
    notes.fail(origin, `the new pods don't have this, so it would be empty; ${fix}`);
  }
}
