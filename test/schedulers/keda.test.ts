import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { podCliqueScalingGroups } from "../../src/api/index.ts";
import type { TestNamespace } from "../support/cluster.ts";
import { expectReplicas, expectServedBy, setLoad } from "../support/examples.ts";
import { kedaTest as test } from "./keda.ts";
import { prometheusUrl } from "./prometheus.ts";

const model = "qwen-0-model";

const requests = (running: number, waiting: number): string =>
  `vllm:num_requests_running=${running},vllm:num_requests_waiting=${waiting}`;

/** With the two edits that the example asks for. */
async function applyExample(ns: TestNamespace): Promise<void> {
  await ns.kubectl(["apply", "-f", "examples/vllm.yaml"]);
  await expectReplicas(ns, model, 1);
  const scaledObject = readFileSync("examples/autoscaling/keda.yaml", "utf8")
    .replace(/(?<=serverAddress: ).*/, prometheusUrl)
    .replaceAll('namespace="default"', `namespace="${ns.name}"`);
  await ns.kubectl(["apply", "-f", "-"], scaledObject);
}

test("the KEDA example gives vLLM one replica for every 64 requests", async ({ ns }) => {
  await applyExample(ns);
  const recording = await ns.record(podCliqueScalingGroups);
  await setLoad(ns, "qwen", requests(100, 80));
  await expectReplicas(ns, model, 3);
  const leaders = [0, 1, 2].map((index) => `${model}-${index}-leader-0`);
  await expectServedBy(ns, "qwen", leaders);

  await setLoad(ns, "qwen", requests(10, 0));
  await expectReplicas(ns, model, 1);
  const asked = (await recording.caughtUp()).map(({ object }) => object.spec.replicas);
  expect(Math.max(...asked)).toBe(3);
});

test("the group keeps its replicas while Prometheus has no metrics of it", async ({ ns }) => {
  await applyExample(ns);
  await setLoad(ns, "qwen", requests(120, 0));
  await expectReplicas(ns, model, 2);

  await setLoad(ns, "qwen", "");
  await ns.kubectl(["wait", "scaledobject/qwen", "--for=condition=Fallback", "--timeout=90s"]);
  await ns.stays(async () => {
    expect((await ns.get(podCliqueScalingGroups, model)).spec.replicas).toBe(2);
  });
});

test("KEDA takes the group to 0 and back, on a metric from outside the engine", async ({ ns }) => {
  await applyExample(ns);
  for (const [queued, replicas] of [
    [0, 0],
    [120, 2],
  ]) {
    const metadata = { serverAddress: prometheusUrl, query: `vector(${queued})`, threshold: "64" };
    const timing = { cooldownPeriod: 0, pollingInterval: 1 };
    const spec = { minReplicaCount: 0, ...timing, triggers: [{ type: "prometheus", metadata }] };
    await ns.kubectl([
      "patch",
      "scaledobject/qwen",
      "--type=merge",
      "-p",
      JSON.stringify({ spec }),
    ]);
    await expectReplicas(ns, model, replicas);
  }
});

test("a group that was paused at 0 comes back, though no engine reports", async ({ ns }) => {
  await applyExample(ns);
  const paused = "autoscaling.keda.sh/paused-replicas";
  await ns.kubectl(["annotate", "scaledobject/qwen", `${paused}=0`]);
  await expectReplicas(ns, model, 0);
  await ns.kubectl(["annotate", "scaledobject/qwen", `${paused}-`]);
  await expectReplicas(ns, model, 1);
});
