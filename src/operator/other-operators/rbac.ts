/**
 * Where something could run that may write PodCliques across the cluster. This reads RBAC rather
 * than asking for access reviews: a tenant can then cause no request and no wait, a Lease needs no
 * known author, and a right that is granted later is seen at once.
 */

import { podCliques } from "../../api/index.ts";
import {
  type ClusterRole,
  type ClusterRoleBinding,
  clusterRoleBindings,
  clusterRoles,
  type Subject,
} from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../api/kubernetes/resource.ts";
import { Annotation } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import type { Cancel } from "../../kube/clock.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { hasStatus, unlessForbidden } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";

/**
 * The namespaces of such service accounts: whoever runs a pod in one can take the account. It has
 * `anywhere` if every account has the right, and is undefined while RBAC can't be read.
 */
export type OperatorNamespaces = ReadonlySet<string> | undefined;

const anywhere = "*";
const writes = ["create", "update", "patch", "delete", "deletecollection"];

export function mayHostOperator(allowed: OperatorNamespaces, namespace: string): boolean {
  return !allowed || allowed.has(anywhere) || allowed.has(namespace);
}

/** The namespaces to list, where undefined is the whole cluster. */
export function scopesOf(allowed: OperatorNamespaces): (string | undefined)[] {
  return !allowed || allowed.has(anywhere) ? [undefined] : [...allowed];
}

export async function readOperatorNamespaces(api: KubeApi): Promise<OperatorNamespaces> {
  const both = Promise.all([api.list(clusterRoles), api.list(clusterRoleBindings)]);
  const [roles, bindings] = (await unlessForbidden(both)) ?? [];
  if (!roles || !bindings) return undefined;
  const writing = new Set(roles.filter(writesCliques).map(({ metadata }) => metadata.name));
  return namespacesWith(bindings.map(grantOf), (role) => writing.has(role));
}

/** Reports after each change, from the first list or failure on. */
export function watchOperatorNamespaces(
  options: ControllerContext,
  report: (allowed: OperatorNamespaces) => void,
): Cancel {
  function refresh(): void {
    const isWriting = (name: string): boolean => roles.store.get({ name }) === true;
    if (roles.current && grants.current) report(namespacesWith(grants.store.values(), isWriting));
  }

  function follow<T extends KubeObject, V>(
    resource: Resource<T>,
    project: (object: T) => V,
  ): Informer<T, V> {
    const informer: Informer<T, V> = new Informer({
      ...options,
      resource,
      project,
      onChange: refresh,
      onListed: refresh,
      // In passing trouble what was last read stands, or each break would let a tenant stop us.
      onError: (error) => (!informer.served || hasStatus(error, 403)) && report(undefined),
    });
    informer.start();
    return informer;
  }

  const roles = follow(clusterRoles, writesCliques);
  const grants = follow(clusterRoleBindings, grantOf);
  return () => {
    roles.stop();
    grants.stop();
  };
}

/** An aggregated role's rules are filled in by Kubernetes. */
function writesCliques({ rules }: ClusterRole): boolean {
  const [group = ""] = podCliques.apiVersion.split("/");
  const hasAny = (granted: readonly string[] = [], ...wanted: string[]): boolean =>
    granted.some((it) => it === "*" || wanted.includes(it));
  return (rules ?? []).some(
    ({ apiGroups, resources, verbs, resourceNames }) =>
      hasAny(apiGroups, group) &&
      hasAny(resources, podCliques.plural) &&
      hasAny(verbs, ...writes) &&
      !resourceNames?.length,
  );
}

interface Grant {
  readonly role: string;
  readonly namespaces: readonly string[];
}

function grantOf({ metadata, roleRef, subjects = [] }: ClusterRoleBinding): Grant {
  // The RoleBinding beside a Lease can't vouch for it, as a tenant may bind any account.
  const leaseNamespace = metadata.annotations?.[Annotation.leaseNamespace];
  const namespaces = [...subjects.map(accountNamespaceOf), leaseNamespace];
  return { role: roleRef.name, namespaces: namespaces.flatMap((it) => it || []) };
}

function accountNamespaceOf({ kind, name, namespace }: Subject): string | undefined {
  if (kind === "ServiceAccount") return namespace;
  if (kind === "User") return /^system:serviceaccount:([^:]+):/.exec(name)?.[1];
  if (name === "system:authenticated" || name === "system:serviceaccounts") return anywhere;
  return /^system:serviceaccounts:(.+)/.exec(name)?.[1];
}

function namespacesWith(
  grants: Iterable<Grant>,
  isWriting: (role: string) => boolean,
): Set<string> {
  return new Set([...grants].flatMap((it) => (isWriting(it.role) ? it.namespaces : [])));
}
