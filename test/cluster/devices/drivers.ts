import { computeDomains } from "../../../src/api/index.ts";
import { resourceClaimTemplates } from "../../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { systemClock } from "../../../src/kube/clock.ts";
import { Informer } from "../../../src/kube/informer.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import type { Cluster, TestNamespace } from "../../support/cluster.ts";

const apiVersion = "resource.k8s.io/v1";
const deviceClasses = {
  apiVersion,
  kind: "DeviceClass",
  plural: "deviceclasses",
  namespaced: false,
};
const slices = { apiVersion, kind: "ResourceSlice", plural: "resourceslices", namespaced: false };

export const each = (name: string, more = {}) => [{ name, scope: "PerReplica", ...more }];
export const all = (name: string, more = {}) => [{ name, scope: "AllReplicas", ...more }];
export const inline = (templateSpec, name = "dev") => ({
  resourceClaimTemplates: [{ name, templateSpec }],
});

export const asking = (deviceClassName: string) => ({
  devices: { requests: [{ name: "dev", exactly: { deviceClassName } }] },
});

/** Publishes devices for one test. Gives the spec of a template that asks for one. */
export async function provide(
  { api }: Cluster,
  ns: TestNamespace,
  reach: object = { allNodes: true },
) {
  const driver = `${ns.name}.example.com`;
  const metadata = { name: driver };
  const selectors = [{ cel: { expression: `device.driver == "${driver}"` } }];
  await api.create(deviceClasses, { metadata, spec: { selectors } });
  const devices = Array.from({ length: 16 }, (_, index) => ({ name: `dev-${index}` }));
  const pool = { name: "all", generation: 1, resourceSliceCount: 1 };
  await api.create(slices, { metadata, spec: { driver, pool, devices, ...reach } });
  return { spec: asking(driver) };
}

/**
 * Gives each ComputeDomain of a namespace its claim template, as NVIDIA's driver would. The claims
 * ask for no device, so any node will do.
 */
export function playDriver(api: KubeApi, namespace: string): () => Promise<unknown> {
  const writes: Promise<unknown>[] = [];
  const informer = new Informer({
    api,
    clock: systemClock,
    log: silentLogger,
    resource: computeDomains,
    namespace,
    project: ({ spec }) => spec.channel.resourceClaimTemplate.name,
    onChange(_, name) {
      if (!name) return;
      const template = { metadata: { namespace, name }, spec: { spec: { devices: {} } } };
      writes.push(api.apply(resourceClaimTemplates, template));
    },
  });
  informer.start();
  return () => {
    informer.stop();
    return Promise.all(writes);
  };
}
