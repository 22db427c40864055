import { podCliqueSets } from "../../src/api/index.ts";
import { pods, services } from "../../src/api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../src/api/kubernetes/resource.ts";
import type { KubeApi } from "../../src/kube/api.ts";
import { namespace } from "../rig/rig.ts";
import { podSpec, type Shape } from "../shapes.ts";

/** What gets the pods made. `gangs` is the operator with gang placement on. */
export type Driver = "coppice" | "gangs" | "statefulsets" | "bare";

type Submission = readonly [Resource, KubeObject];

const statefulSets: Resource = {
  apiVersion: "apps/v1",
  kind: "StatefulSet",
  plural: "statefulsets",
  namespaced: true,
};

/** Creates what a user of this driver would, 32 objects at a time. */
export async function submit(
  api: KubeApi,
  driver: Driver,
  shape: Shape,
  count: number,
): Promise<void> {
  const queue = submissions(driver, shape, count).values();
  const drain = async (): Promise<void> => {
    for (const [resource, object] of queue) {
      await api.create(resource, { ...object, metadata: { ...object.metadata, namespace } });
    }
  };
  await Promise.all(Array.from({ length: 32 }, drain));
}

function submissions(driver: Driver, shape: Shape, count: number): Submission[] {
  const names = (length: number): string[] => Array.from({ length }, (_, index) => `unit-${index}`);
  const unit = shape.unit(count);
  switch (driver) {
    case "coppice":
    case "gangs":
      return shape.sets(count).map((set) => [podCliqueSets, set]);
    case "statefulsets":
      return names(count / unit).flatMap((name) => statefulSetWithService(name, unit));
    case "bare":
      return names(count).map((name) => [pods, { metadata: { name }, spec: podSpec }]);
  }
}

function statefulSetWithService(name: string, replicas: number): Submission[] {
  const labels = { app: name };
  const service = {
    metadata: { name },
    spec: { clusterIP: "None", selector: labels, publishNotReadyAddresses: true },
  };
  const set = {
    metadata: { name },
    spec: {
      replicas,
      serviceName: name,
      podManagementPolicy: "Parallel",
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: podSpec },
    },
  };
  return [
    [services, service],
    [statefulSets, set],
  ];
}
