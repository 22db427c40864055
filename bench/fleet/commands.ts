/** The commands that read a whole fleet, each against `kubectl get pods -o json` on the same cluster. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { PodCliqueSet } from "../../src/api/index.ts";
import { pods } from "../../src/api/kubernetes/index.ts";
import { figure } from "../../src/views/words.ts";
import { kubectlSeconds } from "../rig/kubectl.ts";
import { cliqueOf, gpuPodSpec, setOf } from "../shapes.ts";
import { type FilledCluster, namespace, runningStatus, withFilledCluster } from "../ui/cluster.ts";
import { podsPerReplica, shapes } from "../ui/shapes.ts";
import type { CommandFigures, PlanFigures } from "./results.ts";
import { type Row, ratio } from "./rows.ts";

const program = fileURLToPath(new URL("../../bin/coppice.js", import.meta.url));

/** No controller runs, so the clusters fill in a minute or so, and are idle while they are read. */
export async function measureCommands(count: number): Promise<CommandFigures> {
  const plans = [await measurePlan(Math.round(count * 0.3)), await measurePlan(count)];
  return withFilledCluster(shapes.wide(count), count / podsPerReplica, async (cluster) => {
    const healthy = {
      kubectl: await kubectlOn(cluster),
      status: await secondsOf(cluster, ["status"], `${figure(count)}/${figure(count)} pods`),
      why: await secondsOf(cluster, ["why", "wide"], "Nothing is in its way"),
      topology: await secondsOf(cluster, ["topology"], "GPUs free"),
    };
    // At its slowest, `why` waits for an operator, reads the set again, and then lists events.
    const [pod] = (await cluster.api.page(pods, { namespace, limit: 1 })).items;
    const unready = { status: runningStatus(0, false) };
    if (pod) await cluster.api.patch(pods, pod.metadata, unready, { subresource: "status" });
    const whyWithoutOperator = await secondsOf(cluster, ["why", "wide"], "No operator");
    return { pods: count, plans, ...healthy, whyWithoutOperator };
  });
}

/** With the default budget, a new image takes a step for each pod. */
function measurePlan(count: number): Promise<PlanFigures> {
  const withImage = (image: string): PodCliqueSet => {
    const containers = gpuPodSpec.containers.map((it) => ({ ...it, image }));
    return setOf("fat", 1, { cliques: [cliqueOf("worker", count, { ...gpuPodSpec, containers })] });
  };
  return withFilledCluster([withImage("engine:1")], 1, async (cluster) => {
    const edit = JSON.stringify(withImage("engine:2"));
    const kubectl = await kubectlOn(cluster);
    const headline = `would restart ${figure(count)} pods`;
    const plan = await secondsOf(cluster, ["plan", "-f", "-"], headline, edit);
    return { pods: count, kubectl, plan };
  });
}

function kubectlOn({ kubectl, kubeconfig }: FilledCluster): Promise<number> {
  return kubectlSeconds(kubectl, kubeconfig);
}

/** Fails unless the command prints `expected`, so that an early error can't pass for speed. */
async function secondsOf(
  { kubeconfig }: FilledCluster,
  command: readonly string[],
  expected: string,
  input = "",
): Promise<number> {
  const args = [program, ...command, "-n", namespace, "--kubeconfig", kubeconfig];
  const startedAt = performance.now();
  const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
  child.stdin.end(input);
  const [printed] = await Promise.all([text(child.stdout), once(child, "exit")]);
  if (printed.includes(expected)) return (performance.now() - startedAt) / 1000;
  throw new Error(`coppice ${command.join(" ")} did not print "${expected}":\n${printed}`);
}

export function commandRows(figures: CommandFigures | undefined): Row[] {
  if (!figures) return [];
  const { plans, kubectl } = figures;
  const [small = Number.NaN, large = Number.NaN] = plans.map((it) => (it.plan * 1000) / it.pods);
  const row = (command: string, seconds: number): Row =>
    ratio(`${command} at ${figures.pods} pods, over kubectl get pods`, seconds, kubectl, "s", 1);
  return [
    ...plans.map((it) =>
      ratio(`plan of a clique of ${it.pods}, over kubectl get pods`, it.plan, it.kubectl, "s", 2),
    ),
    ratio("plan's time a pod, the larger over the smaller", large, small, "ms", 1.2),
    row("status", figures.status),
    row("why", figures.why),
    row("why, with no operator to answer,", figures.whyWithoutOperator),
    row("topology", figures.topology),
  ];
}
