/** Whom the operator may preempt, and what must come of it. */
import { podCliques } from "../../../src/api/index.ts";
import { nodes, type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import type { Stored } from "../model/kinds.ts";
import { hasRoom } from "../model/node-fit.ts";
import { priorityOf } from "../model/priority.ts";
import type { Step } from "../scenario/scenario.ts";
import type { ClusterView } from "../world/knowledge.ts";
import { isOrdinary } from "../world/ordinary-pods.ts";
import { controllerUid, type World } from "../world/world.ts";
import { type Check, type Violation, violated, type Write } from "./check.ts";
import type { History } from "./history.ts";
import { isLive, setNameOf } from "./set-tree.ts";
import { gangOf, indexOf, isGated, isUnschedulable, isVictim } from "./unit-state.ts";

/** The pod that this write marks as a victim, or deletes as one. */
export function victimOf({ before, after }: Write): Stored<Pod> | undefined {
  if (before?.kind !== pods.kind) return undefined;
  const pod = before as Stored<Pod>;
  return (after ? isVictim(after as Pod) && !isVictim(pod) : isVictim(pod)) ? pod : undefined;
}

function nominatedBeside({ spec }: Stored<Pod>, view: ClusterView): Stored<Pod>[] {
  return view
    .all(pods)
    .filter((it) => !it.spec.nodeName && it.status?.nominatedNodeName === spec.nodeName);
}

/** The pods that may take this one's room. */
export function preemptorsOf(victim: Stored<Pod>, view: ClusterView): Stored<Pod>[] {
  return nominatedBeside(victim, view).filter(
    (it) =>
      isGated(it) && priorityOf(it) > priorityOf(victim) && it.spec.preemptionPolicy !== "Never",
  );
}

/** It is gone, its clique is short of it, and nothing has been decided about its successor. */
function awaitsSuccessor(pod: Stored<Pod>, view: ClusterView): boolean {
  const clique = view.all(podCliques).find((it) => it.metadata.uid === controllerUid(pod));
  const decided = view
    .all(pods)
    .filter((it) => controllerUid(it) === controllerUid(pod))
    .filter((it) => it.spec.nodeName || it.status?.nominatedNodeName || isUnschedulable(it));
  const isShort = decided.length < (clique?.spec.replicas ?? 0);
  return isShort && !isVictim(pod) && !decided.some((it) => indexOf(it) === indexOf(pod));
}

export const rightfulVictim: Check = (write, { view, now, history }) => {
  const victim = victimOf(write);
  // A marked pod of ours may go for other reasons, which invariant 5 judges.
  if (!victim || !isLive(victim) || (!write.after && !isOrdinary(victim))) return undefined;
  if (preemptorsOf(victim, view).length === 0)
    return violated("11 (wrong victim)", "no pod that may preempt it is nominated for its node");
  const { nodeName } = victim.spec;
  const node = view.all(nodes).find(({ metadata }) => metadata.name === nodeName);
  // Nobody need wait for a pod that has outlasted its grace period.
  const isOverdue = ({ metadata }: Stored) => Date.parse(metadata.deletionTimestamp ?? "") <= now;
  // The room of a clique's pod is kept for its successor.
  const isReplaced = (pod: Stored<Pod>) =>
    !isVictim(pod) && view.all(podCliques).some((it) => it.metadata.uid === controllerUid(pod));
  const others = view
    .all(pods)
    .filter(
      (it) => it.spec.nodeName === nodeName && (isLive(it) || isOverdue(it) || isReplaced(it)),
    )
    .filter((it) => it.metadata.uid !== victim.metadata.uid);
  const lost = history
    .lastBoundTo(nodeName)
    .filter((it) => it.metadata.uid !== victim.metadata.uid && awaitsSuccessor(it, view));
  return node && hasRoom(node, victim, [...others, ...lost, ...nominatedBeside(victim, view)])
    ? violated("11 (needless victim)", `${nodeName} has room for it and for all who are nominated`)
    : undefined;
};

/** The longest that the operator's view can lag. */
const lag = 60_000;
/** Time for victims to stop, and for the operator to get over any one fault. */
const patience = 240_000;
const operatorFaults: readonly Step["do"][] = ["crash", "delay-watch", "break-watch", "storm"];

/** No victim dies for a gang that then does not run, unless something else changed. */
export class FruitfulPreemptionCheck {
  readonly #world: World;
  readonly #history: History;
  readonly #report: (violation: Violation) => void;
  readonly #changes: { readonly step: Step; readonly until: number }[] = [];

  constructor(world: World, history: History, report: (violation: Violation) => void) {
    this.#world = world;
    this.#history = history;
    this.#report = report;
  }

  stepped(step: Step): void {
    const at = this.#world.clock.now();
    const until = at + lag + (step.do === "webhook" || step.do === "pod" ? (step.for ?? 0) : 0);
    if (!operatorFaults.includes(step.do)) this.#changes.push({ step, until });
  }

  died(victim: Stored<Pod>, preemptors: readonly Stored<Pod>[]): void {
    const { clock, storage } = this.#world;
    const diedAt = clock.now();
    const isTheCause = (step: Step) =>
      step.do === "create" && preemptors.every((it) => setNameOf(it) === step.set);
    clock.after(patience, () => {
      const ran = preemptors.some((it) => this.#history.lastWholeAt(gangOf(it)) >= diedAt - lag);
      const changed = this.#changes.some(({ step, until }) => until > diedAt && !isTheCause(step));
      const stuck = storage.all(pods).some(({ metadata }) => metadata.deletionTimestamp);
      if (ran || changed || stuck) return;
      const message = `${victim.metadata.name} died for ${gangOf(preemptors[0])}, which does not run`;
      this.#report(violated("11 (fruitless preemption)", message));
    });
  }
}
