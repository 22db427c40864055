import { expect } from "vitest";
import { podCliqueScalingGroups } from "../../src/api/index.ts";
import type { KubeObject, Pod, Resource } from "../../src/api/kubernetes/index.ts";
import { isReady, type TestNamespace } from "./cluster.ts";

/** So that an autoscaler acts at once. */
export const quickAutoscalers = {
  "kube-controller-manager": [
    "--horizontal-pod-autoscaler-sync-period=500ms",
    "--horizontal-pod-autoscaler-downscale-stabilization=1s",
  ],
};

export function setLoad(ns: TestNamespace, service: string, load: string): Promise<string> {
  const annotation = `sandbox.coppice.dev/load=${load}`;
  return ns.kubectl(["annotate", "--overwrite", "service", service, annotation]);
}

interface Endpoint {
  readonly hostname?: string;
  readonly conditions: { readonly ready: boolean };
  readonly targetRef: { readonly name: string };
}

const endpointSlices: Resource<KubeObject & { endpoints: Endpoint[] | null }> = {
  apiVersion: "discovery.k8s.io/v1",
  kind: "EndpointSlice",
  plural: "endpointslices",
  namespaced: true,
};

/** Those that get a Service's traffic, and that DNS knows. */
export async function readyEndpoints(ns: TestNamespace, service: string): Promise<Endpoint[]> {
  const slices = await ns.list(endpointSlices, `kubernetes.io/service-name=${service}`);
  return slices.flatMap(({ endpoints }) => endpoints ?? []).filter((it) => it.conditions.ready);
}

/** Waits until the Service sends its traffic to exactly the pods with these hostnames. */
export function expectServedBy(
  ns: TestNamespace,
  service: string,
  hostnames: string[],
): Promise<void> {
  return ns.eventually(async () => {
    const pods = new Map((await ns.pods()).map((pod) => [pod.metadata.name, pod]));
    const endpoints = await readyEndpoints(ns, service);
    const found = endpoints.map(({ targetRef }) => pods.get(targetRef.name)?.spec?.hostname);
    expect(found.sort()).toEqual(hostnames);
  });
}

/** Waits until the group is asked for that many replicas of two pods, and runs them. */
export function expectReplicas(ns: TestNamespace, group: string, replicas: number): Promise<void> {
  return ns.eventually(async () => {
    expect((await ns.get(podCliqueScalingGroups, group)).spec.replicas).toBe(replicas);
    const pods = await ns.pods(`grove.io/podcliquescalinggroup=${group}`);
    expect(pods.map(isReady)).toEqual(Array(2 * replicas).fill(true));
  });
}

/** What the first container runs. As for a kubelet, a variable sees only those before it. */
export function commandOf({ metadata, spec }: Pod): string[] {
  const { command = [], args = [], env = [] } = spec?.containers[0] ?? {};
  const fields: Record<string, string | undefined> = { "metadata.namespace": metadata.namespace };
  for (const [key, value] of Object.entries(metadata.labels ?? {})) {
    fields[`metadata.labels['${key}']`] = value;
  }
  const values = new Map<string, string | undefined>();
  const expand = (text: string): string =>
    text.replace(/\$\((\w+)\)/g, (whole, name) => values.get(name) ?? whole);
  for (const { name, value = "", valueFrom } of env) {
    values.set(name, valueFrom ? fields[valueFrom.fieldRef?.fieldPath ?? ""] : expand(value));
  }
  return [...command, ...args].map(expand);
}
