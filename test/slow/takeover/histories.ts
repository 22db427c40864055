import { Annotation, gangGate, Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { captured, ofKind } from "../../support/grove-objects.ts";

/** Captures, altered to what other pasts would have left. */
function altered(name: string, alter: (items, set) => unknown[] | undefined) {
  return () => {
    const items = captured(name);
    return alter(items, ofKind(items, "PodCliqueSet")[0]) ?? items;
  };
}

const podAt = (items, hostname: string) => items.find((it) => it.spec?.hostname === hostname);
const named = (items, kind: string, name: string) =>
  ofKind(items, kind).find(({ metadata }) => metadata.name === name);

/** Keeps the first set replica only, which is all that most cases need. */
function halved(items, set) {
  set.spec.replicas = 1;
  return items.filter(({ metadata }) => !metadata.name.startsWith("demo-1"));
}

function underKai(items, set) {
  set.metadata.labels = { "kai.scheduler/queue": "team-a" };
  for (const { spec } of [...set.spec.template.cliques, ...ofKind(items, "PodClique")]) {
    spec.podSpec.schedulerName = "kai-scheduler";
  }
  for (const { metadata, spec } of ofKind(items, "Pod")) {
    spec.schedulerName = "kai-scheduler";
    metadata.labels["kai.scheduler/subgroup-name"] = metadata.labels[Label.clique];
    metadata.annotations = {
      ...metadata.annotations,
      "pod-group-name": metadata.labels[Label.gang],
    };
  }
  const podGroups = ofKind(items, "PodGang").map(({ apiVersion, kind, metadata, spec }) => {
    const { name, uid, labels } = metadata;
    Object.assign(labels, set.metadata.labels, { [Label.schedulerName]: "kai-scheduler" });
    const subGroups = spec.podgroups.map((it) => ({ name: it.name, minMember: it.minReplicas }));
    const minMember = subGroups.reduce((sum, it) => sum + it.minMember, 0);
    const ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return {
      apiVersion: "scheduling.run.ai/v2alpha2",
      kind: "PodGroup",
      metadata: { name, uid: `group-${uid}`, labels, ownerReferences },
      spec: { queue: "team-a", minMember, subGroups },
    };
  });
  return [...items, ...podGroups];
}

export const histories = {
  /** Grove never saw the last generation, which changed no pod. */
  "scaled in while Grove was down": altered("fcc3b3bb/at-rest", (_, set) => {
    set.spec.replicas = 1;
    set.metadata.generation++;
  }),

  "edited while Grove was down": altered("alpha.3/at-rest", (items, set) => {
    set.spec.template.cliques[0].spec.podSpec.containers[0].image = "app:2";
    set.metadata.generation++;
    return halved(items, set);
  }),

  /** Grove read these only when it made a child. */
  "with other counts in its template": altered("fcc3b3bb/at-rest", (items, set) => {
    const { cliques, podCliqueScalingGroups } = set.spec.template;
    cliques[2].spec.replicas = 5;
    Object.assign(podCliqueScalingGroups[0], { replicas: 4, scaleConfig: undefined });
    return halved(items, set);
  }),

  "with an evicted pod": altered("fcc3b3bb/at-rest", (items, set) => {
    const pod = podAt(items, "demo-0-fe-2");
    pod.status = { phase: "Failed", reason: "Evicted" };
    return halved(items, set);
  }),

  "with a gang half made": altered("epoch-gangs/at-rest", (items, set) => {
    const missing = podAt(items, "demo-0-pf-2-wrk-1");
    for (const pod of ["demo-0-pf-2-ldr-0", "demo-0-pf-2-wrk-0"].map((it) => podAt(items, it))) {
      Object.assign(pod.spec, { nodeName: undefined, schedulingGates: [{ name: gangGate }] });
      pod.status = { phase: "Pending" };
    }
    return halved(items, set).filter((item) => item !== missing);
  }),

  "long in breach": altered("alpha.3/at-rest", (items, set) => {
    set.spec.template.terminationDelay = "8s";
    for (const index of [0, 1]) {
      const pod = podAt(items, `demo-0-fe-${index}`);
      pod.metadata.annotations = { [SandboxAnnotation.fail]: "crash" };
      pod.status.conditions = [];
    }
    for (const condition of named(items, "PodClique", "demo-0-fe").status.conditions) {
      Object.assign(condition, { status: "True", lastTransitionTime: "2025-01-01T00:00:00Z" });
    }
    return halved(items, set);
  }),

  "under KAI": altered("epoch-gangs/at-rest", (items, set) => underKai(halved(items, set), set)),

  /** Before Grove wrote PodGroups, KAI's pod grouper did, under names of its own. */
  "under KAI's pod grouper": altered("alpha.3/at-rest", (items, set) => {
    const all = underKai(halved(items, set), set);
    for (const { metadata } of ofKind(all, "PodGroup")) {
      Object.assign(metadata, { name: `pg-${metadata.name}`, labels: {} });
      metadata.ownerReferences[0].controller = false;
    }
    for (const { metadata } of ofKind(all, "Pod")) {
      metadata.annotations["pod-group-name"] = `pg-${metadata.labels[Label.gang]}`;
    }
    return all;
  }),

  "under KAI with no queue": altered("alpha.3/at-rest", (items, set) => {
    const all = underKai(halved(items, set), set);
    set.metadata.labels = {};
    return all;
  }),

  "with MNNVL asked for the old way": altered("fcc3b3bb/at-rest", (items, set) => {
    set.metadata.annotations["grove.io/auto-mnnvl"] = "enabled";
    return halved(items, set);
  }),

  "with an MNNVL group and no driver": altered("alpha.3/stuck-second-edit", (_, set) => {
    set.metadata.annotations = { [Annotation.mnnvlGroup]: "main" };
    set.spec.template.cliques[0].spec.podSpec.containers[0].resources = {
      limits: { "nvidia.com/gpu": "1" },
    };
  }),

  /** The test then deletes these, and with Grove gone their finalizers hold them. */
  "between two steps of a rollout": altered("fcc3b3bb/mid-rollout", halved),
  "being deleted": altered("fcc3b3bb/at-rest", halved),
};
