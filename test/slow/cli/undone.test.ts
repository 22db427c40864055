import { expect } from "vitest";
import { type PodCliqueSet, podCliqueSets } from "../../../src/api/index.ts";
import type { StringMap } from "../../../src/api/kubernetes/index.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { cliIn } from "../../support/cli.ts";
import { clusterTest as test } from "../../support/cluster.ts";
import { limitTo } from "../../support/cluster-quota.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { resourceQuotas } from "../../support/kinds.ts";
import { kstatusOf } from "../../support/kstatus.ts";

const flat = (text: string): string => text.replace(/\s+/g, " ");

test.for([
  { what: "pods beyond the minimum", hard: { pods: "2" }, says: "a still lacks 2 pods" },
  { what: "a Service", hard: { services: "0" }, says: "could not create Service w-0" },
])(
  "a quota that refuses $what is told, and is no success",
  async ({ hard, says }, { cluster, ns }) => {
    const coppice = cliIn(cluster, ns);
    await limitTo(ns, hard);
    await ns.apply(setOf("w", { cliques: [clique("a", 4, { minAvailable: 1 })] }));
    await ns.ready("w");
    await ns.eventually(async () => {
      const text = flat((await coppice("status")).stdout);
      for (const part of ["w Ready, incomplete", says, "exceeded quota"])
        expect(text).toContain(part);
    });
    const timedOut = await coppice("rollout", "status", "w", "--timeout=1s");
    expect(timedOut).toMatchObject({ code: 1, stdout: expect.stringContaining("exceeded quota") });
    expect(timedOut.stdout).toContain(says);

    const waited = coppice("rollout", "status", "w");
    await ns.delete(resourceQuotas, "small");
    expect((await waited).code).toBe(0);
    await ns.readyPods(4);
    expect((await coppice.json("status", "w")).undone).toEqual([]);
  },
);

test("a partition is a success only if it lets a replica update", async ({ cluster, ns }) => {
  const coppice = cliIn(cluster, ns);
  async function rollOut(version: string, partition: number) {
    const set: PodCliqueSet = setOf("w", { cliques: [clique("a", 1, { labels: { version } })] }, 2);
    await ns.apply({ ...set, spec: { ...set.spec, updateStrategy: { partition } } });
    const { code, stdout } = await coppice("rollout", "status", "w");
    const { undone } = await coppice.json("status", "w");
    return { code, said: stdout.trimEnd().split("\n").at(-1), undone };
  }
  const whole = { code: 0, said: "✓ w is rolled out", undone: [] };

  expect(await rollOut("1", 5)).toEqual(whole);
  for (const partition of [5, 2]) {
    const none = `no replica is updated: updateStrategy.partition (${partition}) holds back every one, as the set has 2 replicas`;
    expect(await rollOut("2", partition)).toEqual({ code: 1, said: `✗ ${none}`, undone: [none] });
  }
  const some = "replicas below updateStrategy.partition (1) keep the old template: 1 of 2 updated";
  expect(await rollOut("2", 1)).toEqual({
    code: 0,
    said: `✓ w is rolled out, but ${some}`,
    undone: [some],
  });
  expect(await rollOut("2", 0)).toEqual(whole);
  expect(await rollOut("2", 5)).toEqual(whole);
});

test.for([
  { what: "a pod", pods: 3, replicas: 1 },
  { what: "a set replica", pods: 1, replicas: 3 },
])(
  "an update that ends without $what that never had room is a success, and says so",
  async ({ pods, replicas }, { cluster, ns }) => {
    const at = (version: string) =>
      setOf(
        "w",
        { cliques: [clique("a", pods, { minAvailable: 1, labels: { version } })] },
        replicas,
      );
    await ns.privateNodes(2);
    await ns.apply(at("1"));
    await ns.readyPods(2, 3);
    await ns.apply(at("2"));
    expect(await cliIn(cluster, ns)("rollout", "status", "w", "--timeout=90s")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("rolled out, but 1 pod is still Pending, without a node"),
    });
    expect(await ns.pods("version=2")).toHaveLength(3);
  },
);

test("a missed deadline stalls the set until it is mended", async ({ cluster, ns }) => {
  const version = (progressDeadline: string, annotations?: StringMap) =>
    setOf("w", { cliques: [clique("a", 1, { rollingUpdate: { progressDeadline }, annotations })] });
  const becomes = (wanted: string) =>
    ns.eventually(async () => kstatusOf(await ns.get(podCliqueSets, "w")) === wanted);
  await ns.apply(version("1h"));
  await ns.ready("w");
  await ns.apply(version("1s", { [SandboxAnnotation.fail]: "image-pull" }));
  await becomes("Failed");
  expect((await cliIn(cluster, ns)("status")).stdout).toContain(
    "Not done: w-0-a is past its progressDeadline",
  );

  const recording = await ns.record(podCliqueSets);
  const { metadata } = await ns.apply(version("1h"));
  await becomes("Current");
  const since = (await recording.caughtUp()).filter(
    (it) => it.object.metadata.generation === metadata.generation,
  );
  expect(since.map(({ object }) => kstatusOf(object))).not.toContain("Failed");
});
