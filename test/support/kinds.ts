/** Kinds that only tests use. */
import { type KubeObject, namespacedResource } from "../../src/api/kubernetes/resource.ts";

export interface ConfigMap extends KubeObject {
  readonly data?: Readonly<Record<string, string>>;
}

export const configMaps = namespacedResource<ConfigMap>("v1", "ConfigMap");
export const resourceQuotas = namespacedResource("v1", "ResourceQuota");
