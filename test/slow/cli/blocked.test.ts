import { expect } from "vitest";
import { cliIn } from "../../support/cli.ts";
import { clusterTest as test } from "../../support/cluster.ts";
import { limitTo } from "../../support/cluster-quota.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

test.for([
  { what: "the minimum", minAvailable: 4 },
  { what: "pods beyond the minimum", minAvailable: 1 },
])(
  "rollout status gives up on a quota that refuses $what",
  async ({ minAvailable }, { cluster, ns }) => {
    await limitTo(ns, { pods: "2" });
    await ns.apply(setOf("w", { cliques: [clique("a", 4, { minAvailable })] }));
    expect(await cliIn(cluster, ns)("rollout", "status", "w")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/✗ a still lacks 2 pods: .*exceeded quota/),
      stderr: expect.stringContaining("coppice why w"),
    });
  },
);
