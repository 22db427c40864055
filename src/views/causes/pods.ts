import { type Pod, pods } from "../../api/kubernetes/index.ts";
import { startupNames } from "../../api/names.ts";
import { objectsOf } from "../../cli/cluster/load.ts";
import { counted, shellWord } from "../../cli/terminal.ts";
import { lapse, listed } from "../../cli/text.ts";
import { parseNeeds } from "../../initc/flags.ts";
import { hasLostNode } from "../../plan/snapshot/pod-health.ts";
import { distinct, groupBy } from "../collections.ts";
import type { PodReport } from "../status/report.ts";
import { cliquesOf } from "../status/walk.ts";
import type { Cause, Inquiry } from "./cause.ts";
import { noRoom } from "./gangs.ts";

type Patient = PodReport & { readonly role: string; readonly object: Pod };
type Ward = readonly [Patient, ...Patient[]];

/** Past its grace period by this much, a pod is no longer stopping in the ordinary way. */
const overdueAfter = 30_000;

/** One cause for each state that pods are in. */
export function podCauses(inquiry: Inquiry): Cause[] {
  const objects = new Map(objectsOf(inquiry.loaded, pods).map((pod) => [pod.metadata.name, pod]));
  const patients = cliquesOf(inquiry.report).flatMap(({ template: role, pods: reports }) =>
    reports.flatMap((report): Patient[] => {
      const object = objects.get(report.name);
      if (!object) return [];
      // A deletion timestamp is the end of the grace period.
      const leaving =
        Date.parse(object.metadata.deletionTimestamp ?? "") + overdueAfter > inquiry.now;
      if (leaving) return [];
      // An evicted pod stays terminating for as long as its node is lost.
      const stranded = report.state === "Terminating" && hasLostNode(object);
      return [{ ...report, role, object, state: stranded ? "Node lost" : report.state }];
    }),
  );
  return [...groupBy(patients, (pod) => pod.state).values()].flatMap(
    (ward) => causeOf(ward, inquiry) ?? [],
  );
}

function causeOf(ward: Ward, inquiry: Inquiry): Cause | undefined {
  const { report, flags, now } = inquiry;
  const [first] = ward;
  const { name, detail, object } = first;
  const who = `${counted(ward.length, "pod")} of ${listed(distinct(ward.map((it) => it.role)))}`;
  const [is, s] = ward.length === 1 ? ["is", "s"] : ["are", ""];
  const evidence = detail && `${name}: ${detail}`;
  const describe = `kubectl describe pod ${name}${flags}`;
  const container = first.container ? ` -c ${shellWord(first.container)}` : "";
  const logs = `kubectl logs ${name}${container}`;
  const orUndo =
    ward.every((pod) => !pod.outdated) && report.phase === "Updating"
      ? ` To go back: coppice rollout undo ${report.name}${flags}`
      : "";
  const age = lapse(now - Date.parse(object.metadata.creationTimestamp ?? ""));

  // No default: a new state must fail to compile until it has a cause.
  switch (first.state) {
    case "Ready":
    case "Waiting for its gang":
      return undefined;
    case "Unschedulable":
      return { ...noRoom(who, report.name, flags), evidence };
    case "Image pull failing":
      return {
        code: "ImagePull",
        summary: `${who} cannot pull an image`,
        evidence,
        advice: `Check the image's name and tag, and the pod's imagePullSecrets.${orUndo}`,
        command: describe,
      };
    case "Crash loop":
      return {
        code: "CrashLoop",
        summary: `${who} ${is} in a crash loop`,
        evidence,
        advice: `${detail?.includes("OOMKilled") ? "Raise its memory limit." : "Read the log of its last run."}${orUndo}`,
        command: `${logs} --previous${flags}`,
      };
    case "Cannot start":
      return {
        code: "CannotStart",
        summary: `${who} cannot start a container`,
        evidence,
        advice: `Check the Secrets, ConfigMaps and command that it names.${orUndo}`,
        command: describe,
      };
    case "Not ready":
      return {
        code: "NotReady",
        summary: `${who} ${is} running but not ready`,
        evidence,
        advice: `Read its log, and check what its readiness depends on.${orUndo}`,
        command: `${logs}${flags}`,
      };
    case "Stopped":
      return {
        code: "PodStopped",
        summary: `${who} stopped`,
        evidence,
        advice: "The operator replaces stopped pods. If they stop again, see why.",
        command: describe,
      };
    case "Node lost":
      return {
        code: "NodeLost",
        summary: `${who} ${is} on a node that does not answer`,
        evidence: `Lost: ${listed(distinct(ward.map((pod) => pod.node)))}`,
        advice: "Bring the node back, or delete it so that its pods are replaced.",
        command: `kubectl describe node ${shellWord(first.node ?? "")}${flags}`,
      };
    case "Terminating":
      return {
        code: "StuckTerminating",
        summary: `${who} ${is} still terminating after the grace period`,
        evidence: `${name} is on ${first.node ?? "no node"}, with these finalizers: ${object.metadata.finalizers?.join(", ") || "none"}`,
        advice: "Until it goes, it holds its GPUs. Check its node and its finalizers.",
        command: describe,
      };
    case "Gated":
      return {
        code: "SchedulingGate",
        summary: `${who} wait${s} at the scheduling gate ${detail}`,
        advice: "That gate is not Coppice's. Check the controller that lifts it.",
      };
    case "Pending":
      return {
        code: "WaitingForScheduler",
        summary: `${who} wait${s} for the scheduler`,
        evidence: `${name} is ${age} old, and ${object.spec?.schedulerName} has said nothing of it`,
        advice: "If this lasts, check that the scheduler is running, and that its queue has room.",
        command: describe,
      };
    case "Starting":
      return {
        code: "Starting",
        summary: `${who} ${is} still starting`,
        evidence: `${name} is ${age} old`,
        advice: `Nothing has failed: pulling an image or loading a model takes time. Its ${first.container ? "log tells" : "events tell"} more.${orUndo}`,
        command: first.container ? `${logs}${flags}` : describe,
      };
    case "Waiting to start":
      return startupCause(first, `${who} wait${s}`, inquiry);
  }
}

function startupCause({ name, object }: Patient, waits: string, { report, flags }: Inquiry): Cause {
  const cliques = new Map(cliquesOf(report).map((clique) => [clique.name, clique]));
  const unmet = needsOf(object).flatMap(({ clique: awaited, count }) => {
    const clique = cliques.get(awaited);
    const needed = Math.min(count, clique?.desiredPods ?? 0);
    return clique && clique.readyPods < needed ? [{ clique, needed }] : [];
  });
  const [first] = unmet;
  if (!first) {
    return {
      code: "StartupDependency",
      summary: `${waits} in ${startupNames.container}, though the dependencies are ready`,
      advice: "If this lasts, it cannot reach the API server: read its log.",
      command: `kubectl logs ${name} -c ${startupNames.container}${flags}`,
    };
  }
  return {
    code: "StartupDependency",
    summary: `${waits} for ${listed(distinct(unmet.map(({ clique }) => clique.template)))} to be ready`,
    evidence: `${name} starts after ${first.clique.name}, which has ${first.clique.readyPods} of the ${first.needed} ready pods needed`,
    advice: "That is the set's startup order. Mend what it waits for.",
  };
}

function needsOf({ spec }: Pod): ReturnType<typeof parseNeeds> {
  const waiter = spec?.initContainers?.find(({ name }) => name === startupNames.container);
  try {
    return parseNeeds(waiter?.args ?? []);
  } catch {
    // Another release may have written flags that this one doesn't know.
    return [];
  }
}
