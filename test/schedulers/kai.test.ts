import { expect } from "vitest";
import { Label } from "../../src/api/labels.ts";
import { TopologyLabel } from "../../src/sandbox/nodes/fleet.ts";
import { workload } from "../support/cluster-sets.ts";
import { domainsOf, packed } from "../support/packing.ts";
import { expectReady, thirdPartyManifests } from "../support/third-party.ts";
import { kai, testWith } from "./peers.ts";
import { adapt, defineScenarios } from "./scenarios.ts";

const test = testWith(kai);

defineScenarios(test, kai);

test("nested constraints hold, and a gang waits for a whole rack", async ({ cluster, ns }) => {
  const pool = await ns.privateNodes(16);
  // Twelve nodes are open, but only one rack has four.
  const closed = pool.names.filter((_, index) => [4, 8, 12, 13].includes(index));
  await pool.close(closed);
  const group = { name: "x", cliqueNames: ["b", "c"], replicas: 2, minAvailable: 2 };
  const podCliqueScalingGroups = [{ ...group, ...packed({ required: "rack" }) }];
  // KAI doesn't backtrack, so the standalone pods are kept out of the group's way.
  const nodeSelector = { [TopologyLabel.rack]: "rack-1" };
  const a = { podSpec: { nodeSelector, containers: [{ name: "main", image: "app" }] } };
  await ns.apply(
    adapt(
      workload("strict", { ...packed({ required: "zone" }), a, podCliqueScalingGroups }),
      kai,
      ns,
    ),
  );
  await ns.readyPods(0, 10);
  await ns.stays(async () => (await ns.pods()).every((pod) => !pod.spec?.nodeName), 5);

  await pool.open(closed.slice(1, 2));
  await ns.readyPods(10);
  const racks = await Promise.all(
    [0, 1].map(async (index) =>
      domainsOf(cluster, "rack", await ns.pods(`${Label.groupReplicaIndex}=${index}`)),
    ),
  );
  expect(racks.sort()).toEqual([["rack-0"], ["rack-2"]]);
});

test.for(thirdPartyManifests)("$file turns Ready as published", (manifest, { cluster, ns, skip }) =>
  expectReady(manifest, { cluster, ns, skip }),
);
