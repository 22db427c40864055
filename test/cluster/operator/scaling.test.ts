import { expect } from "vitest";
import {
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import { horizontalPodAutoscalers, services } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { namesOf, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { childrenIn, hostnamesIn } from "../../support/cluster-children.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";

test("a set scales out, in, to zero and back", async ({ ns }) => {
  await ns.apply(workload("strict", { a: { autoScalingConfig: { maxReplicas: 4 } } }));
  const first = uidsOf(await ns.readyPods(10));
  await ns.kubectl(["scale", "pcs/w", "--replicas=3"]);
  await ns.readyPods(30);
  expect(namesOf(await ns.list(services))).toEqual(["w-0", "w-1", "w-2"]);

  await ns.scale(podCliqueSets, "w", 1);
  expect(uidsOf(await ns.readyPods(10))).toEqual(first);
  await ns.eventually(async () => {
    expect(namesOf(await childrenIn(ns)).filter((name) => /^w-[12](-|$)/.test(name))).toEqual([]);
  });
  expect(namesOf(await ns.list(horizontalPodAutoscalers))).toEqual(["w-0-a"]);

  await ns.scale(podCliqueSets, "w", 0);
  await ns.eventually(async () => {
    expect((await childrenIn(ns)).map(({ kind }) => kind)).toEqual(["ControllerRevision"]);
  });
  await ns.scale(podCliqueSets, "w", 1);
  await ns.readyPods(10);
});

test("a group scales out into gangs of its own, in, to zero and back", async ({ ns }) => {
  await ns.apply(workload("elastic"));
  const first = uidsOf(await ns.readyPods(10));
  const standalone = uidsOf(await ns.pods(`${Label.clique}=w-0-a`));
  const hasGangs = (...names: string[]) =>
    ns.eventually(async () => expect(namesOf(await ns.list(podGangs))).toEqual(names));

  await ns.scale(podCliqueScalingGroups, "w-0-x", 4);
  await ns.readyPods(18);
  await hasGangs("w-0", "w-0-x-0", "w-0-x-1", "w-0-x-2");
  await ns.scale(podCliqueScalingGroups, "w-0-x", 2);
  expect(uidsOf(await ns.readyPods(10))).toEqual(first);
  await hasGangs("w-0", "w-0-x-0");

  await ns.scale(podCliqueScalingGroups, "w-0-x", 0);
  expect(uidsOf(await ns.readyPods(2))).toEqual(standalone);
  await ns.eventually(async () => expect(namesOf(await ns.list(podCliques))).toEqual(["w-0-a"]));
  await ns.ready("w");
  await ns.scale(podCliqueScalingGroups, "w-0-x", 2);
  expect(uidsOf(await ns.readyPods(10))).toEqual(expect.arrayContaining(standalone));
});

test.for([
  ["a standalone clique", "w-0-a", 8],
  ["a grouped clique", "w-0-x-1-c", 7],
] as const)(
  "%s scales out, in without gaps, to zero and back",
  async ([, name, others], { ns }) => {
    await ns.apply(workload("elastic"));
    await ns.readyPods(10);
    const bystanders = () => ns.pods(`${Label.clique}!=${name}`).then(uidsOf);
    const before = await bystanders();
    for (const replicas of [5, 2, 0, 2]) {
      await ns.scale(podCliques, name, replicas);
      await ns.readyPods(others + replicas);
      const wanted = Array.from({ length: replicas }, (_, index) => `${name}-${index}`);
      expect(await hostnamesIn(ns, `${Label.clique}=${name}`)).toEqual(wanted);
    }
    expect(await bystanders()).toEqual(before);
    const scale = await ns.eventually(async () => {
      const read = JSON.parse(
        await ns.kubectl(["get", "pclq", name, "--subresource=scale", "-o=json"]),
      );
      return read.status.replicas === 2 && read;
    });
    expect(scale.spec.replicas).toBe(2);
  },
);

test("a template's replicas resize the cliques that nobody has scaled", async ({ ns }) => {
  const withReplicas = (replicas: number) =>
    setOf("s", { cliques: [clique("a", replicas, { minAvailable: 1 })] }, 2);
  await ns.apply(withReplicas(1));
  await ns.readyPods(2);
  await ns.scale(podCliques, "s-1-a", 3);
  const before = uidsOf(await ns.readyPods(4));
  await ns.apply(withReplicas(2));
  expect(uidsOf(await ns.readyPods(5))).toEqual(expect.arrayContaining(before));
  expect((await ns.list(podCliques)).map(({ spec }) => spec.replicas)).toEqual([2, 3]);
});
