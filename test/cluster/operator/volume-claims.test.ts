import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { persistentVolumeClaims, pods } from "../../../src/api/kubernetes/index.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { namesOf, type TestNamespace, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { limitTo } from "../../support/cluster-quota.ts";
import { setOf } from "../../support/cluster-sets.ts";
import { resourceQuotas } from "../../support/kinds.ts";
import { claimTemplate, cliqueWithClaims } from "../../support/volume-claims.ts";

const always = { whenScaled: "Delete", whenDeleted: "Delete" } as const;
const claims = (ns: TestNamespace) => ns.list(persistentVolumeClaims);
const claimsAre = (ns: TestNamespace, names: string[]) =>
  ns.eventually(async () => expect(namesOf(await claims(ns))).toEqual(names));
const lastError = async (ns: TestNamespace, set: string) =>
  (await ns.get(podCliqueSets, set)).status?.lastErrors?.[0]?.description;

test("under Delete, claims outlive all but a scale-in and their set", async ({ ns }) => {
  const version = (revision: string) => {
    const volumeClaimTemplates = [claimTemplate("data", { accessModes: ["ReadWriteOncePod"] })];
    const options = { annotations: { revision }, volumeClaimTemplates };
    const rollingUpdate = { maxSurge: 1, maxUnavailable: 0 };
    return setOf("w", {
      cliques: [
        cliqueWithClaims("a", 1, always, { ...options, rollingUpdate }),
        cliqueWithClaims("b", 1, always, options),
      ],
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas: 2, minAvailable: 1 }],
    });
  };
  await ns.apply(version("1"));
  await ns.readyPods(3);
  const before = await claims(ns);
  expect(before.map(({ status }) => status?.phase)).toEqual(["Bound", "Bound", "Bound"]);

  await ns.apply(version("2"));
  await ns.ready("w");
  await claimsAre(ns, namesOf(before));
  await ns.delete(podCliqueScalingGroups, "w-0-x");
  await ns.delete(podCliqueSets, "w", { propagation: "Orphan" });
  await ns.eventually(async () => !(await ns.find(podCliqueSets, "w")));
  await ns.apply(version("2"));
  await ns.ready("w");
  await ns.readyPods(3);
  expect(uidsOf(await claims(ns))).toEqual(uidsOf(before));

  await ns.scale(podCliqueScalingGroups, "w-0-x", 1);
  await claimsAre(ns, ["data-w-0-a-0", "data-w-0-x-0-b-0"]);
  await ns.delete(podCliqueSets, "w");
  await claimsAre(ns, []);
});

test("a set that is made again waits for its old pod, and gets its claim", async ({
  cluster,
  ns,
}) => {
  const annotations = { [SandboxAnnotation.stopSeconds]: "3600" };
  const set = setOf("w", { cliques: [cliqueWithClaims("a", 1, {}, { annotations })] });
  await ns.apply(set);
  const [old, before] = [await ns.readyPods(1), await claims(ns)];
  await ns.delete(podCliqueSets, "w");
  await ns.apply(set);
  await ns.eventually(async () => {
    const { causes } = await cliIn(cluster, ns).json("why", "w");
    expect(causes[0]).toMatchObject({ code: "WaitingForPredecessor" });
  });
  expect(uidsOf(await ns.pods("grove.io/podclique"))).toEqual(uidsOf(old));

  await ns.delete(pods, "w-0-a-0", { gracePeriodSeconds: 0 });
  await ns.readyPods(1);
  expect(uidsOf(await claims(ns))).toEqual(uidsOf(before));
  await ns.delete(podCliqueSets, "w");
  await ns.delete(pods, "w-0-a-0", { gracePeriodSeconds: 0 });
});

test("a claim that was made by hand serves one set, and is never deleted", async ({ ns }) => {
  const name = "data-x-w-0-a-0";
  await ns.create(persistentVolumeClaims, { ...claimTemplate(), metadata: { name } });
  await ns.apply(setOf("x-w", { cliques: [cliqueWithClaims("a", 1, always)] }));
  await ns.ready("x-w");

  const podSpec = { containers: [{ name: "main", image: "app" }] };
  const options = { podSpec, volumeClaimTemplates: [claimTemplate("data-x")] };
  await ns.apply(setOf("w", { cliques: [cliqueWithClaims("a", 1, always, options)] }));
  await ns.eventually(async () => expect(await lastError(ns, "w")).toMatch(/of the set x-w/));

  await ns.scale(podCliques, "x-w-0-a", 0);
  await ns.readyPods(0);
  await ns.delete(podCliqueSets, "x-w");
  await ns.stays(async () => {
    const { deletionTimestamp, ownerReferences } = (await ns.get(persistentVolumeClaims, name))
      .metadata;
    expect([deletionTimestamp, ownerReferences, await ns.pods()]).toEqual([
      undefined,
      undefined,
      [],
    ]);
  }, 1);
});

test("a quota that refuses claims is named, and holds back only their pods", async ({
  cluster,
  ns,
}) => {
  await limitTo(ns, { persistentvolumeclaims: "1" });
  await ns.apply(setOf("w", { cliques: [cliqueWithClaims("a", 2)] }));
  await ns.readyPods(1);
  await ns.eventually(async () => {
    const { causes } = await cliIn(cluster, ns).json("why", "w");
    expect(causes[0]).toMatchObject({ code: "Quota" });
  });
  await ns.delete(resourceQuotas, "small");
  await ns.readyPods(2);
});

test("plan tries the pods and their claims in a dry run", async ({ cluster, ns }) => {
  const plan = (spec: object) => {
    const volumeClaimTemplates = [claimTemplate("data", spec)];
    const set = setOf("w", { cliques: [cliqueWithClaims("a", 2, {}, { volumeClaimTemplates })] });
    return cliIn(cluster, ns)("plan", "-f", fileOf(set));
  };
  expect((await plan({})).stdout).toMatch(/PersistentVolumeClaim.*data-w-0-a-0/);
  expect((await plan({ storageClassName: "Not a name" })).stderr).toMatch(/spec.storageClassName/);
});
