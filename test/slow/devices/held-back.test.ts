import { expect } from "vitest";
import { podCliqueScalingGroups, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { events, pods, resourceClaims } from "../../../src/api/kubernetes/index.ts";
import { all, each, inline, provide } from "../../cluster/devices/drivers.ts";
import { cliIn } from "../../support/cli.ts";
import {
  conditionOf,
  type TestNamespace,
  clusterTest as test,
  uidsOf,
} from "../../support/cluster.ts";
import { hostnamesIn } from "../../support/cluster-children.ts";
import { limitTo } from "../../support/cluster-quota.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

/** Resolves once they are gone. */
async function lose(ns: TestNamespace, ...hostnames: string[]): Promise<void> {
  const lost = (await ns.pods()).filter((pod) => hostnames.includes(pod.spec.hostname));
  expect(lost).toHaveLength(hostnames.length);
  for (const pod of lost) await ns.delete(pods, pod.metadata.name);
  await ns.eventually(async () => !uidsOf(await ns.pods()).some((it) => uidsOf(lost).includes(it)));
}

const conditionOfSet = async (ns: TestNamespace, type: string) =>
  conditionOf(await ns.get(podCliqueSets, "w"), type);

const group = (more: object) => ({ podCliqueScalingGroups: [{ name: "x", ...more }] });

test.for([
  {
    resource: podCliques,
    name: "w-0-a",
    template: { cliques: [clique("a", 2, { resourceSharing: each("dev") })] },
  },
  {
    resource: podCliqueScalingGroups,
    name: "w-0-x",
    template: group({ cliqueNames: ["a"], replicas: 2, resourceSharing: each("dev") }),
  },
  { resource: podCliqueSets, name: "w", template: { resourceSharing: each("dev") }, replicas: 2 },
])(
  "a $resource.kind that is scaled past its quota of claims still replaces its pods",
  async ({ resource, name, template, replicas }, { ns, cluster }) => {
    await limitTo(ns, { "count/resourceclaims.resource.k8s.io": "2" });
    const devices = inline(await provide(cluster, ns));
    await ns.apply(setOf("w", { ...devices, cliques: [clique("a")], ...template }, replicas));
    await ns.readyPods(2);
    const hostnames = await hostnamesIn(ns);
    const reportsRefusal = async () => {
      const { status } = await ns.get(podCliqueSets, "w");
      expect(status.lastErrors?.[0].description).toMatch(/ResourceClaim \S+-2-dev.*exceeded quota/);
    };
    await ns.scale(resource, name, 3);
    await ns.eventually(reportsRefusal);

    await lose(ns, ...hostnames);
    await ns.readyPods(2);
    expect(await hostnamesIn(ns)).toEqual(hostnames);
    await ns.eventually(reportsRefusal);
    const { causes } = await cliIn(cluster, ns).json("why", "w");
    expect(causes[0]).toMatchObject({ code: "Quota", evidence: expect.stringContaining("-2-dev") });
  },
);

test("hundreds of refused claims don't hold up a pod that was refused once", async ({
  ns,
  cluster,
}) => {
  await limitTo(ns, { "count/resourceclaims.resource.k8s.io": "16", pods: "2" });
  const templateSpec = await provide(cluster, ns);
  const names = [..."stuvwxyz"];
  const a = clique("a", 2, {
    annotations: { "sandbox.coppice.dev/stop-seconds": "2" },
    resourceSharing: names.flatMap((name) => each(name)),
  });
  const resourceClaimTemplates = names.map((name) => ({ name, templateSpec }));
  await ns.apply(setOf("w", { resourceClaimTemplates, cliques: [a] }));
  await ns.readyPods(2);
  await ns.scale(podCliques, "w-0-a", 50);
  await ns.eventually(async () => (await ns.get(podCliqueSets, "w")).status?.lastErrors);

  await lose(ns, "w-0-a-0", "w-0-a-1");
  await ns.readyPods(2);
});

const onlyA = { filter: { childCliqueNames: ["a"] } };
const cliques = (more = {}) => [clique("a", 3, { minAvailable: 2, ...more }), clique("b")];
const grouped = (resourceSharing: object) => group({ cliqueNames: ["a", "b"], resourceSharing });

test.for([
  { claim: "w-all-dev", at: "w-0", template: { resourceSharing: all("dev", onlyA) } },
  { claim: "w-0-dev", at: "w-0", template: { resourceSharing: each("dev", onlyA) } },
  { claim: "w-0-x-all-dev", at: "w-0-x-0", template: grouped(all("dev", onlyA)) },
  { claim: "w-0-x-0-dev", at: "w-0-x-0", template: grouped(each("dev", onlyA)) },
  {
    claim: "w-0-a-all-dev",
    at: "w-0",
    template: { cliques: cliques({ resourceSharing: all("dev") }) },
  },
])(
  "$claim, deleted in use, holds back only the pods that need it, and says how to go on",
  async ({ claim, at, template }, { ns, cluster }) => {
    const devices = inline(await provide(cluster, ns));
    await ns.apply(setOf("w", { ...devices, cliques: cliques(), ...template }));
    const holder = (await ns.readyPods(4)).find((pod) => pod.spec.hostname === `${at}-a-2`);
    const message = expect.stringContaining(`ResourceClaim ${claim} was deleted`);
    await ns.delete(resourceClaims, claim);
    await ns.eventually(async () => {
      expect(await conditionOfSet(ns, "Blocked")).toMatchObject({ status: "True", message });
      expect(await ns.list(events)).toContainEqual(
        expect.objectContaining({ type: "Warning", reason: "ClaimTerminating", message }),
      );
    });

    await lose(ns, `${at}-a-0`, `${at}-b-0`);
    await ns.readyPods(3);
    expect(await hostnamesIn(ns)).toEqual([`${at}-a-1`, `${at}-a-2`, `${at}-b-0`]);
    await ns.ready("w");

    await lose(ns, `${at}-a-1`);
    const command = await ns.eventually(async () => {
      expect(await conditionOfSet(ns, "Ready")).toMatchObject({ reason: "Blocked", message });
      const [cause] = (await cliIn(cluster, ns).json("why", "w")).causes;
      expect(cause).toMatchObject({ code: "Blocked", evidence: message });
      expect(cause.command).toContain(`kubectl delete pod ${holder.metadata.name} -`);
      return cause.command;
    });
    expect(await ns.get(pods, holder.metadata.name)).toEqual(holder);

    await cluster.kubectl(command.split(" ").slice(1));
    await ns.readyPods(4);
    await ns.eventually(async () => expect(await conditionOfSet(ns, "Blocked")).toBeUndefined());
  },
);

test("a pod's own claim, deleted in use, holds back no other pod", async ({ ns, cluster }) => {
  const cliques = [clique("a", 2, { resourceSharing: each("dev") })];
  await ns.apply(setOf("w", { ...inline(await provide(cluster, ns)), cliques }));
  const holder = (await ns.readyPods(2)).find((pod) => pod.spec.hostname === "w-0-a-0");
  await ns.delete(resourceClaims, "w-0-a-0-dev");
  await ns.eventually(async () =>
    expect((await conditionOfSet(ns, "Blocked"))?.message).toContain("w-0-a-0-dev"),
  );
  await lose(ns, "w-0-a-1");
  expect(await ns.readyPods(2)).toContainEqual(holder);

  await lose(ns, "w-0-a-0");
  await ns.readyPods(2);
  await ns.eventually(async () => expect(await conditionOfSet(ns, "Blocked")).toBeUndefined());
});
