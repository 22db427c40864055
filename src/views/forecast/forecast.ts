/** What applying a set would do, found by simulation. `coppice plan -o json` prints it. */

import { type DefaultedSet, type DefaultedTemplate, withDefaults } from "../../api/defaults.ts";
import type { PodCliqueSet } from "../../api/index.ts";
import { componentName, groupReplicaName } from "../../api/names.ts";
import { conditionOf } from "../../plan/data/conditions.ts";
import { sameJson } from "../../plan/data/json.ts";
import { locate, type SetShape, shapeOf } from "../../plan/snapshot/shape.ts";
import { type Environment, SnapshotBuilder } from "../../plan/snapshot/snapshot.ts";
import { isStopped } from "../../plan/snapshot/views.ts";
import { type Change, type CliqueChange, otherChanges, podChanges } from "../changes.ts";
import { GpuCounter } from "../gpus.ts";
import { type Listed, setKind, withSnapshot } from "../loaded-set.ts";
import { reportOn } from "../status/report.ts";
import { outdatedPodsOf } from "../status/tree.ts";
import { type ObjectChange, objectChanges, type PodMoves, podMoves } from "./difference.ts";
import { MemoryCluster, type Stored } from "./memory-cluster.ts";
import { simulate } from "./simulate.ts";

export interface Capacity {
  readonly now: number;
  readonly lowest: number;
  readonly after: number;
}

export interface Takedown {
  readonly pod: string;
  /** Its group, or else its clique, as the template names it. */
  readonly role: string;
  /** What goes as one: its group replica, or else the pod alone. */
  readonly unit: string;
  /** Those of a shared claim count for the first of its pods to go. */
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
    readonly replicas: Capacity;
    readonly pods: Capacity;
    readonly gpus: Capacity;
    readonly cliques: Readonly<Record<string, Capacity>>;
  };
  /** Besides pods. */
  readonly objects: readonly ObjectChange[];
  /** Why the set would not end up Ready, even if all its pods did. */
  readonly obstacle: string | undefined;
  /** What could not be seen, and what was assumed of it, as the proposal says. */
  readonly unseen: readonly string[];
}

export interface Proposal {
  /** As the API server would store it. */
  readonly set: PodCliqueSet;
  readonly live: PodCliqueSet | undefined;
  readonly children: readonly Listed[];
  readonly environment: Environment;
  /** The caller's notes on what `environment` only assumes. */
  readonly unseen?: ReadonlySet<string>;
}

export interface Simulated {
  readonly forecast: Forecast;
  /** What the set would own in the end. Pods are as they would be created. */
  readonly objects: readonly Stored[];
  readonly newPods: readonly Stored[];
}

export function forecastApply(
  { set, live, children, environment, unseen = new Set() }: Proposal,
  now: number,
  onStep?: (podsTakenDown: number) => void,
): Simulated {
  // As the operator sees them: what a set omits may have its value from what runs.
  const running = new SnapshotBuilder();
  for (const { kind, object } of children) running.add(kind.project(object, undefined, now));
  const inForce = (each: PodCliqueSet): DefaultedSet => {
    running.add(setKind.project(each, undefined, now));
    return running.snapshot(environment)?.review.set ?? withDefaults(each);
  };
  const [current, proposed] = [live && inForce(live), inForce(set)];
  const cluster = new MemoryCluster(
    [{ kind: setKind, object: set }, ...children],
    environment,
    now,
  );
  const initial = cluster.objects.filter(isCounted);
  const { steps, capacity, created, reasons } = trace(cluster, proposed, onStep);
  const final = cluster.objects.filter(isCounted);
  const { snapshot } = cluster;
  const ready = conditionOf(snapshot.set.status, "Ready");
  const forecast: Forecast = {
    namespace: snapshot.set.namespace,
    name: snapshot.set.name,
    isNew: !live,
    ...podMoves(initial, final, (pod) => cluster.gpusOf(pod)),
    heldBack: live ? outdatedPodsOf(reportOn(withSnapshot(final, snapshot))).length : 0,
    unready: initial.filter(({ view }) => view.type === "pod" && !view.ready).length,
    changes: current ? podChanges(current.spec.template, proposed.spec.template) : [],
    otherChanges: current ? otherChanges(current, proposed) : [],
    steps,
    capacity,
    objects: objectChanges(initial, final, reasons),
    obstacle: ready?.status === "True" ? undefined : ready?.message,
    unseen: [...unseen],
  };
  const objects = final.map((it) => created.get(it.view.uid) ?? it);
  return { forecast, objects, newPods: [...created.values()] };
}

interface Trace extends Pick<Forecast, "steps" | "capacity"> {
  /** By UID: each new pod, as it was created. */
  readonly created: ReadonlyMap<string, Stored>;
  /** By UID: why an object was deleted, or else first written. */
  readonly reasons: ReadonlyMap<string, string>;
}

/** Runs the simulation, and notes what happens on the way. */
function trace(
  cluster: MemoryCluster,
  { metadata, spec: { template } }: DefaultedSet,
  onStep?: (podsTakenDown: number) => void,
): Trace {
  const shape = shapeOf(metadata.name, template);
  const created = new Map<string, Stored>();
  const reasons = new Map<string, string>();
  const steps: Takedown[][] = [];
  const step: Takedown[] = [];
  let takenDown = 0;
  const [readyGpus, takenGpus] = [new GpuCounter(), new GpuCounter()];

  const ready = { pods: 0, gpus: 0, cliques: new Map<string | undefined, number>() };
  const count = (stored: Stored | undefined, sign: 1 | -1): void => {
    if (stored?.view.type !== "pod" || !stored.view.ready) return;
    const clique = locate(shape, stored.view)?.clique;
    ready.pods += sign;
    ready.gpus += readyGpus.add(cluster.gpusOf(stored), sign);
    ready.cliques.set(clique, (ready.cliques.get(clique) ?? 0) + sign);
  };
  const sample = (): Sample => {
    const replicas = cluster.snapshot.set.status?.availableReplicas ?? 0;
    return { ...ready, replicas, cliques: new Map(ready.cliques) };
  };
  for (const stored of cluster.objects.filter(isCounted)) count(stored, 1);
  const samples = [sample()];

  cluster.onWrite = (before, after, reason) => {
    const stored = before ?? after;
    if (!stored || !isCounted(stored)) return;
    const { uid, type } = stored.view;
    count(before, -1);
    count(after, 1);
    if (!after || (!reasons.has(uid) && (!before || isRewritten(before, after)))) {
      reasons.set(uid, reason);
    }
    if (type !== "pod") return;
    if (!before) created.set(uid, stored);
    else if (!after && !created.has(uid)) {
      const gpus = takenGpus.add(cluster.gpusOf(stored));
      step.push({ ...placeOf(stored, shape), gpus, reason });
    }
  };
  simulate(cluster, () => {
    samples.push(sample());
    if (step.length === 0) return;
    takenDown += step.length;
    steps.push(step.splice(0));
    onStep?.(takenDown);
  });
  return { steps, capacity: capacityIn(samples, template), created, reasons };
}

/** What is ready at one moment. */
interface Sample {
  readonly replicas: number;
  readonly pods: number;
  readonly gpus: number;
  readonly cliques: ReadonlyMap<string | undefined, number>;
}

function capacityIn(
  samples: readonly Sample[],
  { cliques }: DefaultedTemplate,
): Forecast["capacity"] {
  const over = (countIn: (sample: Sample) => number): Capacity => {
    const counts = samples.map(countIn);
    const lowest = counts.reduce((a, b) => Math.min(a, b));
    return { now: counts[0] ?? 0, lowest, after: counts.at(-1) ?? 0 };
  };
  return {
    replicas: over((it) => it.replicas),
    pods: over((it) => it.pods),
    gpus: over((it) => it.gpus),
    cliques: Object.fromEntries(
      cliques.map(({ name }) => [name, over((it) => it.cliques.get(name) ?? 0)]),
    ),
  };
}

/** The set's children, but for stopped pods: those are kept for their logs, and never restart. */
function isCounted({ view }: Stored): boolean {
  return view.type === "pod" ? !isStopped(view) : view.type !== "set";
}

function placeOf({ view }: Stored, shape: SetShape): Pick<Takedown, "pod" | "role" | "unit"> {
  const address = view.type === "pod" ? locate(shape, view) : undefined;
  const { replica = 0, group, groupReplica = 0, clique = "" } = address ?? {};
  const unit = group && groupReplicaName(componentName(shape.set, replica, group), groupReplica);
  return { pod: view.name, role: group ?? clique, unit: unit ?? view.name };
}

/** A status, and the list of a gang's pods, only follow what else happens. */
function isRewritten({ view: before }: Stored, { view: after }: Stored): boolean {
  if (before.type === "pod" || after.type === "pod") return false;
  if (before.type === "gang" && after.type === "gang") return !sameJson(before.spec, after.spec);
  return before.generation !== after.generation || !sameJson(before.labels, after.labels);
}
