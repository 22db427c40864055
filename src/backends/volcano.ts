import type { Fault } from "../api/findings.ts";
import type { PodCliqueSet } from "../api/index.ts";
import type { KubeObject, StringMap } from "../api/kubernetes/resource.ts";
import { Label } from "../api/labels.ts";
import {
  type Backend,
  type GangDraft,
  type GangObject,
  minimumOf,
  type Prerequisite,
  requestedQueueAnnotation,
} from "./backend.ts";
import { refuseConstraints } from "./constraints.ts";

const apiVersion = "scheduling.volcano.sh/v1beta1";
const queueKey = "scheduling.grove.io/volcano-queue";
const dnsSubdomain =
  /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

export const volcano: Backend = {
  name: "volcano",
  enforcesGangs: true,
  check: (set) => ({
    faults: [...checkQueueNames(set), ...refuseConstraints(set, "volcano")],
    warnings: [],
  }),
  prerequisite: openQueue,
  podMetadata: (gang) => ({
    labels: {},
    annotations: { "scheduling.k8s.io/group-name": gang, "scheduling.volcano.sh/group-name": gang },
  }),
  gangObjects: {
    resource: { apiVersion, kind: "PodGroup", plural: "podgroups", namespaced: true },
    build: buildPodGroup,
  },
};

interface Queue extends KubeObject {
  readonly status?: { readonly state?: string };
}

function queueIn(annotations: StringMap | undefined): string | undefined {
  return annotations?.[queueKey]?.trim() || undefined;
}

function queueOf(set: PodCliqueSet): string {
  const [clique] = set.spec.template.cliques;
  return queueIn(set.metadata.annotations) ?? queueIn(clique?.annotations) ?? "default";
}

function checkQueueNames(set: PodCliqueSet): readonly Fault[] {
  const ofSet = queueIn(set.metadata.annotations);
  const chosen = queueOf(set);
  const check = (holder: string, own: string | undefined): Fault[] => {
    const path = `${holder}.annotations[${queueKey}]`;
    if (own !== undefined && !dnsSubdomain.test(own)) {
      const message = `${JSON.stringify(own)} is not a queue name; use lower-case letters, digits, "-" and "."`;
      return [{ path, type: "Invalid", message }];
    }
    const queue = own ?? ofSet ?? "default";
    if (queue === chosen) return [];
    const message = `the queue ${JSON.stringify(queue)} differs from ${JSON.stringify(chosen)}; a set belongs to one queue, so name it once, on the set`;
    return [{ path, type: "Invalid", message }];
  };
  return [
    ...(ofSet === undefined ? [] : check("metadata", ofSet)),
    ...set.spec.template.cliques.flatMap((clique, index) =>
      check(`spec.template.cliques[${index}]`, queueIn(clique.annotations)),
    ),
  ];
}

function openQueue(set: PodCliqueSet): Prerequisite | undefined {
  const name = queueOf(set);
  if (!dnsSubdomain.test(name)) return undefined;
  return {
    resource: { apiVersion, kind: "Queue", plural: "queues", namespaced: false },
    name,
    check(found: Queue | undefined) {
      const state = found?.status?.state;
      if (state === "Open") return { faults: [], warnings: [] };
      const problem = found ? `is not Open (its state is ${state ?? "unset"})` : "does not exist";
      const message = `the Volcano queue "${name}" ${problem}; name an open one in the annotation ${queueKey}`;
      return { faults: [{ path: "spec", type: "Invalid", message }], warnings: [] };
    },
  };
}

function buildPodGroup(gang: GangDraft, set: PodCliqueSet): GangObject {
  const queue = queueOf(set);
  const minimum = minimumOf(gang);
  const sizes = {
    minMember: Math.max(1, minimum),
    subGroupPolicy:
      gang.spec.podgroups.length === 0
        ? null
        : gang.spec.podgroups.map(({ name, minReplicas }) => ({
            name,
            labelSelector: { matchLabels: { [Label.clique]: name } },
            matchLabelKeys: [Label.clique],
            subGroupSize: Math.max(1, minReplicas),
            minSubGroups: 1,
          })),
  };
  return {
    labels: gang.labels,
    annotations: { [requestedQueueAnnotation]: queue },
    spec: {
      priorityClassName: gang.spec.priorityClassName || null,
      // Volcano's webhook swaps "default" for the namespace's queue, and that choice stands.
      ...(queue === "default" ? {} : { queue }),
      ...(minimum > 0 ? sizes : {}),
    },
    initialSpec: { queue, ...sizes },
  };
}
