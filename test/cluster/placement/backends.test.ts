import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import {
  type ClusterTopologyBinding,
  clusterTopologyBindings,
  type PodCliqueSet,
  podCliqueSets,
  podGangs,
} from "../../../src/api/index.ts";
import {
  type CustomResourceDefinition,
  events,
  type KubeObject,
  type Pod,
  pods,
  priorityClasses,
  type Resource,
} from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { schedulerNames } from "../../../src/api/settings.ts";
import { ensureNamespace, installDefinitions } from "../../../src/sandbox/install.ts";
import {
  type Cluster,
  conditionOf,
  eventually,
  ownClusterTest,
  sharedPath,
} from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { withLaterOwners } from "../../support/grove-objects.ts";
import { readDocuments } from "../../support/third-party.ts";

type Loose = KubeObject & { spec?: Record<string, unknown> };
const kind = (
  apiVersion: string,
  kind: string,
  plural: string,
  namespaced = false,
): Resource<Loose> => ({ apiVersion, kind, plural, namespaced });
const topologies = kind("kai.scheduler/v1alpha1", "Topology", "topologies");
const kaiPodGroups = kind("scheduling.run.ai/v2alpha2", "PodGroup", "podgroups", true);
const volcanoPodGroups = kind("scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups", true);
const volcanoQueues = kind("scheduling.volcano.sh/v1beta1", "Queue", "queues");
const kinds: readonly Resource[] = [
  clusterTopologyBindings,
  podCliqueSets,
  podGangs,
  topologies,
  kaiPodGroups,
  volcanoPodGroups,
  volcanoQueues,
];

const test = ownClusterTest({
  nodes: { count: 2 },
  operator: { config: { scheduler: { profiles: schedulerNames.map((name) => ({ name })) } } },
});

function on(schedulerName: string, extras: Parameters<typeof clique>[2] = {}): PodCliqueSet {
  const podSpec = { schedulerName, containers: [{ name: "main", image: "app" }] };
  return setOf("w", {
    cliques: [clique("a", 2, { podSpec, labels: { "kai.scheduler/queue": "q" }, ...extras })],
  });
}

function bind({ api }: Cluster, name: string, keys: readonly string[], topologyReference?: string) {
  const binding: ClusterTopologyBinding = {
    metadata: { name },
    spec: {
      levels: keys.map((key) => ({ domain: key, key })),
      schedulerTopologyBindings: topologyReference
        ? [{ schedulerName: "kai-scheduler", topologyReference }]
        : undefined,
    },
  };
  return api.apply(clusterTopologyBindings, binding);
}

function drift({ api }: Cluster, name: string, reason: string, message = "") {
  return eventually(async () => {
    const binding = await api.get(clusterTopologyBindings, { name });
    expect(conditionOf(binding, "SchedulerTopologyDrift")).toMatchObject({
      reason,
      message: expect.stringContaining(message),
      observedGeneration: binding?.metadata.generation,
    });
    return binding?.status;
  });
}

const levels = (...keys: string[]) => ({ levels: keys.map((nodeLabel) => ({ nodeLabel })) });

describe.sequential("scheduler backends", () => {
  test("one whose CRDs are missing is reported, stops nothing, and starts once they come", async ({
    cluster,
    ns,
    skip,
  }) => {
    await drift(cluster, "grove-topology", "Drift", "install the scheduler");
    await ns.apply(on("kai-scheduler"));
    await ns.apply(setOf("plain", { cliques: [clique("a")] }));
    await ns.ready("plain");
    await ns.eventually(async () => {
      expect(conditionOf(await ns.get(podCliqueSets, "w"), "Ready")).toMatchObject({
        reason: "Blocked",
        message: expect.stringContaining("scheduling.run.ai"),
      });
    });

    const folder = sharedPath("crds/third-party", skip);
    const files = readdirSync(folder).filter((file) => /kai|run\.ai|volcano/.test(file));
    await installDefinitions(
      cluster.api,
      files.flatMap((file) => readDocuments<CustomResourceDefinition>(join(folder, file))),
    );
    await drift(cluster, "grove-topology", "InSync");
    await ns.eventually(() => ns.get(kaiPodGroups, "w-0"));
  });

  describe.concurrent("with their CRDs", () => {
    test.beforeEach(({ skip }) => void sharedPath("crds/third-party", skip));

    test.for([
      { capture: "kai", generated: 9 },
      { capture: "volcano", generated: 5 },
    ])(
      "$capture gets what Grove wrote",
      async ({ capture, generated }, { cluster: { api }, skip }) => {
        const documents = readDocuments<Loose & { status?: object }>(
          sharedPath(`captures/backends/${capture}.yaml`, skip),
        );
        const resourceOf = (object: KubeObject) =>
          kinds.find(
            (known) => known.apiVersion === object.apiVersion && known.kind === object.kind,
          ) ?? expect.fail(object.kind);
        await ensureNamespace(api, capture);
        await api.apply(priorityClasses, { metadata: { name: "high" }, value: 1 });
        for (const input of documents.slice(0, 2)) {
          await api.create(resourceOf(input), input);
          if (input.status)
            await api.patch(
              resourceOf(input),
              input.metadata,
              { status: input.status },
              { subresource: "status" },
            );
        }

        const outputs = documents.slice(2);
        expect(outputs).toHaveLength(generated);
        const owners = ({ metadata }: KubeObject) =>
          metadata.ownerReferences?.map(({ uid: _, ...owner }) => owner);
        const withoutPods = (spec: unknown) =>
          JSON.parse(
            JSON.stringify(spec, (key, value) => (key === "podReferences" ? value.length : value)),
          );
        for (const wanted of outputs.filter((object) => object.kind !== "Pod")) {
          await eventually(async () => {
            const found =
              (await api.get<Loose>(resourceOf(wanted), wanted.metadata)) ??
              expect.fail(`no ${wanted.metadata.name}`);
            expect(withoutPods(found.spec)).toEqual(withoutPods(wanted.spec));
            expect(found.metadata.labels ?? {}).toMatchObject(wanted.metadata.labels ?? {});
            expect(found.metadata.annotations ?? {}).toMatchObject(
              wanted.metadata.annotations ?? {},
            );
            expect(owners(found)).toEqual(owners(withLaterOwners(wanted)));
          });
        }

        const wanted = outputs.at(-1) as Pod;
        const all = await api.list(pods, { namespace: capture });
        const pod = all.find(({ spec }) => spec?.hostname === wanted.spec?.hostname);
        const { [Label.templateHash]: _, ...labels } = wanted.metadata.labels ?? {};
        expect(pod?.metadata).toMatchObject({ labels, annotations: wanted.metadata.annotations });
        expect(pod?.spec?.schedulerName).toBe(wanted.spec?.schedulerName);
      },
    );

    test("a PodGroup is repaired, except for what is KAI's to decide", async ({ ns }) => {
      await ns.apply(on("kai-scheduler"));
      const { metadata } = await ns.eventually(() => ns.get(kaiPodGroups, "w-0"));
      const kais = { queue: "moved", markUnschedulable: false, preemptibility: "preemptible" };
      await ns.patch(kaiPodGroups, "w-0", {
        spec: { ...kais, minMember: 1, priorityClassName: "other" },
      });
      const repaired = await ns.eventually(async () => {
        const { spec } = await ns.get(kaiPodGroups, "w-0");
        expect(spec?.minMember).toBe(2);
        return spec;
      });
      expect(repaired).toEqual({
        ...kais,
        minMember: 2,
        subGroups: [{ name: "w-0-a", minMember: 2 }],
      });

      await ns.apply(on("kai-scheduler", { labels: { "kai.scheduler/queue": "new" } }));
      await ns.eventually(async () => (await ns.get(kaiPodGroups, "w-0")).spec?.queue === "new");
      await ns.delete(kaiPodGroups, "w-0");
      await ns.eventually(
        async () => (await ns.get(kaiPodGroups, "w-0")).metadata.uid !== metadata.uid,
      );
    });

    test("Volcano's queue must be open at first, and closing it blocks no edit", async ({
      cluster: { api },
      ns,
    }) => {
      const metadata = { name: ns.name };
      const setState = (state: string) =>
        api.patch(volcanoQueues, metadata, { status: { state } }, { subresource: "status" });
      const set = on("volcano", { annotations: { "scheduling.grove.io/volcano-queue": ns.name } });
      await expect(ns.apply(set)).rejects.toThrow("does not exist");
      await api.create(volcanoQueues, { metadata, spec: { weight: 1 } });
      await setState("Open");
      await ns.apply(set);
      await ns.eventually(
        async () => (await ns.get(volcanoPodGroups, "w-0")).spec?.queue === ns.name,
      );
      await setState("Closed");
      await ns.apply({ ...set, spec: { ...set.spec, replicas: 2 } });
    });

    test("LPX gets the pods with an LPU and KAI the others, and refuses topology", async ({
      ns,
    }) => {
      const topologyConstraint = { topologyName: "grove-topology", pack: { required: "rack" } };
      await expect(ns.apply(on("lpx-scheduler", { topologyConstraint }))).rejects.toThrow(
        "does not support topology",
      );
      const resources = { limits: { "nvidia.com/lpu": "1" } };
      const podSpec = {
        schedulerName: "lpx-scheduler",
        containers: [{ name: "main", image: "app", resources }],
      };
      const { cliques } = on("lpx-scheduler").spec.template;
      await ns.apply(setOf("w", { cliques: [...cliques, clique("b", 1, { podSpec })] }));
      await ns.eventually(async () => {
        const specs = (await ns.pods()).map(({ spec }) => [
          spec?.hostname,
          spec?.schedulerName,
          spec?.schedulingGates,
        ]);
        expect(specs.sort()).toEqual([
          ["w-0-a-0", "kai-scheduler", undefined],
          ["w-0-a-1", "kai-scheduler", undefined],
          ["w-0-b-0", "lpx-scheduler", undefined],
        ]);
      });
      expect((await ns.get(kaiPodGroups, "w-0")).spec?.subGroups).toEqual([
        { name: "w-0-a", minMember: 2 },
      ]);
    });

    test("a managed Topology follows its binding, and comes back when deleted", async ({
      cluster,
      ns,
    }) => {
      const { name } = ns;
      const holds = (...keys: string[]) =>
        eventually(async () =>
          expect((await cluster.api.get(topologies, { name }))?.spec).toEqual(levels(...keys)),
        );
      await bind(cluster, name, ["block", "rack"]);
      await holds("block", "rack");
      await bind(cluster, name, ["rack"]);
      await holds("rack");
      await cluster.api.delete(topologies, { name });
      await holds("rack");
      expect(await drift(cluster, name, "InSync")).toMatchObject({ observedGeneration: 2 });
    });

    test("someone else's Topology of the same name is left alone", async ({
      cluster,
      ns: { name },
    }) => {
      const theirs = await cluster.api.create(topologies, {
        metadata: { name },
        spec: levels("row"),
      });
      await bind(cluster, name, ["rack"]);
      const status = await drift(cluster, name, "Drift", "belongs to someone else");
      expect(status?.observedGeneration).toBeUndefined();
      expect((await cluster.api.get(topologies, { name }))?.metadata.resourceVersion).toBe(
        theirs.metadata.resourceVersion,
      );
    });

    test("an external Topology is only compared, and PodGroups name it", async ({
      cluster,
      ns,
    }) => {
      const { api } = cluster;
      const metadata = { name: `${ns.name}-theirs` };
      await bind(cluster, ns.name, ["block", "rack"], metadata.name);
      await drift(cluster, ns.name, "Drift", "does not exist");
      await api.create(topologies, { metadata, spec: levels("rack", "block") });
      await drift(cluster, ns.name, "Drift", "[rack, block], not [block, rack]");
      await api.delete(topologies, metadata);
      await api.create(topologies, { metadata, spec: levels("block", "rack") });
      expect((await drift(cluster, ns.name, "InSync"))?.schedulerTopologyStatuses).toEqual([
        {
          schedulerName: "kai-scheduler",
          topologyReference: metadata.name,
          inSync: true,
          schedulerBackendTopologyObservedGeneration: 1,
        },
      ]);
      expect(await api.get(topologies, { name: ns.name })).toBeUndefined();
      await eventually(async () => {
        const own = await api.list(events, { fieldSelector: `involvedObject.name=${ns.name}` });
        expect(own.map(({ reason }) => reason).sort()).toEqual([
          "TopologyDriftDetected",
          "TopologyInSync",
        ]);
      });

      await ns.apply(
        on("kai-scheduler", {
          topologyConstraint: { topologyName: ns.name, pack: { preferred: "rack" } },
        }),
      );
      const subGroups = async () => (await ns.get(kaiPodGroups, "w-0")).spec?.subGroups;
      const subGroup = { name: "w-0-a", minMember: 2 };
      const topologyConstraint = { topology: metadata.name, preferredTopologyLevel: "rack" };
      await ns.eventually(async () =>
        expect(await subGroups()).toEqual([{ ...subGroup, topologyConstraint }]),
      );
      await bind(cluster, ns.name, ["block"], metadata.name);
      await ns.eventually(async () => expect(await subGroups()).toEqual([subGroup]));
    });
  });
});
