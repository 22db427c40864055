/** The three metrics APIs that a HorizontalPodAutoscaler reads, answered from simulated load. */
import type { KubeApi } from "../../kube/api.ts";
import { sumOf } from "../../plan/data/collections.ts";
import { type Load, podLoads } from "./load.ts";

interface Query {
  readonly api: KubeApi;
  /** Those of the namespace, and of the metric if the path names one. */
  readonly loads: readonly Load[];
  readonly labelSelector: string | undefined;
  readonly timestamp: string;
}

export interface MetricsApi {
  readonly group: string;
  readonly version: string;
  /** Its entry in discovery. Clients take a group without any for broken. */
  readonly resource: { readonly name: string; readonly kind: string; readonly verbs: string[] };
  /** What follows the version. It captures `namespace`, and may capture `metric`. */
  readonly path: RegExp;
  readonly listKind: string;
  items(query: Query): Promise<object[]>;
}

const containerResources = ["cpu", "memory"];

/** Rounded down, since an autoscaler rounds up: thirds must not add up to more than the whole. */
const quantity = (amount: number): string => `${BigInt(Math.floor(amount * 1000))}m`;

const resourceMetrics: MetricsApi = {
  group: "metrics.k8s.io",
  version: "v1beta1",
  resource: { name: "pods", kind: "PodMetrics", verbs: ["list"] },
  path: /^(?:\/namespaces\/(?<namespace>[^/]+))?\/pods$/,
  listKind: "PodMetricsList",
  async items({ api, loads, labelSelector, timestamp }) {
    const used = loads.filter(({ metric }) => containerResources.includes(metric));
    return (await podLoads(api, used, labelSelector)).map(({ pod, amounts }) => ({
      metadata: { name: pod.metadata.name, namespace: pod.metadata.namespace },
      timestamp,
      window: "0s",
      containers: pod.spec?.containers.map(({ name }, index) => ({
        name,
        usage: Object.fromEntries(
          [...amounts].map(([resource, amount]) => [resource, quantity(index === 0 ? amount : 0)]),
        ),
      })),
    }));
  },
};

const customMetrics: MetricsApi = {
  group: "custom.metrics.k8s.io",
  version: "v1beta2",
  resource: { name: "load", kind: "MetricValueList", verbs: ["get"] },
  path: /^\/namespaces\/(?<namespace>[^/]+)\/pods\/\*\/(?<metric>[^/]+)$/,
  listKind: "MetricValueList",
  async items({ api, loads, labelSelector, timestamp }) {
    return (await podLoads(api, loads, labelSelector)).flatMap(({ pod, amounts }) => {
      const { name, namespace } = pod.metadata;
      return [...amounts].map(([metric, amount]) => ({
        describedObject: { apiVersion: "v1", kind: "Pod", name, namespace },
        metric: { name: metric },
        timestamp,
        value: quantity(amount),
      }));
    });
  },
};

const externalMetrics: MetricsApi = {
  group: "external.metrics.k8s.io",
  version: "v1beta1",
  resource: { name: "load", kind: "ExternalMetricValueList", verbs: ["get"] },
  path: /^\/namespaces\/(?<namespace>[^/]+)\/(?<metric>[^/]+)$/,
  listKind: "ExternalMetricValueList",
  async items({ loads, timestamp }) {
    const value = quantity(sumOf(loads, ({ total }) => total));
    return loads.slice(0, 1).map(({ metric }) => ({ metricName: metric, timestamp, value }));
  },
};

export const metricsApis: readonly MetricsApi[] = [resourceMetrics, customMetrics, externalMetrics];
