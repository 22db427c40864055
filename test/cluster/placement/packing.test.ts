import { expect } from "vitest";
import {
  clusterTopologyBindings,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import { events, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { topologyBinding } from "../../../src/sandbox/nodes/fleet.ts";
import { conditionOf, isReady, clusterTest as test } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { domainsOf, packed } from "../../support/packing.ts";

const podSpec = {
  containers: [{ name: "main", image: "app", resources: { limits: { "nvidia.com/gpu": "8" } } }],
};
const only = (names: readonly string[], indices: readonly number[]) =>
  names.filter((_, index) => indices.includes(index));

test("a gang says which rack comes closest, then takes the tightest that fits", async ({
  cluster,
  ns,
}) => {
  const pool = await ns.privateNodes(8, { open: 0 });
  await pool.open(only(pool.names, [5]));
  await ns.apply(
    setOf("w", { cliques: [clique("a", 2, { podSpec })], ...packed({ required: "rack" }) }),
  );
  const message = "needs 16 nvidia.com/gpu in one rack; the best, rack-1, has 8 free";
  await ns.eventually(async () => {
    expect(conditionOf(await ns.get(podGangs, "w-0"), "Scheduled")).toMatchObject({
      status: "False",
      message,
    });
    expect((await ns.list(events)).map((event) => event.message)).toContainEqual(
      expect.stringContaining(message),
    );
  });

  await pool.open(only(pool.names, [6]));
  expect(await domainsOf(cluster, "rack", await ns.readyPods(2))).toEqual(["rack-1"]);
  await pool.open();
  await ns.eventually(async () => (await ns.get(podGangs, "w-0")).status?.placementScore === 1);
  await ns.scale(podCliqueSets, "w", 2);
  expect(await domainsOf(cluster, "rack", await ns.readyPods(4))).toEqual(["rack-1"]);
});

test("nested requirements hold for scaled gangs, later pods and replacements", async ({
  cluster,
  ns,
}) => {
  const pool = await ns.privateNodes(16, { open: 0 });
  // The base gang alone would fit block-0 most tightly, but its scaled gang would not fit there.
  await pool.open(only(pool.names, [0, 1, 2, 8, 9, 10, 12, 13, 14]));
  await ns.apply(
    setOf("w", {
      ...packed({ required: "block" }),
      cliques: [clique("a", 1, { podSpec }), clique("b", 2, { podSpec })],
      podCliqueScalingGroups: [
        {
          name: "x",
          cliqueNames: ["b"],
          replicas: 2,
          minAvailable: 1,
          ...packed({ required: "rack" }),
        },
      ],
    }),
  );
  const racksOf = async (index: number) =>
    domainsOf(cluster, "rack", await ns.pods(`${Label.groupReplicaIndex}=${index}`));
  expect(await domainsOf(cluster, "block", await ns.readyPods(5))).toEqual(["block-1"]);
  const racks = [await racksOf(0), await racksOf(1)];
  expect(racks.toSorted()).toEqual([["rack-2"], ["rack-3"]]);

  await pool.open();
  const [victim] = await ns.pods(`${Label.clique}=w-0-x-1-b`);
  await pool.close([victim?.spec?.nodeName ?? ""]);
  await ns.delete(pods, victim?.metadata.name ?? "");
  await ns.scale(podCliques, "w-0-x-0-b", 3);
  await ns.readyPods(6);
  expect([await racksOf(0), await racksOf(1)]).toEqual(racks);

  // Block-0 is empty, and still the third group replica may not go there.
  await ns.scale(podCliqueScalingGroups, "w-0-x", 3);
  await ns.eventually(async () => {
    const scheduled = conditionOf(await ns.get(podGangs, "w-0-x-1"), "Scheduled");
    expect(scheduled?.message).toContain("in the block of its other pods; block-1 has 8 free");
  });
});

test("set replicas leave each other room for their scaled gangs", async ({ cluster, ns }) => {
  const pool = await ns.privateNodes(16, { open: 0 });
  await pool.open(only(pool.names, [0, 1, 2, 3, 4, 8, 9, 10, 11, 12, 13]));
  const group = { name: "x", cliqueNames: ["b"], replicas: 4, minAvailable: 1 };
  const template = { ...packed({ required: "block" }), cliques: [clique("b", 1, { podSpec })] };
  await ns.apply(setOf("w", { ...template, podCliqueScalingGroups: [group] }, 2));
  await ns.readyPods(8);
  for (const replica of [0, 1]) {
    expect(
      await domainsOf(cluster, "block", await ns.pods(`${Label.replicaIndex}=${replica}`)),
    ).toHaveLength(1);
  }
});

test("a preference that can't be met lowers the score", async ({ cluster, ns }) => {
  await ns.privateNodes(12);
  await ns.apply(
    setOf("w", { cliques: [clique("a", 5, { podSpec, ...packed({ preferred: "rack" }) })] }),
  );
  expect(await domainsOf(cluster, "rack", await ns.readyPods(5))).toHaveLength(2);
  await ns.eventually(async () =>
    expect((await ns.get(podGangs, "w-0")).status?.placementScore).toBe(0.8),
  );
});

test("a required level that has vanished holds new pods back until it returns", async ({
  cluster,
  ns,
}) => {
  const { levels } = topologyBinding.spec;
  const metadata = { name: ns.name };
  await cluster.api.create(clusterTopologyBindings, { metadata, spec: { levels } });
  await ns.privateNodes(4);
  const topologyConstraint = { topologyName: ns.name, pack: { required: "rack" } };
  await ns.apply(setOf("w", { topologyConstraint, cliques: [clique("a", 2)] }));
  await ns.readyPods(2);

  const withoutRacks = levels.filter(({ domain }) => domain !== "rack");
  await cluster.api.patch(clusterTopologyBindings, metadata, { spec: { levels: withoutRacks } });
  await ns.eventually(
    async () =>
      conditionOf(await ns.get(podCliqueSets, "w"), "TopologyLevelsUnavailable")?.status === "True",
  );
  await ns.scale(podCliques, "w-0-a", 3);
  await ns.stays(async () => (await ns.pods()).filter((pod) => pod.spec?.nodeName).length === 2);

  await cluster.api.patch(clusterTopologyBindings, metadata, { spec: { levels } });
  await ns.readyPods(3);
  await cluster.api.delete(clusterTopologyBindings, metadata);
});

test.for(["drained", "dead"])(
  "a group replica moves to a free rack when its node is %s, and nothing else restarts",
  async (loss, { cluster, ns }) => {
    const pool = await ns.privateNodes(12);
    const group = { name: "g", cliqueNames: ["a"], ...packed({ required: "rack" }) };
    const cliques = [clique("router", 1), clique("a", 4, { podSpec })];
    await ns.apply(
      setOf("w", { cliques, podCliqueScalingGroups: [group], terminationDelay: "2s" }),
    );
    const running = (name: string, count: number) =>
      ns.eventually(async () => {
        const ready = (await ns.pods(`${Label.clique}=${name}`)).filter(isReady);
        expect(ready).toHaveLength(count);
        return ready;
      });
    const [[router], before] = [await running("w-0-router", 1), await running("w-0-g-0-a", 4)];
    await ns.eventually(async () => (await ns.get(podCliques, "w-0-g-0-a")).status?.milestones);
    const old = await domainsOf(cluster, "rack", before);

    const [{ metadata, spec }] = before;
    if (loss === "dead") await pool.kill(spec.nodeName);
    else await pool.close([spec.nodeName]).then(() => ns.delete(pods, metadata.name));
    await ns.eventually(async () => {
      const racks = await domainsOf(cluster, "rack", await running("w-0-g-0-a", 4));
      expect([racks.length, old.includes(racks[0])]).toEqual([1, false]);
    });
    expect((await running("w-0-router", 1))[0].metadata.uid).toBe(router.metadata.uid);
    await ns.eventually(async () => (await ns.pods(Label.placeholder)).length === 0);
    await pool.revive(spec.nodeName);
  },
);
