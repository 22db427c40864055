/** A set's status tree, summed up by role, with what only the sandbox knows of its pods. */
import { podCliques, podGangs } from "../../api/index.ts";
import { type Pod, pods } from "../../api/kubernetes/index.ts";
import { sumOf } from "../../plan/data/collections.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { SandboxAnnotation } from "../../sandbox/nodes/annotations.ts";
import { type LoadedSet, objectsOf } from "../../views/loaded-set.ts";
import { isFault, type PodState, type PodSummary } from "../../views/status/pod-state.ts";
import { reportOn } from "../../views/status/report.ts";
import { type CliqueReport, cliquesOf, type PodReport } from "../../views/status/tree.ts";

export interface Counts {
  readonly wanted: number;
  readonly states: readonly PodState[];
  /** Stopped, and since replaced. */
  readonly failedEarlier: number;
}

export interface SetSummary {
  /** With its namespace, unless that is `default`. */
  readonly name: string;
  readonly ready: boolean;
  /** Of its `Ready` condition. */
  readonly message?: string;
  /** The first thing found that will not mend by itself. */
  readonly problem?: string;
  /** What became of a pod that failed, and has been replaced. */
  readonly earlierFailure?: string;
  readonly all: Counts;
  readonly roles: ReadonlyMap<string, Counts>;
}

export function summarize(loaded: LoadedSet): SetSummary {
  const { namespace, name, status, intent } = loaded.snapshot.set;
  const report = reportOn(loaded);
  const cliques = cliquesOf(report).filter((clique) => clique.exists);
  const objects = new Map(objectsOf(loaded, pods).map((pod) => [pod.metadata.name, pod]));
  const check = (pod: PodReport): PodCheck => checkPod(pod, objects.get(pod.name));
  const problemIn = (some: readonly PodReport[]): string | undefined =>
    some.map(check).find((it) => it.problem)?.problem;
  const countsOf = (some: readonly CliqueReport[]): Counts => ({
    wanted: sumOf(some, (it) => it.desiredPods),
    states: some.flatMap((it) => it.pods).map((pod) => check(pod).state),
    failedEarlier: sumOf(some, (it) => it.failedPods.length),
  });
  const ready = conditionOf(status, "Ready");
  const roles = intent.spec.template.cliques.map((clique) => clique.name);
  return {
    name: namespace === "default" ? name : `${namespace}/${name}`,
    ready: ready?.status === "True" && report.observed,
    message: ready?.message,
    problem: reportedProblem(loaded) ?? problemIn(cliques.flatMap((it) => it.pods)),
    earlierFailure: problemIn(cliques.flatMap((it) => it.failedPods)),
    all: countsOf(cliques),
    roles: new Map(
      roles.map((role) => [role, countsOf(cliques.filter((it) => it.template === role))]),
    ),
  };
}

/** A set's or a gang's other reasons to wait pass by themselves. */
const lastingReasons = new Set([
  "Invalid",
  "Blocked",
  "Unschedulable",
  "TopologyLevelUnavailable",
  "WaitingForVolume",
]);

function reportedProblem(loaded: LoadedSet): string | undefined {
  const { status } = loaded.snapshot.set;
  const ready = conditionOf(status, "Ready");
  return [
    status?.lastErrors?.[0]?.description,
    ready && lastingReasons.has(ready.reason) ? ready.message : undefined,
    ...objectsOf(loaded, podCliques).map((it) => it.status?.lastErrors?.[0]?.description),
    ...objectsOf(loaded, podGangs).map((gang) => {
      const { reason = "", message } = conditionOf(gang.status, "Scheduled") ?? {};
      return lastingReasons.has(reason) && `gang ${gang.metadata.name} is not placed: ${message}`;
    }),
  ].find((it) => typeof it === "string");
}

interface PodCheck {
  readonly state: PodState;
  /** Why it will not turn Ready by itself. */
  readonly problem?: string;
}

const endlessFaults: readonly string[] = ["unready", "sidecar-unready", "init-retry"];

export function checkPod({ state, detail }: PodSummary, pod: Pod | undefined): PodCheck {
  const { metadata, spec, status } = pod ?? {};
  const problem = (why: string): string => `pod ${metadata?.name}: ${why}`;
  if (state === "Pending" && spec?.schedulerName !== "default-scheduler") {
    return {
      state,
      problem: problem(`it needs ${spec?.schedulerName}, which the sandbox does not run`),
    };
  }
  // A real pod that has never been Ready may be loading. This one has been told never to finish.
  const fault = metadata?.annotations?.[SandboxAnnotation.fail] ?? "";
  if (state === "Starting" && endlessFaults.includes(fault)) {
    const why = `not ready: it has the annotation ${SandboxAnnotation.fail}=${fault}`;
    return { state: "Not ready", problem: problem(why) };
  }
  // Only a container that loads is worth waiting for without end; a node that never answers is not.
  if (state === "Starting" && !status?.containerStatuses) return { state: "Pending" };
  if (!isFault(state)) return { state };
  const waiting = status?.containerStatuses?.find((it) => it.state?.waiting)?.state?.waiting;
  const why = [waiting?.reason ?? state.toLowerCase(), detail].filter(Boolean).join(": ");
  return { state, problem: problem(why) };
}

export function countOf({ states }: Counts, state: PodState): number {
  return states.filter((it) => it === state).length;
}
