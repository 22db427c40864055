import { type PodClique, podCliques } from "../../../src/api/index.ts";
import { type Pod, persistentVolumeClaims, pods } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { parseNeeds } from "../../../src/initc/flags.ts";
import type { Follow } from "../../../src/initc/follow.ts";
import { waitForCliques } from "../../../src/initc/wait.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import { isLive } from "../checks/set-tree.ts";
import type { Stored } from "../model/kinds.ts";
import { timestamp } from "../model/server.ts";
import { namespace } from "../scenario/manifest.ts";
import type { PodFault } from "../scenario/scenario.ts";
import { labelOf } from "./damaged-metadata.ts";
import { chosen, controllerUid, type World } from "./world.ts";

const actor = "kubelet";

/** What a pod's one container looks like in each state. */
const states = {
  unpullable: { phase: "Pending", state: { waiting: { reason: "ImagePullBackOff" } } },
  starting: { phase: "Running", state: { running: {} }, started: false },
  ready: { phase: "Running", state: { running: {} }, started: true, ready: true },
  unready: { phase: "Running", state: { running: {} }, started: true },
  crashes: {
    phase: "Running",
    state: { waiting: { reason: "CrashLoopBackOff" } },
  },
  failed: { phase: "Failed", state: { terminated: { exitCode: 137 } } },
};
type State = keyof typeof states;

export interface Kubelets {
  inject(which: number | "all", fault: PodFault, milliseconds: number): void;
  /** Pods recover from their faults. Those stuck on a dead node stay. */
  heal(): void;
  /** An administrator forces out the stuck pods that a deleted clique, or a pod with claims, may wait for. */
  forceOutBlockers(): void;
}

/** Takes bound pods through their phases, with the real init container's logic. */
export function startKubelets(world: World): Kubelets {
  const { clock, server, storage, design } = world;
  const random = world.random(actor);
  const stuck = world.backups.include(new Set<string>());
  const faulty = new Set<string>();
  /** The pods that really run, whatever etcd says: where, and how to stop each. */
  const running = new Map<string, { readonly node: string | undefined; stop(): void }>();
  const podWith = (uid: string) => storage.withUid(uid) as Stored<Pod> | undefined;
  const statesNow = new Map<string, State>();
  const reported = world.backups.include(new Map<string, State>());

  function enter(uid: string, state: State): void {
    const pod = podWith(uid);
    if (!pod || !running.has(uid) || statesNow.get(uid) === "failed") return;
    statesNow.set(uid, state);
    report(pod, state);
  }

  function report(pod: Stored<Pod>, state: State): void {
    if (reported.get(pod.metadata.uid) === state) return;
    reported.set(pod.metadata.uid, state);
    const { phase, ...container } = states[state];
    const status = state === "ready" ? "True" : "False";
    const now = timestamp(clock.now());
    const { startTime = now } = pod.status ?? {};
    const was = pod.status?.conditions?.find(({ type }) => type === "Ready");
    // No real pod starts, turns Ready and stops being so within one second.
    const flippedAt =
      was && now === startTime && status === "False" ? timestamp(clock.now() + 1000) : now;
    const lastTransitionTime = was?.status === status ? was.lastTransitionTime : flippedAt;
    const conditions = [
      { type: "PodScheduled", status: "True" },
      ...["Ready", "ContainersReady"].map((type) => ({ type, status, lastTransitionTime })),
      ...(pod.status?.conditions?.filter(({ type }) => type === "DisruptionTarget") ?? []),
    ];
    const crash = state === "crashes" && {
      lastState: { terminated: { exitCode: 1, finishedAt: now } },
    };
    const restartCount = (pod.status?.containerStatuses?.[0]?.restartCount ?? 0) + Number(!!crash);
    const last = pod.status?.containerStatuses?.[0];
    const startedAt = last?.state?.running?.startedAt ?? last?.lastState?.terminated?.finishedAt;
    const rerun = startedAt &&
      "running" in container.state && { state: { running: { startedAt } } };
    const containerStatuses = [
      { name: "main", ready: false, restartCount, ...container, ...crash, ...rerun },
    ];
    storage.put(
      { ...pod, status: { ...pod.status, phase, startTime, conditions, containerStatuses } },
      actor,
    );
  }

  const follow: Follow = (clique, onState) => {
    const tell = () => {
      const found: PodClique | undefined = storage.get(podCliques, clique);
      const ready = found?.status?.readyReplicas ?? 0;
      const { replicas = 0, minAvailable = replicas, startsAfter = [] } = found?.spec ?? {};
      const terminating = found?.metadata.deletionTimestamp !== undefined;
      onState(found && { ...clique, replicas, minAvailable, ready, startsAfter, terminating });
    };
    const cancel = clock.after(0, tell);
    const unsubscribe = storage.onChange(({ object }) => {
      if (object.kind === podCliques.kind && object.metadata.name === clique.name) tell();
    });
    return () => {
      cancel();
      unsubscribe();
    };
  };

  function run({ metadata: { uid }, spec }: Stored<Pod>): void {
    const { image = "" } = spec.containers[0];
    const cancels: (() => void)[] = [];
    running.set(uid, { node: spec.nodeName, stop: () => cancels.forEach((it) => void it()) });
    const later = (state: State, then?: () => void) => {
      const arrive = () => {
        enter(uid, state);
        then?.();
      };
      cancels.push(clock.after(random.int(1, design.podStart / 2), arrive));
    };
    const start = () => {
      if (image === "unpullable") later(image);
      else if (image === "hangs") later("starting");
      else later("starting", () => later(image in states ? (image as State) : "ready"));
    };
    const args = spec.initContainers?.at(-1)?.args;
    if (args === undefined) {
      start();
      return;
    }
    const needs = parseNeeds(args);
    const wait = waitForCliques({
      api: undefined as never,
      clock,
      log: silentLogger,
      namespace,
      clique: spec.initContainers?.at(-1)?.env?.[0]?.value,
      needs,
      follow,
    });
    cancels.push(wait.cancel);
    void wait.done.then(start);
  }

  function stop(uid: string): void {
    running.get(uid)?.stop();
    running.delete(uid);
    statesNow.delete(uid);
    faulty.delete(uid);
  }

  function terminate(uid: string): void {
    if (!stuck.has(uid)) clock.after(random.int(1, design.podStop), () => remove(uid));
  }

  function remove(uid: string): void {
    const pod = podWith(uid);
    if (pod?.metadata.deletionTimestamp) server.delete(pod, { gracePeriodSeconds: 0 }, actor);
  }

  function recover(uid: string): void {
    if (faulty.delete(uid)) enter(uid, "ready");
  }

  function injectInto(pod: Stored<Pod>, fault: PodFault, milliseconds: number): void {
    const { uid } = pod.metadata;
    if (fault === "sticks") stuck.add(uid);
    if (fault === "sticks" || fault === "deleted") server.delete(pod, {}, "user");
    else if (fault === "vanishes") server.delete(pod, { gracePeriodSeconds: 0 }, "user");
    else if (fault === "failed") enter(uid, "failed");
    else {
      faulty.add(uid);
      enter(uid, fault === "flaps" ? "unready" : "crashes");
      clock.after(milliseconds, () => recover(uid));
    }
  }

  storage.onChange(({ before, object, removed }) => {
    if (object.kind !== pods.kind || before === undefined) return;
    const [was, pod] = [before as Stored<Pod>, object as Stored<Pod>];
    const { uid, deletionTimestamp } = pod.metadata;
    if (removed || deletionTimestamp) stop(uid);
    if (removed) return;
    if (pod.spec.nodeName && !was.spec.nodeName) run(pod);
    if (deletionTimestamp && !was.metadata.deletionTimestamp) terminate(uid);
  });

  // What runs goes on, and is reported again. What was stopped since the backup starts again.
  storage.onRestore(() => {
    for (const [uid, { node }] of running) if (podWith(uid)?.spec.nodeName !== node) stop(uid);
    for (const pod of storage.all(pods)) {
      const { uid, deletionTimestamp } = pod.metadata;
      if (deletionTimestamp) terminate(uid);
      else if (running.has(uid)) clock.after(random.int(1, 10_000), () => reportAgain(uid));
      else if (pod.spec.nodeName && isLive(pod) && pod.metadata.labels) run(pod);
    }
  });

  function reportAgain(uid: string): void {
    const [pod, state] = [podWith(uid), statesNow.get(uid)];
    if (pod && state) report(pod, state);
  }

  return {
    inject(which, fault, milliseconds) {
      const candidates = storage.all(pods).filter((pod) => {
        const { metadata } = pod;
        const needsReady = fault === "flaps" || fault === "crashes";
        const state = statesNow.get(metadata.uid);
        const fits = fault === "deleted" || (needsReady ? state === "ready" : state !== undefined);
        return fits && !metadata.deletionTimestamp && labelOf(pod, Label.clique);
      });
      const victims = which === "all" ? candidates : [chosen(candidates, which) ?? []].flat();
      for (const pod of victims) injectInto(pod, fault, milliseconds);
    },
    heal: () => faulty.forEach(recover),
    forceOutBlockers() {
      for (const uid of stuck) {
        const pod = podWith(uid);
        const clique = pod && storage.withUid(controllerUid(pod) ?? "");
        const hasClaims = storage.all(persistentVolumeClaims).length > 0;
        if (!clique || clique.metadata.deletionTimestamp || hasClaims) remove(uid);
      }
    },
  };
}
