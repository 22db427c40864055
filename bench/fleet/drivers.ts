import { podCliqueSets } from "../../src/api/index.ts";
import { type PodSpec, pods, services } from "../../src/api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../../src/api/kubernetes/resource.ts";
import type { KubeApi } from "../../src/kube/api.ts";
import { namespace } from "../rig/rig.ts";
import { podSpecOf, rollingUpdate, shapes, type Workload } from "../shapes.ts";

/** What gets the pods made. */
export type Driver = "coppice" | "statefulsets" | "deployment" | "bare";

export interface Deploy extends Workload {
  readonly driver: Driver;
  readonly pods: number;
}

export type Submission = readonly [Resource, KubeObject & { readonly spec?: object }];

const apps = { apiVersion: "apps/v1", namespaced: true };
const statefulSets: Resource = { ...apps, kind: "StatefulSet", plural: "statefulsets" };
const deployments: Resource = { ...apps, kind: "Deployment", plural: "deployments" };

/** Creates what a user of this driver would, 32 objects at a time. */
export async function submit(api: KubeApi, deploy: Deploy): Promise<void> {
  const queue = submissions(deploy, podSpecOf(deploy)).values();
  const drain = async (): Promise<void> => {
    for (const [resource, object] of queue) {
      await api.create(resource, { ...object, metadata: { ...object.metadata, namespace } });
    }
  };
  await Promise.all(Array.from({ length: 32 }, drain));
}

export function submissions({ driver, shape, pods: count }: Deploy, spec: PodSpec): Submission[] {
  const names = (length: number): string[] => Array.from({ length }, (_, index) => `unit-${index}`);
  const unit = shapes[shape].unit(count);
  switch (driver) {
    case "coppice":
      return shapes[shape].sets(count, spec).map((set) => [podCliqueSets, set]);
    case "statefulsets":
      return names(count / unit).flatMap((name) => statefulSetWithService(name, unit, spec));
    case "deployment":
      return names(count / unit).map((name) => deployment(name, unit, spec));
    case "bare":
      return names(count).map((name) => [pods, { metadata: { name }, spec }]);
  }
}

function replicated(name: string, replicas: number, spec: PodSpec): object {
  const labels = { app: name };
  return { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } };
}

function statefulSetWithService(name: string, replicas: number, spec: PodSpec): Submission[] {
  const service = { clusterIP: "None", selector: { app: name }, publishNotReadyAddresses: true };
  const set = {
    ...replicated(name, replicas, spec),
    serviceName: name,
    podManagementPolicy: "Parallel",
  };
  return [
    [services, { metadata: { name }, spec: service }],
    [statefulSets, { metadata: { name }, spec: set }],
  ];
}

function deployment(name: string, replicas: number, podSpec: PodSpec): Submission {
  const spec = { ...replicated(name, replicas, podSpec), strategy: { rollingUpdate } };
  return [deployments, { metadata: { name }, spec }];
}
