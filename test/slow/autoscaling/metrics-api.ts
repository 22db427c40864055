/** A resource metrics API on loopback, behind the API server's aggregator. */
import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { expect } from "vitest";
import { type Pod, pods, services } from "../../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { loopbackCertificate } from "../../../src/sandbox/control-plane/credentials.ts";
import { loopback } from "../../../src/sandbox/ports.ts";
import { parseSelector } from "../../sim/model/label-selector.ts";
import { conditionOf, eventually, isReady } from "../../support/cluster.ts";

const [group, version] = ["metrics.k8s.io", "v1beta1"];
const apiVersion = `${group}/${version}`;
const apiServices = {
  apiVersion: "apiregistration.k8s.io/v1",
  kind: "APIService",
  plural: "apiservices",
  namespaced: false,
};

export interface MetricsApi {
  /** By namespace: the bytes of memory that each pod uses, given the Ready ones. */
  readonly usage: Map<string, (ready: readonly Pod[]) => number>;
  close(): void;
}

export async function serveMetrics(api: KubeApi): Promise<MetricsApi> {
  const usage: MetricsApi["usage"] = new Map();

  async function answer({ pathname, searchParams }: URL): Promise<object | undefined> {
    if (pathname === `/apis/${apiVersion}`) {
      const resource = { name: "pods", kind: "PodMetrics", namespaced: true, verbs: ["list"] };
      return {
        apiVersion: "v1",
        kind: "APIResourceList",
        groupVersion: apiVersion,
        resources: [resource],
      };
    }
    const namespace = /\/namespaces\/([^/]+)\/pods$/.exec(pathname)?.[1];
    if (!namespace) return undefined;
    // A load of 0 would scale the workload in before its test has begun.
    const usageOf = usage.get(namespace);
    if (!usageOf) return { apiVersion, kind: "PodMetricsList", items: [] };
    const ready = (await api.list(pods, { namespace })).filter(isReady);
    const memory = String(Math.floor(usageOf(ready)));
    const selects = parseSelector(searchParams.get("labelSelector") ?? "");
    const items = ready
      .filter(({ metadata }) => selects(metadata.labels))
      .map(({ metadata: { name } }) => ({
        metadata: { name, namespace },
        timestamp: new Date().toISOString(),
        window: "1s",
        containers: [{ name: "main", usage: { memory } }],
      }));
    return { apiVersion, kind: "PodMetricsList", items };
  }

  const { cert, key } = await loopbackCertificate();
  const server = createServer({ cert, key }, async (request, response) => {
    const body = await answer(new URL(request.url ?? "", `https://${loopback}`)).catch(
      () => undefined,
    );
    response.writeHead(body ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify(body ?? {}));
  });
  await once(server.listen(0, loopback), "listening");
  const { port } = server.address() as AddressInfo;

  // Endpoints may not hold a loopback address, and an ExternalName needs none.
  const service = { namespace: "default", name: "metrics" };
  await api.create(services, {
    metadata: service,
    spec: { type: "ExternalName", externalName: loopback },
  });
  const metadata = { name: `${version}.${group}` };
  const priorities = { groupPriorityMinimum: 100, versionPriority: 100 };
  const spec = {
    group,
    version,
    service: { ...service, port },
    insecureSkipTLSVerify: true,
    ...priorities,
  };
  await api.create(apiServices, { metadata, spec });
  await eventually(async () => {
    expect(conditionOf(await api.get(apiServices, metadata), "Available")).toMatchObject({
      status: "True",
    });
  });
  return { usage, close: () => void server.close().closeAllConnections() };
}
