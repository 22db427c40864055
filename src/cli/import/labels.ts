/** The labels that LWS gives to pods, and those that take their place. */
import { Label } from "../../api/labels.ts";

export const lwsPrefix = "leaderworkerset.sigs.k8s.io/";
export const disaggregatedPrefix = "disaggregatedset.x-k8s.io/";

export const OldLabel = {
  name: `${lwsPrefix}name`,
  role: `${lwsPrefix}role`,
  workerIndex: `${lwsPrefix}worker-index`,
  groupIndex: `${lwsPrefix}group-index`,
  groupKey: `${lwsPrefix}group-key`,
  subgroupIndex: `${lwsPrefix}subgroup-index`,
  subgroupKey: `${lwsPrefix}subgroup-key`,
  revision: `${lwsPrefix}template-revision-hash`,
  setName: `${disaggregatedPrefix}name`,
  setRole: `${disaggregatedPrefix}role`,
  subRole: `${disaggregatedPrefix}subrole`,
  slice: `${disaggregatedPrefix}slice`,
  setRevision: `${disaggregatedPrefix}revision`,
  podName: "statefulset.kubernetes.io/pod-name",
  podIndex: "apps.kubernetes.io/pod-index",
} as const;

/** On the objects that import makes, which can be applied while the old ones still serve. */
export const importedLabel = "coppice.dev/imported";

/** The old keys can't stay: LWS takes every pod that has its name label for its own. */
const renamed: ReadonlyMap<string, string> = new Map([
  [OldLabel.name, "lws.coppice.dev/name"],
  [OldLabel.role, "lws.coppice.dev/role"],
  [OldLabel.subgroupIndex, "lws.coppice.dev/subgroup-index"],
  [OldLabel.workerIndex, Label.groupPodIndex],
  [OldLabel.groupIndex, Label.groupReplicaIndex],
  [OldLabel.revision, Label.routingRevision],
  [OldLabel.setName, "disaggregatedset.coppice.dev/name"],
  [OldLabel.setRole, "disaggregatedset.coppice.dev/role"],
  [OldLabel.subRole, "disaggregatedset.coppice.dev/subrole"],
  [OldLabel.slice, Label.replicaIndex],
  [OldLabel.setRevision, Label.routingRevision],
]);

/** Users' own labels, as Helm charts write them, whose keys the operator sets on every pod. */
const displaced: ReadonlyMap<string, string> = new Map([
  [Label.name, "app.coppice.dev/name"],
  [Label.component, "app.coppice.dev/component"],
  [Label.partOf, "app.coppice.dev/part-of"],
  [Label.managedBy, "app.coppice.dev/managed-by"],
]);

export const oldKeys: readonly string[] = [...renamed.keys()];

export function isOldKey(key: string): boolean {
  return key.startsWith(lwsPrefix) || key.startsWith(disaggregatedPrefix);
}

export function isDisplaced(key: string): boolean {
  return displaced.has(key);
}

/** Whether its values are hashes, which the new pods won't have. */
export function isHashed(key: string): boolean {
  const { groupKey, subgroupKey, revision, setRevision } = OldLabel;
  return [groupKey, subgroupKey, revision, setRevision].some((it) => it === key);
}

/** The key that takes this one's place, or the same. */
export function newKey(key: string): string {
  return renamed.get(key) ?? displaced.get(key) ?? key;
}

/** The keys that pods agree on if they agreed on this one. */
export function newKeys(key: string): readonly string[] {
  const group = [Label.group, Label.groupReplicaIndex];
  if (key === OldLabel.groupKey) return group;
  return key === OldLabel.subgroupKey ? [...group, newKey(OldLabel.subgroupIndex)] : [newKey(key)];
}
