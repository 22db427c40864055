/** What a rehearsal did to a set, in plain data: what `plan -o json` prints. */
import { type DefaultedSet, withDefaults } from "../../api/defaults.ts";
import type { PodCliqueSet } from "../../api/index.ts";
import { componentName, groupReplicaName } from "../../api/names.ts";
import { fileSets, type Listed, setKind } from "../../cli/cluster/load.ts";
import { Gauge, type Gauged } from "../../cli/plan/gauge.ts";
import { heldBack } from "../../cli/plan/held-back.ts";
import { otherChanges } from "../../cli/plan/other-changes.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { sameJson } from "../../plan/data/json.ts";
import { locate, type SetShape, shapeOf } from "../../plan/snapshot/address.ts";
import type { Environment } from "../../plan/snapshot/snapshot.ts";
import { isStopped } from "../../plan/snapshot/views.ts";
import { type Change, type CliqueChange, podChanges } from "../changes.ts";
import {
  gpusOfPod,
  type ObjectChange,
  objectChanges,
  type PodMoves,
  podMoves,
} from "./difference.ts";
import { Stage, type Staged } from "./memory-cluster.ts";
import { rehearse } from "./simulate.ts";

export interface Takedown {
  readonly pod: string;
  /** Its group, or else its clique, as the template names it. */
  readonly role: string;
  /** What goes as one: its group replica, or else the pod alone. */
  readonly unit: string;
  readonly gpus: number;
  /** The planner's own. */
  readonly reason: string;
}

export interface Forecast extends PodMoves {
  readonly namespace: string;
  readonly name: string;
  readonly isNew: boolean;
  /** Pods that keep an old template or size, for a pause, a partition or OnDelete. */
  readonly heldBack: number;
  /** Pods that are not Ready now, and are taken to turn so. */
  readonly unready: number;
  readonly changes: readonly CliqueChange[];
  readonly otherChanges: readonly Change[];
  /** The running pods that go. Each step waits for the replacements of the one before. */
  readonly steps: readonly (readonly Takedown[])[];
  /** What is ready, in all and for each clique of the template. */
  readonly capacity: {
    readonly replicas: Gauged;
    readonly pods: Gauged;
    readonly gpus: Gauged;
    readonly cliques: Readonly<Record<string, Gauged>>;
  };
  /** Besides pods. */
  readonly objects: readonly ObjectChange[];
  /** Why the set would not end up Ready, even if all its pods did. */
  readonly obstacle: string | undefined;
  /** What could not be seen, and what was assumed of it. */
  readonly unseen: readonly string[];
}

export interface Proposal {
  /** As the API server would store it. */
  readonly set: PodCliqueSet;
  readonly live: PodCliqueSet | undefined;
  readonly children: readonly Listed[];
  readonly surroundings: Environment;
  readonly unseen?: ReadonlySet<string>;
}

export interface Foreseen {
  readonly forecast: Forecast;
  /** What the set would own in the end. Pods are as they would be created. */
  readonly objects: readonly Staged[];
  readonly newPods: readonly Staged[];
}

export function foresee(
  { set, live, children, surroundings, unseen }: Proposal,
  now: number,
  onStep?: (podsTakenDown: number) => void,
): Foreseen {
  // As the operator sees them: what a set omits may have its value from what runs.
  const inForce = (each: PodCliqueSet): DefaultedSet =>
    fileSets([each], children, surroundings)[0]?.snapshot.review.set ?? withDefaults(each);
  const [current, proposed] = [live && inForce(live), inForce(set)];
  const { template } = proposed.spec;
  const layout = shapeOf(set.metadata.name, template);
  const cliqueOf = ({ view }: Staged): string =>
    (view.type === "pod" && locate(layout, view)?.clique) || "";
  const [replicas, pods, gpus] = [new Gauge(), new Gauge(), new Gauge()];
  const cliques = new Map(template.cliques.map(({ name }) => [name, new Gauge()]));
  const original = new Map<string, Staged>();
  const born = new Map<string, Staged>();
  const reasons = new Map<string, string>();
  const steps: Takedown[][] = [];
  let step: Takedown[] = [];
  let takenDown = 0;
  let begun = false;

  const count = (staged: Staged | undefined, sign: number): void => {
    if (staged?.view.type !== "pod" || !staged.view.ready) return;
    pods.add(sign);
    gpus.add(sign * gpusOfPod(staged));
    cliques.get(cliqueOf(staged))?.add(sign);
  };
  const objects = [{ kind: setKind, object: set }, ...children];
  const stage = new Stage(objects, surroundings, now, (before, after, reason) => {
    if (!matters(before ?? after)) return;
    count(before, -1);
    count(after, 1);
    const uid = (before ?? after)?.view.uid ?? "";
    if (after && !before) (begun ? born : original).set(uid, after);
    if (begun && (!before || !after || isRewritten(before, after))) {
      if (!after || !reasons.has(uid)) reasons.set(uid, reason);
    }
    if (before?.view.type === "pod" && !after && original.has(uid)) {
      step.push(takedownOf(before, layout, reason));
    }
  });

  const readGauges = (): void => {
    replicas.set(stage.snapshot.set.status?.availableReplicas ?? 0);
    for (const gauge of [replicas, pods, gpus, ...cliques.values()]) gauge.read();
  };
  begun = true;
  readGauges();
  rehearse(stage, () => {
    readGauges();
    if (step.length === 0) return;
    steps.push(step);
    takenDown += step.length;
    onStep?.(takenDown);
    step = [];
  });

  const final = stage.objects.filter((it) => it.view.type !== "set" && matters(it));
  const initial = [...original.values()].filter(({ view }) => view.type !== "set");
  const last = stage.snapshot.set;
  const ready = conditionOf(last.status, "Ready");
  const forecast: Forecast = {
    namespace: last.namespace,
    name: last.name,
    isNew: !live,
    ...podMoves(initial, final),
    heldBack: heldBack(stage.snapshot, layout, final),
    unready: initial.filter(({ view }) => view.type === "pod" && !view.ready).length,
    changes: current ? podChanges(current.spec.template, template) : [],
    otherChanges: current ? otherChanges(current, proposed) : [],
    steps,
    capacity: {
      replicas: replicas.result,
      pods: pods.result,
      gpus: gpus.result,
      cliques: Object.fromEntries(Array.from(cliques, ([name, gauge]) => [name, gauge.result])),
    },
    objects: objectChanges(initial, final, reasons),
    obstacle: ready?.status === "True" ? undefined : ready?.message,
    unseen: [...(unseen ?? [])],
  };
  const asCreated = (it: Staged): Staged => (it.view.type === "pod" && born.get(it.view.uid)) || it;
  const newPods = [...born.values()].filter(({ view }) => view.type === "pod");
  return { forecast, objects: final.map(asCreated), newPods };
}

/** A stopped pod is only kept for its logs: it neither runs nor restarts. */
function matters(staged: Staged | undefined): boolean {
  return staged?.view.type !== "pod" || !isStopped(staged.view);
}

function takedownOf(staged: Staged, layout: SetShape, reason: string): Takedown {
  const { view } = staged;
  const address = view.type === "pod" ? locate(layout, view) : undefined;
  const { replica = 0, group, groupReplica = 0, clique = "" } = address ?? {};
  const unit = group && groupReplicaName(componentName(layout.set, replica, group), groupReplica);
  const gpus = gpusOfPod(staged);
  return { pod: view.name, role: group ?? clique, unit: unit ?? view.name, gpus, reason };
}

/** A status, and the list of a gang's pods, only follow what else happens. */
function isRewritten({ view: before }: Staged, { view: after }: Staged): boolean {
  if (before.type === "pod" || after.type === "pod") return false;
  if (before.type === "gang" && after.type === "gang") return !sameJson(before.spec, after.spec);
  return before.generation !== after.generation || !sameJson(before.labels, after.labels);
}
