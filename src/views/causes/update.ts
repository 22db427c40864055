import { counted } from "../../cli/terminal.ts";
import { figure } from "../../cli/text.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { budgetLeftIn, type Component } from "../../plan/rollout/component.ts";
import { summariseSet } from "../../plan/set/plan.ts";
import { lastRecord } from "../../plan/snapshot/review.ts";
import type { Snapshot } from "../../plan/snapshot/snapshot.ts";
import { resolveSpec } from "../../plan/spec/resolve.ts";
import { isLive, podsOf } from "../status/walk.ts";
import type { Cause, Inquiry } from "./cause.ts";

/** What holds an update back. */
export function updateCauses(inquiry: Inquiry): Cause[] {
  const { loaded, report, flags } = inquiry;
  const { set, review } = loaded.snapshot;
  const strategy = review.set.spec.updateStrategy;
  const update = conditionOf(set.status, "UpdateInProgress");
  const outdated = podsOf(report).filter((pod) => isLive(pod) && pod.outdated);
  const evidence = `${counted(outdated.length, "pod")} still ${outdated.length === 1 ? "has" : "have"} an older template`;

  if (strategy?.type === "OnDelete" && outdated[0]) {
    const advice = "Delete each pod when it suits you. Its replacement has the new template.";
    const summary = "The update strategy is OnDelete, so no pod is replaced for you";
    const command = `kubectl delete pod ${outdated[0].name}${flags}`;
    return [{ code: "OnDelete", summary, evidence, advice, command }];
  }
  if (update?.reason === "Paused") {
    const command = `coppice rollout resume ${set.name}${flags}`;
    return [
      { code: "Paused", summary: "The update is paused", evidence, advice: "Resume it.", command },
    ];
  }
  if (update?.reason === "Partitioned") {
    return [
      {
        code: "Partitioned",
        summary: `The update stops at its partition: replicas below ${strategy?.partition} stay as they are`,
        evidence,
        advice: "Lower the partition to go on.",
        command: `kubectl patch pcs ${set.name} --type merge -p '{"spec":{"updateStrategy":{"partition":0}}}'${flags}`,
      },
    ];
  }
  if (!update || update.status === "False") return [];

  const moving: Cause = {
    code: "Updating",
    summary: `An update is under way: ${figure(report.updatedPods)} of ${counted(report.desiredPods, "pod")} updated`,
    evidence: update.message || undefined,
    advice: "Follow it.",
    command: `coppice rollout status ${set.name}${flags}`,
  };
  const late: Cause = {
    code: "DeadlineExceeded",
    summary: "The update has missed its progressDeadline",
    evidence: update.message,
    advice: "It goes on by itself once its new pods are ready. To go back instead:",
    command: `coppice rollout undo ${set.name}${flags}`,
  };
  const budget = budgetCause(inquiry, update.message);
  if (update.status === "Unknown") return budget ? [late, budget] : [late];
  return [budget ?? moving];
}

function budgetCause({ loaded: { snapshot }, now }: Inquiry, message: string): Cause | undefined {
  const advice =
    "It goes on as they turn ready. A higher maxUnavailable lets more be down at once.";
  if (message.includes("updateStrategy.maxUnavailable")) {
    const summary = "The update waits, as unavailable replicas have spent the set's budget";
    return { code: "BudgetSpent", summary, evidence: message, advice };
  }
  const spent = updatingComponents(snapshot, now).find(
    (it) => it.outdated && budgetLeftIn(it) <= 0,
  );
  if (!spent) return undefined;
  const { name, available, desired, grouped, budget } = spent;
  return {
    code: "BudgetSpent",
    summary: `The update waits, as ${name} has spent its budget`,
    evidence: `${figure(available)} of its ${counted(desired, grouped ? "replica" : "pod")} available, and maxUnavailable is ${budget.maxUnavailable}${spent.waitingFor ? `: ${spent.waitingFor}` : ""}`,
    advice,
  };
}

/** The cliques and groups whose turn it is, as the planner counts them. */
function updatingComponents(snapshot: Snapshot, now: number): Component[] {
  const record = lastRecord(snapshot.set, snapshot.revisions);
  if (!record || snapshot.review.faults.length > 0) return [];
  const { turns } = summariseSet(
    snapshot,
    resolveSpec(snapshot, snapshot.review.set, record, false),
    now,
  );
  return turns.turns.flatMap(({ components }) => components.filter((it) => it.updating));
}
