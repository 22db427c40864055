import { expect } from "vitest";
import {
  type PodCliqueScalingGroup,
  type PodCliqueSet,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
} from "../../../src/api/index.ts";
import { pods, resourceClaims } from "../../../src/api/kubernetes/index.ts";
import { cliIn } from "../../support/cli.ts";
import {
  type Cluster,
  type TestNamespace,
  clusterTest as test,
  uidsOf,
} from "../../support/cluster.ts";
import { withClaims, workload } from "../../support/cluster-sets.ts";
import { provide } from "../devices/drivers.ts";

// No webhook sees `/scale`.

test("two billion replicas are refused at every level", async ({ ns }) => {
  await ns.apply(workload("mixed"));
  await ns.ready("w");
  for (const [resource, name] of [
    [podCliqueSets, "w"],
    [podCliqueScalingGroups, "w-0-x"],
    [podCliques, "w-0-a"],
  ] as const) {
    await expect(ns.scale(resource, name, 2_000_000_000)).rejects.toThrow("100000");
  }
});

/** Waits until the set's status and `why` both name the limit. */
async function expectNamed(cluster: Cluster, ns: TestNamespace, limit: string): Promise<void> {
  await ns.eventually(async () =>
    expect((await ns.get(podCliqueSets, "w")).status?.lastErrors).toMatchObject([
      { code: "ERR_TOO_MANY_REPLICAS", description: expect.stringContaining(limit) },
    ]),
  );
  const { causes } = await cliIn(cluster, ns).json("why", "w");
  expect(causes[0]).toMatchObject({ code: "PastLimit", summary: expect.stringContaining(limit) });
}

test.for([
  ["set", podCliqueSets, "w", 1],
  ["group", podCliqueScalingGroups, "w-0-x", 2],
] as const)(
  "a %s scaled past the limit on pods says so, keeps its size and still heals",
  async ([_, resource, name, size], { cluster, ns }) => {
    await ns.apply(workload("mixed"));
    await ns.readyPods(10);
    await ns.ready("w");
    await ns.scale(resource, name, 100_000);
    await expectNamed(cluster, ns, "limit of 200000 pods");
    const { status } = await ns.get<PodCliqueSet | PodCliqueScalingGroup>(resource, name);
    expect(status).toMatchObject({ replicas: size, lastErrors: [expect.anything()] });

    const spared = uidsOf(await ns.pods("grove.io/podclique!=w-0-x-1-c"));
    const lost = uidsOf(await ns.pods("grove.io/podclique=w-0-x-1-c"));
    await ns.delete(podCliques, "w-0-x-1-c");
    await ns.eventually(async () => !uidsOf(await ns.pods()).some((uid) => lost.includes(uid)));
    const healed = uidsOf(await ns.readyPods(10));
    expect(healed).toEqual(expect.arrayContaining(spared));

    await ns.scale(resource, name, size);
    await ns.eventually(async () => !(await ns.ready("w")).status?.lastErrors);
    expect(uidsOf(await ns.pods())).toEqual(healed);
  },
);

test("claims count, as a set is applied and as its clique is scaled", async ({ cluster, ns }) => {
  const limit = "limit of 800000 objects";
  await expect(ns.apply(withClaims(100_000))).rejects.toThrow(limit);
  const { spec } = await provide(cluster, ns);
  await ns.apply(withClaims(1, spec.devices.requests[0].exactly.deviceClassName));
  await ns.eventually(() => ns.scale(podCliques, "w-0-a", 2).then(() => true));
  const [lost, spared] = await ns.readyPods(2);
  await ns.scale(podCliques, "w-0-a", 100_000);
  await expectNamed(cluster, ns, limit);

  await ns.eventually(async () => Boolean((await ns.get(podCliques, "w-0-a")).status?.lastErrors));
  await ns.delete(pods, lost?.metadata.name ?? "");
  await ns.eventually(async () => {
    const uids = uidsOf(await ns.readyPods(2));
    expect(uids).toContain(spared?.metadata.uid);
    expect(uids).not.toContain(lost?.metadata.uid);
  });
  expect(await ns.list(resourceClaims)).toHaveLength(16);
  expect((await ns.get(podCliques, "w-0-a")).spec.replicas).toBe(100_000);
});
