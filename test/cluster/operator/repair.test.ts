import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques, podGangs } from "../../../src/api/index.ts";
import {
  horizontalPodAutoscalers,
  type Pod,
  pods,
  type Resource,
  services,
} from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { isReady, type TestNamespace, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { hostnamesIn } from "../../support/cluster-children.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { configMaps } from "../../support/kinds.ts";

const setStatus = (status: object) => (ns: TestNamespace, name: string) =>
  ns.patch(pods, name, { status }, { subresource: "status" });

test.for([
  { how: "deleted", harm: (ns: TestNamespace, name: string) => ns.delete(pods, name) },
  { how: "failed", kept: 1, harm: setStatus({ phase: "Failed" }) },
  { how: "succeeded", harm: setStatus({ phase: "Succeeded" }) },
  {
    how: "evicted by its kubelet",
    kept: 1,
    harm: setStatus({ phase: "Failed", reason: "Evicted" }),
  },
  {
    how: "evicted through the API",
    harm: (ns: TestNamespace, name: string) =>
      ns.kubectl(
        ["create", "--raw", `/api/v1/namespaces/${ns.name}/pods/${name}/eviction`, "-f", "-"],
        JSON.stringify({ apiVersion: "policy/v1", kind: "Eviction", metadata: { name } }),
      ),
  },
])(
  "a pod that is $how is replaced, alone, under its hostname",
  async ({ harm, kept = 0 }, { ns }) => {
    await ns.apply(setOf("s", { cliques: [clique("a", 3, { minAvailable: 1 })] }));
    const before = await ns.readyPods(3);
    const isVictim = (pod: Pod) => pod.spec?.hostname === "s-0-a-1";
    const victim = before.find(isVictim)?.metadata;
    await harm(ns, `${victim?.name}`);
    const after = await ns.eventually(async () => {
      const all = await ns.pods();
      const [old, others] = [true, false].map((it) =>
        all.filter(({ metadata }) => (metadata.uid === victim?.uid) === it),
      );
      expect(old.map(({ status }) => status?.phase)).toEqual(Array(kept).fill("Failed"));
      expect(
        others
          .filter(isReady)
          .map(({ spec }) => spec?.hostname)
          .sort(),
      ).toEqual(["s-0-a-0", "s-0-a-1", "s-0-a-2"]);
      expect(others).toHaveLength(3);
      return others;
    });
    expect(uidsOf(after.filter((pod) => !isVictim(pod)))).toEqual(
      uidsOf(before.filter((pod) => !isVictim(pod))),
    );
  },
);

test("a terminating pod is replaced without waiting for it", async ({ ns }) => {
  const annotations = { [SandboxAnnotation.stopSeconds]: "3600" };
  await ns.apply(setOf("s", { cliques: [clique("a", 1, { annotations })] }));
  const [pod] = await ns.readyPods(1);
  await ns.delete(pods, `${pod?.metadata.name}`, { gracePeriodSeconds: 3600 });
  await ns.readyPods(1, 2);
  expect(await hostnamesIn(ns)).toEqual(["[s-0-a-0]", "s-0-a-0"]);
});

const autoscaled = workload("elastic", { a: { autoScalingConfig: { maxReplicas: 4 } } });

test("deleted gangs, Services and autoscalers come back, and no pod is disturbed", async ({
  ns,
}) => {
  await ns.apply(autoscaled);
  const before = uidsOf(await ns.readyPods(10));
  const children: [Resource, string][] = [
    [podGangs, "w-0"],
    [podGangs, "w-0-x-0"],
    [services, "w-0"],
    [horizontalPodAutoscalers, "w-0-a"],
  ];
  for (const [kind, name] of children) {
    await ns.delete(kind, name);
    await ns.eventually(() => ns.get(kind, name));
  }
  await ns.ready("w");
  await ns.stays(async () => expect(uidsOf(await ns.readyPods(10))).toEqual(before), 2);
});

test("edits to children are undone, and no pod is disturbed", async ({ ns }) => {
  await ns.apply(autoscaled);
  const before = uidsOf(await ns.readyPods(10));
  const podSpec = (image: string) => ({
    spec: { podSpec: { containers: [{ name: "main", image }] } },
  });
  const label = (key: string, value: string | null) => ({ metadata: { labels: { [key]: value } } });
  const edits: [Resource, string, edit: object, restored: object][] = [
    [podCliques, "w-0-a", podSpec("other"), podSpec("app")],
    [podCliques, "w-0-x-0-c", podSpec("other"), podSpec("app")],
    [podCliques, "w-0-x-1-b", label(Label.gang, "other"), label(Label.gang, "w-0-x-0")],
    [podCliques, "w-0-a", label(Label.managedBy, null), label(Label.managedBy, "grove-operator")],
    [
      podCliqueScalingGroups,
      "w-0-x",
      { spec: { cliqueNames: ["b"] } },
      { spec: { cliqueNames: ["b", "c"] } },
    ],
    [
      podGangs,
      "w-0-x-0",
      { spec: { podgroups: [] } },
      { spec: { podgroups: [{ name: "w-0-x-1-b" }, { name: "w-0-x-1-c" }] } },
    ],
    [
      services,
      "w-0",
      { spec: { selector: { [Label.partOf]: "other" } } },
      { spec: { selector: { [Label.partOf]: "w" } } },
    ],
    [horizontalPodAutoscalers, "w-0-a", { spec: { maxReplicas: 9 } }, { spec: { maxReplicas: 4 } }],
  ];
  for (const [kind, name, edit, restored] of edits) {
    await ns.patch(kind, name, edit);
    await ns.eventually(async () => expect(await ns.get(kind, name), name).toMatchObject(restored));
  }
  await ns.stays(async () => expect(uidsOf(await ns.readyPods(10))).toEqual(before), 2);
});

test("other controllers' labels, annotations and finalizers are left alone", async ({ ns }) => {
  const set = setOf("s", { cliques: [clique("a")] });
  await ns.apply(set);
  const [pod] = await ns.readyPods(1);
  const theirs = { "example.com/theirs": "yes" };
  const metadata = { labels: theirs, annotations: theirs, finalizers: ["example.com/hold"] };
  const children: [Resource, string][] = [
    [pods, `${pod?.metadata.name}`],
    [podCliques, "s-0-a"],
    [podGangs, "s-0"],
    [services, "s-0"],
  ];
  for (const [kind, name] of children) await ns.patch(kind, name, { metadata });

  // Each makes the operator write to some of them.
  await ns.apply({ ...set, metadata: { name: "s", labels: { team: "ml" } } });
  await ns.scale(podCliques, "s-0-a", 2);
  await ns.readyPods(2);
  await ns.eventually(async () => (await ns.get(podGangs, "s-0")).metadata.labels?.team === "ml");
  for (const [kind, name] of children) {
    expect((await ns.get(kind, name)).metadata, name).toMatchObject(metadata);
    await ns.patch(kind, name, { metadata: { finalizers: null } });
  }
});

test("a template's own scheduling gate stays until its controller lifts it", async ({ ns }) => {
  const schedulingGates = [{ name: "example.com/quota" }];
  const podSpec = { schedulingGates, containers: [{ name: "main", image: "app" }] };
  await ns.apply(setOf("s", { cliques: [clique("a", 1, { podSpec })] }));
  const [born] = await ns.readyPods(0, 1);
  const name = `${born?.metadata.name}`;
  const gates = async () => (await ns.get(pods, name)).spec?.schedulingGates;
  await ns.stays(async () =>
    expect(await gates()).toEqual(expect.arrayContaining(schedulingGates)),
  );
  const lift = { spec: { schedulingGates: [{ ...schedulingGates[0], $patch: "delete" }] } };
  await ns.patch(pods, name, lift, { strategic: true });
  await ns.eventually(async () => isReady(await ns.get(pods, name)));
});

test("another controller's pod is not touched, though it wears a set's labels", async ({ ns }) => {
  await ns.apply(setOf("s", { cliques: [clique("a")] }));
  const [ours] = await ns.readyPods(1);
  const spec = { hostname: "s-0-a-0", containers: [{ name: "main", image: "app" }] };
  const { uid = "" } = (await ns.create(configMaps, { metadata: { name: "owner" } })).metadata;
  const ownerReferences = [
    { apiVersion: "v1", kind: "ConfigMap", name: "owner", uid, controller: true },
  ];
  const metadata = { name: "theirs", labels: ours?.metadata.labels, ownerReferences };
  await ns.create(pods, { metadata, spec });
  await ns.readyPods(2);
  await ns.scale(podCliques, "s-0-a", 0);
  await ns.readyPods(1);
  await ns.stays(async () => isReady(await ns.get(pods, "theirs")), 2);
});
