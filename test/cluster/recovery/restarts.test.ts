import { expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { events, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { conditionOf, isReady, clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { coppice } from "../../support/cluster-commands.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { GpuPool, slowToStop, wholeNode } from "../../support/gpu-pool.ts";
import { onPodRestart } from "../../support/restarts.ts";

const placesOf = (all: readonly Pod[]) =>
  all.map(({ spec }) => `${spec?.hostname} on ${spec?.nodeName}`).sort();

test("a crash restarts a group replica on its nodes, until its budget is spent and it is resumed", async ({
  cluster,
  ns,
}) => {
  const pool = await GpuPool.open(cluster, ns, 2);
  const group = { name: "x", cliqueNames: ["a"], ...onPodRestart, maxGroupRestarts: 1 };
  const member = clique("a", 2, { podSpec: wholeNode, annotations: slowToStop });
  await ns.apply(setOf("w", { cliques: [member], podCliqueScalingGroups: [group] }));
  const first = await pool.runs("w", 2);
  await ns.ready("w");
  await pool.queue(1);
  const run = (...args: string[]) =>
    coppice([...args, "-n", ns.name, "--kubeconfig", cluster.kubeconfig]).done;
  const replaced = async (old: readonly Pod[]) => {
    await pool.waits("w-0", "WaitingForOldPods");
    await pool.end(old);
    const next = await pool.runs("w", 2);
    expect(placesOf(next)).toEqual(placesOf(first));
    return next;
  };

  const annotations = { [SandboxAnnotation.fail]: "crash" };
  const { name } = first[0].metadata;
  await ns.patch(pods, name, { metadata: { annotations } });
  const second = await replaced(first);
  await ns.eventually(async () => {
    const told = (await ns.list(events)).filter(({ reason }) => reason === "ReplicaRestarted");
    expect(told).toMatchObject([
      {
        message: expect.stringContaining(
          `pod ${name} restarted: container main exited with code 1`,
        ),
      },
    ]);
  });

  await ns.patch(pods, second[0].metadata.name, { metadata: { annotations } });
  const degraded = async () => conditionOf(await ns.get(podCliqueSets, "w"), "Degraded");
  await ns.eventually(async () => expect(await degraded()).toMatchObject({ status: "True" }));
  expect(uidsOf((await pool.pods("w")).filter(isReady))).toEqual(uidsOf(second.slice(1)));

  expect(await run("restart", "w", "x/0")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("replica 0/x/0 of w restarts: 2 pods"),
  });
  await replaced(second);
  await ns.eventually(async () => expect(await degraded()).toBeUndefined());
  expect(await pool.everBound("batch")).toBe(false);
});
