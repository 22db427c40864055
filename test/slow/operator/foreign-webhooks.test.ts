import { expect } from "vitest";
import { podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { controllerRevisions, pods, services } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { cliIn } from "../../support/cli.ts";
import { clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { TestNamespace } from "../../support/cluster-namespace.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { foreignWebhook } from "../../support/cluster-webhook.ts";

const four = setOf("s", { cliques: [clique("a", 4, { labels: { team: "ours" } })] });

const label = (key, value) => (object) => {
  object.metadata.labels[key] = value;
};

function failure(ns: TestNamespace, field: string) {
  return ns.eventually(async () => {
    const [error] = (await ns.get(podCliqueSets, "s")).status?.lastErrors ?? [];
    expect(error?.description).toContain(field);
    expect(error?.code).toMatch(/_ALTERED$/);
  });
}

async function replace(ns: TestNamespace, { metadata }) {
  await ns.delete(pods, metadata.name);
  await ns.eventually(async () => !uidsOf(await ns.readyPods(4)).includes(metadata.uid));
}

test.for([
  { kind: pods, field: Label.managedBy, mutate: label(Label.managedBy, "policy") },
  { kind: pods, field: Label.partOf, mutate: label(Label.partOf, "platform") },
  { kind: pods, field: Label.templateHash, mutate: label(Label.templateHash, undefined) },
  {
    kind: pods,
    field: "spec.hostname",
    mutate: ({ spec }) => Object.assign(spec, { hostname: "h" }),
  },
  {
    kind: controllerRevisions,
    field: "data.format",
    mutate: ({ data }) => Object.assign(data, { format: 0 }),
  },
  {
    kind: podCliques,
    field: "coppice.dev/",
    mutate: ({ metadata }) => Object.assign(metadata, { annotations: {} }),
  },
])(
  "a $kind.kind that comes back with another $field is taken back, and the field is named",
  async ({ kind, field, mutate }, { cluster, ns, onTestFinished }) => {
    const webhook = await foreignWebhook({ cluster, ns, onTestFinished }, [kind.plural], mutate);
    const { caughtUp } = await ns.record(kind);
    await ns.apply(four);
    await failure(ns, field);
    await ns.eventually(async () => webhook.dryRuns >= 2 && (await ns.list(kind)).length === 0);
    expect((await caughtUp()).filter(({ type }) => type === "ADDED").length).toBeLessThanOrEqual(4);
    const { causes } = await cliIn(cluster, ns).json("why", "s");
    expect(causes[0]).toMatchObject({
      code: "WriteAltered",
      evidence: expect.stringContaining(field),
    });

    webhook.active = false;
    await ns.readyPods(4);
    await ns.eventually(async () => !(await ns.get(podCliqueSets, "s")).status?.lastErrors);
  },
);

test("a pod that loses its incarnation is not made again and again", async ({
  cluster,
  ns,
  onTestFinished,
}) => {
  const inGroup = (image: string) =>
    setOf("s", {
      cliques: [clique("a", 2, { podSpec: { containers: [{ name: "main", image }] } })],
      podCliqueScalingGroups: [{ name: "g", cliqueNames: ["a"], replicas: 2 }],
    });
  await ns.apply(inGroup("one"));
  await ns.readyPods(4);
  await ns.ready("s");
  const strip = ({ metadata }) => delete metadata.annotations?.[Annotation.incarnation];
  const webhook = await foreignWebhook({ cluster, ns, onTestFinished }, ["pods"], strip);
  const { caughtUp } = await ns.record(pods);
  await ns.apply(inGroup("two"));
  await failure(ns, Annotation.incarnation);
  await ns.eventually(() => webhook.dryRuns >= 2);
  await ns.readyPods(2);
  expect((await caughtUp()).filter(({ type }) => type === "ADDED").length).toBeLessThanOrEqual(2);
});

test("a label that is always rewritten costs no pod, and its repair backs off", async ({
  cluster,
  ns,
  onTestFinished,
}) => {
  const writes: number[] = [];
  await foreignWebhook({ cluster, ns, onTestFinished }, ["services", "podcliques"], (object) => {
    if (object.kind === services.kind) writes.push(Date.now());
    label(Label.name, "policy")(object);
    object.metadata.annotations = { ...object.metadata.annotations, seen: `${Date.now()}` };
  });
  await ns.apply(four);
  await ns.readyPods(4);
  await failure(ns, Label.name);
  // A busy machine can only make the gaps longer.
  await ns.eventually(() => writes.length >= 5);
  expect(writes[4] - writes[0]).toBeGreaterThan(800);
});

test.for([Label.partOf, Label.managedBy])(
  "a Service whose %s is rewritten stays for the pods' DNS, and goes with them",
  async (key, { cluster, ns, onTestFinished }) => {
    await foreignWebhook({ cluster, ns, onTestFinished }, ["services"], label(key, "policy"));
    const { caughtUp } = await ns.record(services);
    await ns.apply(four);
    await failure(ns, key);
    await ns.readyPods(4);
    expect(await ns.list(services)).toHaveLength(1);
    expect((await caughtUp()).filter(({ type }) => type === "DELETED")).toEqual([]);

    await ns.scale(podCliqueSets, "s", 0);
    await ns.eventually(async () => (await ns.list(services)).length === 0);
  },
);

test("what a webhook adds to pods is welcome", async ({ cluster, ns, onTestFinished }) => {
  await foreignWebhook({ cluster, ns, onTestFinished }, ["pods"], (pod, { operation }) => {
    Object.assign(pod.metadata.labels, { mesh: "on", team: "theirs", [Label.name]: "policy" });
    if (operation === "CREATE") pod.spec.containers.unshift({ name: "proxy", image: "proxy" });
  });
  await ns.apply(four);
  await ns.readyPods(4);
  expect((await ns.ready("s")).status?.lastErrors).toBeUndefined();

  await ns.scale(podCliques, "s-0-a", 40);
  await ns.readyPods(40);
  await ns.kubectl(["label", "pods", "--all", `${Label.managedBy}-`]);
  await ns.eventually(async () =>
    (await ns.pods()).every(({ metadata }) => metadata.labels?.[Label.managedBy]),
  );
  expect((await ns.ready("s")).status?.lastErrors).toBeUndefined();
});

test.for([
  { lost: "managed-by", labels: { [Label.managedBy]: null } },
  { lost: "part-of", labels: { [Label.partOf]: "other" } },
  { lost: "its replica's index", labels: { [Label.replicaIndex]: null } },
  { lost: "its own index", labels: { [Label.podIndex]: null } },
  { lost: "its hash", labels: { [Label.templateHash]: "other" } },
  { lost: "its gang", labels: { [Label.gang]: "other" } },
  { lost: "every label", labels: null },
])("a pod that loses $lost gets it back, and has no twin", async ({ labels }, { ns }) => {
  await ns.apply(four);
  const before = await ns.readyPods(4);
  const { caughtUp } = await ns.record(pods);
  const { metadata } = before[1];
  await ns.patch(pods, metadata.name, { metadata: { labels } });
  await ns.eventually(async () =>
    expect((await ns.get(pods, metadata.name)).metadata.labels).toEqual(metadata.labels),
  );
  expect(uidsOf(await ns.pods())).toEqual(uidsOf(before));
  expect((await caughtUp()).filter(({ type }) => type !== "MODIFIED")).toEqual([]);
});

test("running pods that a new policy relabels are kept, and counted", async ({
  cluster,
  ns,
  onTestFinished,
}) => {
  await ns.apply(four);
  const before = await ns.readyPods(4);
  await foreignWebhook({ cluster, ns, onTestFinished }, ["pods"], (pod) => {
    label(Label.managedBy, "policy")(pod);
    label(Label.templateHash, undefined)(pod);
  });
  for (const { metadata } of before) await ns.patch(pods, metadata.name, {});
  await failure(ns, Label.managedBy);
  expect(uidsOf(await ns.pods())).toEqual(uidsOf(before));
  await ns.ready("s");
});

test("a set whose revision a policy relabels starts, and is healed", async ({
  cluster,
  ns,
  onTestFinished,
}) => {
  const relabel = label(Label.managedBy, "policy");
  await foreignWebhook({ cluster, ns, onTestFinished }, [controllerRevisions.plural], relabel);
  await ns.apply(four);
  const [victim] = await ns.readyPods(4);
  await failure(ns, Label.managedBy);
  await replace(ns, victim);
});

test("one namespace's slow webhook holds up no repair in another", async ({
  cluster,
  ns,
  onTestFinished,
}) => {
  const slow = new TestNamespace(cluster);
  await slow.open();
  await ns.apply(four);
  const [victim] = await ns.readyPods(4);
  const never = () => new Promise(() => {});
  const webhook = await foreignWebhook({ cluster, ns: slow, onTestFinished }, ["pods"], never);
  await slow.apply(setOf("s", { cliques: [clique("a", 100)] }));
  await slow.eventually(() => webhook.writes >= 24);

  await replace(ns, victim);
  expect(webhook.timedOut).toBe(0);
  await slow.close();
});
