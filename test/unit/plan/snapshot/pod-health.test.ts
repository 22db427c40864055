import { expect, test } from "vitest";
import type { ContainerState, ContainerStatus, Pod } from "../../../../src/api/kubernetes/index.ts";
import { healthOf } from "../../../../src/plan/snapshot/pod-health.ts";

// The statuses are those of a real kubelet, with times in seconds from the pod's creation.

const at = (seconds: number) => new Date(seconds * 1000).toISOString();
const runs = (since: number): ContainerState => ({ running: { startedAt: at(since) } });
const exited = (exitCode: number, from: number, to: number): ContainerState => ({
  terminated: { exitCode, startedAt: at(from), finishedAt: at(to) },
});
const backsOff = { waiting: { reason: "CrashLoopBackOff" } };
const initializing = { state: { waiting: { reason: "PodInitializing" } } };
const serving = { state: runs(4), ready: true };

interface Given {
  readonly main: Partial<ContainerStatus>;
  readonly init?: Partial<ContainerStatus>;
  readonly side?: Partial<ContainerStatus>;
  /** When `Ready` turned False. By default, at the kubelet's first report. */
  readonly down?: number;
  readonly containersReady?: boolean;
  readonly startupProbe?: boolean;
  readonly gate?: "True" | "False";
}

function podOf({ main, init, side, down = 1, containersReady, startupProbe, gate }: Given): Pod {
  const statusOf = (name: string, given?: Partial<ContainerStatus>): ContainerStatus[] => {
    const defaults = { name, image: "", imageID: "", ready: false, restartCount: 0 };
    return given ? [{ ...defaults, started: given.state?.running !== undefined, ...given }] : [];
  };
  const lastTransitionTime = at(down);
  return {
    metadata: { name: "p", creationTimestamp: at(0) },
    spec: {
      initContainers: [{ name: "init" }, { name: "side", restartPolicy: "Always" }],
      containers: [{ name: "main", startupProbe: startupProbe ? {} : undefined }],
      readinessGates: gate && [{ conditionType: "gate" }],
    },
    status: {
      startTime: at(1),
      conditions: [
        { type: "Ready", status: "False", lastTransitionTime },
        { type: "ContainersReady", status: containersReady ? "True" : "False", lastTransitionTime },
        { type: "gate", status: gate ?? "False" },
      ],
      initContainerStatuses: [...statusOf("init", init), ...statusOf("side", side)],
      containerStatuses: statusOf("main", main),
    },
  };
}

const initRetry = { restartCount: 1, lastState: exited(1, 4, 6) };

/** The result is whether it is unhealthy, and since when it has been crashing. */
const rows: [rule: string, given: Given, unhealthy: boolean, failingSince?: number][] = [
  ["loading without a startup probe", { main: { state: runs(5) } }, false],
  ["in its startup probe", { main: { state: runs(5), started: false }, startupProbe: true }, false],
  ["past its startup probe", { main: { state: runs(5) }, startupProbe: true }, true],
  ["unready after serving", { main: { state: runs(4) }, down: 12 }, true],
  [
    "an init container's first failure",
    { main: initializing, init: { state: exited(1, 4, 6) } },
    false,
  ],
  ["its second try", { main: initializing, init: { ...initRetry, state: runs(8) } }, false],
  ["its success", { main: initializing, init: { ...initRetry, state: exited(0, 8, 14) } }, false],
  [
    "its second failure",
    { main: initializing, init: { ...initRetry, state: exited(1, 8, 12) } },
    true,
    12,
  ],
  [
    "its third try",
    { main: initializing, init: { ...initRetry, restartCount: 2, state: runs(25) } },
    true,
    6,
  ],
  [
    "a sidecar that loads beside a container that does",
    { main: { state: runs(5) }, side: { state: runs(4) } },
    false,
  ],
  ["a sidecar that alone is unready", { main: serving, side: { state: runs(4) } }, true],
  ["a sidecar that was ready", { main: serving, side: { state: runs(4) }, down: 15 }, true],
  ["a first exit, with code 0", { main: { state: exited(0, 4, 7) } }, true, 7],
  ["the run after it", { main: { state: runs(8), lastState: exited(0, 4, 7) } }, true, 7],
  ["the back-off after it", { main: { state: backsOff, lastState: exited(0, 8, 11) } }, true, 11],
  ["a first crash after serving", { main: { state: exited(1, 4, 12) }, down: 13 }, true, 12],
  [
    "an hour of crashes after serving",
    { main: { state: backsOff, lastState: exited(1, 3600, 3603) }, down: 13 },
    true,
    13,
  ],
  [
    "a first crash, long after it turned unready",
    { main: { state: exited(1, 4, 90) }, down: 13 },
    true,
    90,
  ],
  [
    "a failed liveness probe",
    { main: { state: runs(14), lastState: exited(1, 5, 13) }, down: 14 },
    true,
    13,
  ],
  [
    "unready soon after a crash, and perhaps Ready in between",
    { main: { state: runs(12), lastState: exited(1, 5, 12) }, down: 14 },
    true,
    14,
  ],
  [
    "unready, having recovered from a crash",
    { main: { state: runs(6), lastState: exited(1, 5, 5) }, down: 19 },
    true,
  ],
  ["a lost node", { main: serving, containersReady: true, down: 65 }, true],
  [
    "a lost node, with its gate met",
    { main: serving, containersReady: true, gate: "True", down: 65 },
    true,
  ],
  ["a gate that is not met", { main: serving, containersReady: true, gate: "False" }, false],
];

test.for(rows)("%s", ([name, given, unhealthy, failingSince = Infinity]) => {
  expect(healthOf(podOf(given))).toEqual({
    unhealthy,
    nodeLost: name.startsWith("a lost node"),
    wasReady: given.down !== undefined,
    downSince: (given.down ?? 0) * 1000,
    failingSince: failingSince * 1000,
    unschedulable: false,
  });
});

test("the first crash is remembered while the crashes last, and no longer", () => {
  const inInit = (state: ContainerState) =>
    podOf({ main: initializing, init: { ...initRetry, state } });
  const first = healthOf(inInit(exited(1, 8, 12)));
  const again = healthOf(inInit(exited(1, 25, 28)), first);
  const over = healthOf(inInit(exited(0, 50, 52)), again);
  expect([again, over].map((it) => it.failingSince)).toEqual([12_000, Infinity]);
});

test("a restart is a crash even if the kubelet has lost the last run's status", () => {
  const at = (second: number) => `2030-01-01T00:00:${second}Z`;
  const restarted = (downAt: number) => ({
    metadata: { name: "p", creationTimestamp: at(10) },
    status: {
      startTime: at(10),
      conditions: ["Ready", "ContainersReady"].map((type) => ({
        type,
        status: "False",
        lastTransitionTime: at(downAt),
      })),
      containerStatuses: [
        {
          name: "main",
          ready: false,
          started: true,
          restartCount: 1,
          state: { running: { startedAt: at(15) } },
        },
      ],
    },
  });
  expect(healthOf(restarted(10))).toMatchObject({
    unhealthy: true,
    failingSince: Date.parse(at(15)),
  });
  // It has served since, so it only fails its probe.
  expect(healthOf(restarted(50))).toMatchObject({ unhealthy: true, failingSince: Infinity });
});
