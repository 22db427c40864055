import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { customResourceDefinitions as ours } from "../../../src/api/crds.ts";
import { customResourceDefinitions as crds } from "../../../src/api/kubernetes/index.ts";
import { deployments, findRunningGroves } from "../../../src/operator/other-operators/detect.ts";
import { chartDirectory, helm } from "../../support/chart.ts";
import { type Cluster, coppice, ownClusterTest, run } from "../../support/cluster.ts";
import { groveRights } from "../../support/grove-rights.ts";
import { scratch } from "../../support/scratch.ts";
import { operatorFlags, replica } from "./fixture.ts";

const test = ownClusterTest({ operator: false, crds: false, nodes: { count: 1 } });
const operator = { namespace: "default", name: "grove-operator" };
const gangs = { name: "podgangs.scheduler.grove.io" };

async function runHelm({ kubeconfig }: Cluster, ...args: string[]) {
  const { code, stderr } = await run(helm ?? "helm", [...args, "--kubeconfig", kubeconfig]).done;
  expect(code, stderr).toBe(0);
}

const installer = ({ kubectl }: Cluster) =>
  kubectl(["get", "deployment", operator.name, "-o=jsonpath={..initContainers[*].name}"]);

const installCrds = ({ kubeconfig }: Cluster) =>
  coppice(["operator", "install-crds", "--kubeconfig", kubeconfig]).done;

const marks = {
  "argocd.argoproj.io/sync-options": "Prune=false,Delete=false",
  "helm.sh/resource-policy": "keep",
  "kustomize.toolkit.fluxcd.io/prune": "disabled",
};

function chartWith(...objects: object[]): string {
  const directory = scratch({ "Chart.yaml": "apiVersion: v2\nname: grove\nversion: 0.0.1" });
  mkdirSync(join(directory, "templates"));
  writeFileSync(
    join(directory, "templates/all.yaml"),
    objects.map((it) => JSON.stringify(it)).join("\n---\n"),
  );
  return directory;
}

describe.sequential("from an empty cluster on", () => {
  test("the operator says which CRDs are missing", async ({ cluster }) => {
    expect(await coppice(["operator", "--kubeconfig", cluster.kubeconfig]).done).toMatchObject({
      code: 4,
      stderr: expect.stringMatching(/lacks the CRDs of PodCliqueSet, .*coppice crds \| kubectl/),
    });
  });

  test.skipIf(!helm)("Helm installs and upgrades the CRDs, and keeps them", async ({ cluster }) => {
    const shortNames = async () => (await cluster.api.get(crds, gangs))?.spec.names.shortNames;
    const older = scratch();
    cpSync(chartDirectory, older, { recursive: true });
    const olderCrds = JSON.stringify(ours())
      .replace('["pg"]', '["old"]')
      .replaceAll("fluxcd.io", "example.com");
    writeFileSync(join(older, "files/crds.generated.json"), olderCrds);

    await runHelm(cluster, "install", "first", older);
    expect(await shortNames()).toEqual(["old"]);
    await runHelm(cluster, "upgrade", "first", chartDirectory);
    expect([await shortNames(), await installer(cluster)]).toEqual([["pg"], ""]);
    await runHelm(cluster, "uninstall", "first");
    const left = await cluster.api.list(crds);
    expect(left.filter(({ metadata }) => !metadata.deletionTimestamp)).toHaveLength(5);
    for (const { metadata } of left) expect(metadata.annotations).toMatchObject(marks);
  });

  test.skipIf(!helm)("a release of Grove is upgraded in place", async ({ cluster }) => {
    const labels = { "app.kubernetes.io/name": "grove-operator", of: "grove" };
    const containers = [{ name: "grove-operator", image: "grove", args: ["--config=c"] }];
    const template = { metadata: { labels }, spec: { containers } };
    const spec = { selector: { matchLabels: labels }, template };
    const { apiVersion, kind } = deployments;
    const grove = chartWith({ apiVersion, kind, metadata: operator, spec }, groveRights("default"));
    await runHelm(cluster, "install", "grove", grove);
    expect(await findRunningGroves(cluster.api, Date.now())).toMatchObject([operator]);

    await runHelm(cluster, "upgrade", "grove", chartDirectory);
    expect(await installer(cluster)).toBe("crd-installer");
    expect(await findRunningGroves(cluster.api, Date.now())).toEqual([]);
    await runHelm(cluster, "uninstall", "grove");
  });

  test("another's CRDs are reported, and install-crds replaces them", async ({
    cluster,
    onTestFinished,
  }) => {
    const schema = { openAPIV3Schema: { type: "object" } };
    for (const crd of ours()) {
      const versions = [{ name: "v1alpha1", served: true, storage: true, schema }];
      await cluster.api.apply(crds, { ...crd, spec: { ...crd.spec, versions } });
      const annotations = {
        "argocd.argoproj.io/sync-options": "ServerSideApply=true, Prune=confirm",
        "kustomize.toolkit.fluxcd.io/prune": null,
      };
      await cluster.api.patch(crds, crd.metadata, { metadata: { annotations } });
    }
    const warned = replica(operatorFlags(cluster.kubeconfig), onTestFinished);
    await warned.logs("CRD is not Coppice's");
    await warned.logs("Reconciling");

    expect(await installCrds(cluster)).toMatchObject({ code: 0 });
    for (const { metadata, spec } of ours()) {
      const annotations = {
        ...marks,
        "argocd.argoproj.io/sync-options": "Prune=false,Delete=false,ServerSideApply=true",
      };
      expect(await cluster.api.get(crds, metadata)).toMatchObject({
        metadata: { annotations },
        spec: { versions: spec.versions },
      });
    }
  });

  test("an absent Volcano is reported, and an old one refused", async ({
    cluster,
    onTestFinished,
  }) => {
    const flags = operatorFlags(cluster.kubeconfig, {
      scheduler: { profiles: [{ name: "volcano" }] },
    });
    const without = replica(flags, onTestFinished);
    await without.logs("Volcano is not installed");
    await without.logs("Reconciling");

    const schema = { openAPIV3Schema: { type: "object" } };
    await cluster.api.create(crds, {
      metadata: { name: "podgroups.scheduling.volcano.sh" },
      spec: {
        group: "scheduling.volcano.sh",
        scope: "Namespaced",
        names: { kind: "PodGroup", plural: "podgroups" },
        versions: [{ name: "v1beta1", served: true, storage: true, schema }],
      },
    });
    expect(await coppice(flags).done).toMatchObject({
      code: 5,
      stderr: expect.stringContaining("Volcano 1.14"),
    });
  });

  test.for([
    [7, { network: { autoMNNVLEnabled: true } }, "DRA driver"],
    [2, { logLevel: "loud" }, "logLevel: must be"],
  ] as const)("the operator exits with %i, given %j", async ([code, config, why], { cluster }) => {
    expect(await coppice(operatorFlags(cluster.kubeconfig, config)).done).toMatchObject({
      code,
      stderr: expect.stringContaining(why),
    });
  });

  test("install-crds refuses a stored version that we don't serve", async ({ cluster }) => {
    const [current] = (await cluster.api.get(crds, gangs))?.spec.versions ?? [];
    const versions = [
      { ...current, storage: false },
      { ...current, name: "v1beta1" },
    ];
    await cluster.api.patch(crds, gangs, { spec: { versions } });
    expect(await installCrds(cluster)).toMatchObject({
      code: 4,
      stderr: expect.stringContaining("stored as v1beta1"),
    });
  });
});
