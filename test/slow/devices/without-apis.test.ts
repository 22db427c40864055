import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { resourceClaims } from "../../../src/api/kubernetes/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { defaultOperatorConfig } from "../../../src/sandbox/operator-config.ts";
import { conditionOf, coppice, ownClusterTest } from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";

const gate = "--feature-gates=DynamicResourceAllocation=false";
const test = ownClusterTest({
  nodes: { count: 2 },
  flags: {
    "kube-apiserver": [gate, "--runtime-config=resource.k8s.io/v1=false"],
    "kube-scheduler": [gate],
    "kube-controller-manager": [gate],
  },
});

test("a cluster without the claim API runs the sets that don't use it", async ({ ns, cluster }) => {
  expect(await cluster.api.serves(resourceClaims)).toBe(false);
  const resourceSharing = [{ name: "dev", scope: "AllReplicas" }];
  await ns.apply(setOf("sharing", { resourceSharing, cliques: [clique("a")] }));
  await ns.apply(workload("mixed"));
  await ns.ready("w");
  await ns.readyPods(10);
  await ns.eventually(async () =>
    expect(conditionOf(await ns.get(podCliqueSets, "sharing"), "Ready")).toMatchObject({
      reason: "Blocked",
      message: expect.stringContaining("resource.k8s.io/v1"),
    }),
  );
});

test("with MNNVL off, a set may opt out of it but not in", async ({ ns }) => {
  const set = (group) =>
    setOf("w", { cliques: [clique("a", 1, { annotations: { [Annotation.mnnvlGroup]: group } })] });
  await expect(ns.apply(set("main"))).rejects.toThrow("network.autoMNNVLEnabled");
  await ns.apply(set("none"));
  await ns.ready("w");
});

test("an operator told to use MNNVL exits with 7", async ({ cluster }) => {
  const file = join(cluster.sandbox.directory.state, "mnnvl.json");
  const config = { ...defaultOperatorConfig, network: { autoMNNVLEnabled: true } };
  writeFileSync(file, JSON.stringify(config));
  const args = ["operator", "--kubeconfig", cluster.kubeconfig, "--config", file];
  const { code, stdout, stderr } = await coppice(args).done;
  expect(code).toBe(7);
  expect(stdout + stderr).toContain("no ComputeDomain");
});
