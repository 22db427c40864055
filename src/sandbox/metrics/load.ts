/** Simulated load: a Service's annotation gives totals, which the Ready pods behind it share. */
import { type Pod, pods, type Service, services } from "../../api/kubernetes/index.ts";
import { parseQuantity } from "../../api/kubernetes/quantity.ts";
import { selectorOf } from "../../api/labels.ts";
import type { KubeApi } from "../../kube/api.ts";
import { podCondition } from "../../plan/snapshot/pod-health.ts";
import { SandboxAnnotation } from "../nodes/annotations.ts";

export interface Load {
  readonly service: Service;
  readonly metric: string;
  readonly total: number;
}

export interface PodLoad {
  readonly pod: Pod;
  readonly amounts: ReadonlyMap<string, number>;
}

/** An entry that makes no sense is reported, and counts as absent. */
export function loadsOf(service: Service, report: (problem: string) => void): Load[] {
  const { name, annotations } = service.metadata;
  const entries = (annotations?.[SandboxAnnotation.load] ?? "").split(",");
  return entries.flatMap((entry) => {
    if (entry.trim() === "") return [];
    const [, metric, amount] = /^\s*([^=\s]+)\s*=\s*(\S+)\s*$/.exec(entry) ?? [];
    const total = parseQuantity(amount) ?? -1;
    if (metric !== undefined && total >= 0) return [{ service, metric, total }];
    report(
      `Ignoring ${JSON.stringify(entry)} in the annotation ${SandboxAnnotation.load} of the ` +
        `Service ${name}: write a metric and its amount, such as requests=200 or cpu=500m`,
    );
    return [];
  });
}

export async function loadsIn(
  api: KubeApi,
  namespace: string | undefined,
  report: (problem: string) => void,
): Promise<Load[]> {
  return (await api.list(services, { namespace })).flatMap((it) => loadsOf(it, report));
}

/** Of the pods that match the selector, those that carry some of these loads. */
export async function podLoads(
  api: KubeApi,
  loads: readonly Load[],
  labelSelector: string | undefined,
): Promise<PodLoad[]> {
  const byUid = new Map<string | undefined, { pod: Pod; amounts: Map<string, number> }>();
  for (const { service, metric, total } of loads) {
    const behind = selectorOf(service.spec?.selector ?? {});
    if (behind === "") continue;
    const serving = async (selector: string): Promise<Pod[]> => {
      const selection = { namespace: service.metadata.namespace, labelSelector: selector };
      return (await api.list(pods, selection)).filter(isServing);
    };
    const all = await serving(behind);
    const asked = labelSelector ? await serving(`${behind},${labelSelector}`) : all;
    // A pod that turned Ready between the two lists has no share yet.
    const sharing = new Set(all.map(({ metadata }) => metadata.uid));
    for (const pod of asked.filter(({ metadata }) => sharing.has(metadata.uid))) {
      const amounts = byUid.get(pod.metadata.uid)?.amounts ?? new Map<string, number>();
      amounts.set(metric, (amounts.get(metric) ?? 0) + total / all.length);
      byUid.set(pod.metadata.uid, { pod, amounts });
    }
  }
  return [...byUid.values()];
}

function isServing(pod: Pod): boolean {
  return !pod.metadata.deletionTimestamp && podCondition(pod, "Ready")?.status === "True";
}
