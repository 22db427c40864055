import { setTimeout as sleep } from "node:timers/promises";
import { podCliques } from "../../api/index.ts";
import { pods } from "../../api/kubernetes/index.ts";
import type { KubeApi } from "../../kube/api.ts";
import { findLeader } from "../../operator/rival.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import type { Cause } from "../../views/causes/cause.ts";
import { reportOn, type SetReport } from "../../views/status/report.ts";
import { cliquesOf, missingPods } from "../../views/status/walk.ts";
import { type LoadedSet, objectsOf } from "../cluster/load.ts";
import { ifReadable } from "../cluster/rights.ts";
import { lapse } from "../text.ts";

/** A running operator answers within about a second, and a busy one within a few. */
const patience = 6000;
const pause = 1000;

export interface Vigil {
  /** The set as last read. */
  readonly loaded: LoadedSet;
  /** What was left undone all the while, by an operator that shows no other sign of life. */
  readonly neglect: string | undefined;
}

/**
 * An operator need not hold a Lease, and users need not see it. So where work is waiting, this
 * watches for a moment whether anybody does it.
 */
export async function awaitOperator(api: KubeApi, load: () => Promise<LoadedSet>): Promise<Vigil> {
  let loaded = await load();
  const [startedAt, untouched] = [Date.now(), writesIn(loaded)];
  for (;;) {
    const undone = undoneWork(loaded, reportOn(loaded));
    if (!undone || writesIn(loaded) !== untouched) return { loaded, neglect: undefined };
    if (Date.now() - startedAt >= patience) {
      const leader = await ifReadable(findLeader(api, Date.now()));
      return { loaded, neglect: leader ? undefined : undone };
    }
    await sleep(pause);
    loaded = await load();
  }
}

/** Changes with each write that an operator would make, and not with a kubelet's. */
function writesIn({ objects }: LoadedSet): string {
  return objects
    .map(({ kind, object: { metadata } }) =>
      kind.resource === pods ? metadata.uid : metadata.resourceVersion,
    )
    .join();
}

function undoneWork(loaded: LoadedSet, report: SetReport): string | undefined {
  const { status, generation } = loaded.snapshot.set;
  if (report.phase === "Deleting") return undefined;
  if (!status) return "The set has no status";
  const excused =
    status.lastErrors?.length ||
    conditionOf(status, "Blocked") ||
    /Blocked|Invalid/.test(conditionOf(status, "Ready")?.reason ?? "");
  if (excused) return undefined;
  if (!report.observed) {
    return `The set is at generation ${generation}, and its status at ${status.observedGeneration}`;
  }
  if (status.availableReplicas !== report.availableReplicas) {
    return `Its status counts ${status.availableReplicas} available replicas, but there are ${report.availableReplicas}`;
  }
  const stored = new Map(objectsOf(loaded, podCliques).map((it) => [it.metadata.name, it.status]));
  for (const clique of cliquesOf(report)) {
    if (missingPods(clique) > 0) return `PodClique ${clique.name} lacks pods`;
    const counted = stored.get(clique.name)?.readyReplicas ?? clique.readyPods;
    if (counted !== clique.readyPods) return `The status of PodClique ${clique.name} is stale`;
  }
  return undefined;
}

export function noOperator(neglect: string, flags: string): Cause {
  return {
    code: "NoOperator",
    summary: "No operator seems to be running",
    evidence: `${neglect}, and nothing was done about it in ${lapse(patience)}`,
    advice:
      "Running pods are safe meanwhile. Install or start the operator, or see why it is down.",
    command: `kubectl get deployments -A --field-selector metadata.name=grove-operator${flags}`,
  };
}
