import { expect } from "vitest";
import { type PodSpec, pods } from "../../../src/api/kubernetes/index.ts";
import { type PodFault, SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { type TestNamespace, bareClusterTest as test } from "../../support/cluster.ts";
import {
  expectReading,
  type HealthCase,
  readingOf,
  readings,
} from "../../support/pod-health-cases.ts";

const main = { name: "main", image: "app" };
const withInit = { initContainers: [{ name: "init", image: "app" }] };
const withSidecar = { initContainers: [{ name: "side", image: "app", restartPolicy: "Always" }] };
const withProbe = { containers: [{ ...main, startupProbe: { exec: { command: ["true"] } } }] };

type Step = PodFault | "ready";

/** The pod is created with the first, and gets each next one as soon as its kubelet has reported. */
const histories: Record<Exclude<HealthCase, "a lost node">, [Step[], Partial<PodSpec>?]> = {
  "loading without a startup probe": [["unready"]],
  "unready after its startup probe": [["unready"], withProbe],
  "unready after serving": [["ready", "unready"]],
  "unready long after a crash": [["crash", "ready", "unready"]],
  "an unready sidecar": [["ready", "sidecar-unready"], withSidecar],
  "an init container's second try": [["init-retry"], withInit],
  "loading after an init container's retry": [["init-retry", "unready"], withInit],
  "an init container's crash loop": [["init-crash"], withInit],
  "a crash loop with exit 0": [["exit"]],
  "a crash loop after serving": [["ready", "crash"]],
};

async function live(ns: TestNamespace, steps: Step[], spec: Partial<PodSpec> = {}) {
  const annotated = (step: Step) => ({ [SandboxAnnotation.fail]: step === "ready" ? "" : step });
  const [first = "ready", ...rest] = steps;
  const reported = (before: unknown) =>
    ns.eventually(async () => {
      const pod = await ns.get(pods, "p");
      expect(pod.status?.containerStatuses).toBeDefined();
      expect(pod.status).not.toEqual(before);
      return pod;
    });
  const metadata = { name: "p", annotations: annotated(first) };
  await ns.create(pods, { metadata, spec: { containers: [main], ...spec } });
  let pod = await reported(undefined);
  for (const step of rest) {
    await ns.patch(pods, "p", { metadata: { annotations: annotated(step) } });
    pod = await reported(pod.status);
  }
  return pod;
}

test.for(Object.entries(histories))("%s", async ([name, [steps, spec]], { ns }) => {
  expectReading(await live(ns, steps, spec), name as HealthCase);
});

test("a lost node", async ({ ns }) => {
  const pool = await ns.privateNodes(1);
  await live(ns, ["ready"], pool.confine({ containers: [main] }));
  await pool.kill(pool.names[0] ?? "");
  await ns.eventually(async () => expectReading(await ns.get(pods, "p"), "a lost node"));
});

test("a pod that loads on a lost node has still never been Ready", async ({ ns }) => {
  const pool = await ns.privateNodes(1);
  await live(ns, ["unready"], pool.confine({ containers: [main] }));
  await pool.kill(pool.names[0] ?? "");
  const loading = readings["loading without a startup probe"];
  await ns.stays(async () => expect(readingOf(await ns.get(pods, "p"))).toEqual(loading), 1);
});

test("an evicted pod is Failed, and says why", async ({ ns }) => {
  const { status } = await live(ns, ["ready", "evicted"]);
  expect(status).toMatchObject({ phase: "Failed", reason: "Evicted" });
});
