import { describe, expect } from "vitest";
import { podCliques } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, Label } from "../../../src/api/labels.ts";
import { ownClusterTest, uidsOf } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { foreignWebhook } from "../../support/cluster-webhook.ts";
import { cliqueWithClaims } from "../../support/volume-claims.ts";

const test = ownClusterTest({ nodes: { count: 4 }, operator: { webhooks: false } });

function version(image: string) {
  const podSpec = { containers: [{ name: "main", image }] };
  return setOf("s", {
    cliques: [clique("a", 2, { podSpec }), clique("b", 1, { podSpec })],
    podCliqueScalingGroups: [{ name: "g", cliqueNames: ["a"], replicas: 2 }],
  });
}

const marksOf = (all) =>
  all.map(({ metadata }) => [metadata.uid, metadata.labels, metadata.annotations]);

describe.sequential("while the operator is down", () => {
  test.for([
    { lost: "incarnation", metadata: { annotations: { [Annotation.incarnation]: null } } },
    { lost: "template hash", metadata: { labels: { [Label.templateHash]: null } } },
    { lost: "hash to another value", metadata: { labels: { [Label.templateHash]: "other" } } },
    { lost: "set, behind a sidecar", metadata: { labels: { [Label.partOf]: null } } },
  ])(
    "pods that lose their $lost get it back",
    async ({ metadata }, { cluster, ns, onTestFinished }) => {
      await foreignWebhook({ cluster, ns, onTestFinished }, ["pods"], ({ spec }, { operation }) => {
        if (operation === "CREATE") spec.containers.unshift({ name: "proxy", image: "proxy" });
      });
      await ns.apply(version("one"));
      await ns.ready("s");
      await ns.apply(version("two"));
      await ns.eventually(async () =>
        (await ns.readyPods(5)).every(({ spec }) => spec.containers[1].image === "two"),
      );
      await ns.ready("s");
      await ns.eventually(async () =>
        (await ns.list(podCliques)).every(({ status }) => status?.milestones?.readyAt),
      );
      const before = await ns.pods();

      await cluster.operator.stop();
      for (const pod of before) await ns.patch(pods, pod.metadata.name, { metadata });
      await cluster.operator.start();
      await ns.eventually(async () => expect(marksOf(await ns.pods())).toEqual(marksOf(before)));
    },
  );

  test("a role is renamed and the revisions are deleted, yet a held replica is repaired", async ({
    cluster,
    ns,
  }) => {
    const named = (role: string) => {
      const set = setOf("s", { cliques: [cliqueWithClaims(role, 1)] }, 2);
      return { ...set, spec: { ...set.spec, updateStrategy: { partition: 1 } } };
    };
    await ns.apply(named("old"));
    await ns.ready("s");
    await cluster.operator.stop();
    await ns.kubectl(["delete", "controllerrevisions", "--all"]);
    await ns.apply(named("new"));
    await cluster.operator.start();
    const held = () =>
      ns.eventually(async () => {
        const all = await ns.readyPods(2);
        expect(all.map(({ spec }) => spec.hostname).sort()).toEqual(["s-0-old-0", "s-1-new-0"]);
        return all.find(({ spec }) => spec.hostname === "s-0-old-0");
      });
    const lost = await held();
    await ns.delete(pods, lost.metadata.name);
    const repaired = await held();
    expect(repaired.metadata.uid).not.toBe(lost.metadata.uid);
    expect(repaired.spec.volumes[0]).toEqual(lost.spec.volumes[0]);
  });

  test("of two pods with one index, the one that has lost its labels goes", async ({
    cluster,
    ns,
  }) => {
    await ns.apply(setOf("s", { cliques: [clique("a")] }));
    const [{ metadata, spec }] = await ns.readyPods(1);
    await cluster.operator.stop();
    await ns.patch(pods, metadata.name, { metadata: { labels: { [Label.managedBy]: null } } });
    const { labels, ownerReferences } = metadata;
    const twin = await cluster.api.create(pods, {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "a-twin", namespace: metadata.namespace, labels, ownerReferences },
      spec,
    });
    await ns.readyPods(2);
    await cluster.operator.start();
    await ns.eventually(async () => (await ns.pods()).length === 1);
    expect(uidsOf(await ns.pods())).toEqual(uidsOf([twin]));
  });
});
