import { expect, test } from "vitest";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { rendered } from "../../../src/cli/output.ts";
import { createOnceCheck } from "../../../src/cli/sandbox/once.ts";
import { describeSet, renderSets } from "../../../src/cli/sandbox/render.ts";
import { checkPod, type SetSummary, summarize } from "../../../src/cli/sandbox/summary.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { advance, newLifecycle } from "../../../src/sandbox/nodes/lifecycle.ts";
import { statusPatch } from "../../../src/sandbox/nodes/pod-status.ts";
import { viewOf } from "../../../src/sandbox/nodes/pod-view.ts";
import { type PodState, summarizePod } from "../../../src/views/status/pod-state.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { deployed, failedTwin, loadedFrom } from "../../support/loaded-sets.ts";

function summary(ready: boolean, states: PodState[], problem?: string, name = "s"): SetSummary[] {
  const all = { wanted: 2, states, failedEarlier: 0 };
  return [
    { name, ready, message: "0 of 1 available", problem, all, roles: new Map([["web", all]]) },
  ];
}

test.for([
  {
    rule: "all pods ready ends it at once",
    sets: summary(true, ["Ready", "Ready"]),
    after: 0,
    kind: "ready",
  },
  {
    rule: "extra pods get a moment",
    sets: summary(true, ["Ready", "Pending"]),
    after: 1,
    kind: "undecided",
  },
  {
    rule: "but are not required",
    sets: summary(true, ["Ready", "Crash loop"], "crash"),
    after: 5,
    kind: "ready",
  },
  {
    rule: "a fresh problem may pass",
    sets: summary(false, ["Waiting for its gang"], "no room"),
    after: 4,
    kind: "undecided",
  },
  {
    rule: "a lasting one ends it",
    sets: summary(false, ["Waiting for its gang"], "no room"),
    after: 5,
    kind: "stuck",
  },
  {
    rule: "a starting pod may yet be enough",
    sets: summary(false, ["Starting", "Crash loop"], "crash"),
    after: 500,
    kind: "undecided",
  },
  { rule: "a slow operator gets a minute", sets: summary(false, []), after: 59, kind: "undecided" },
  { rule: "and no more", sets: summary(false, []), after: 60, kind: "stuck" },
])("--once: $rule", ({ sets, after, kind }) => {
  const check = createOnceCheck(0);
  check(sets, 0);
  expect(check(sets, after * 1000).kind).toBe(kind);
});

test("--once: pods that are replaced again and again are no progress", () => {
  const check = createOnceCheck(0);
  check(summary(false, ["Crash loop"], "crash"), 0);
  check(summary(false, ["Waiting for its gang"]), 2000);
  expect(check(summary(false, ["Crash loop"], "crash"), 5000)).toEqual({
    kind: "stuck",
    reasons: ["s is not Ready: crash"],
  });
});

test("a stopped pod is a problem until it is replaced, and then only mentioned", () => {
  const objects = deployed(setOf("s", { cliques: [clique("web", 2)] }));
  const [first, second] = objects.filter(({ kind }) => kind.resource === pods);
  const all = [...objects, failedTwin(first, { reason: "Evicted" })];
  const without = (gone: object) => summarize(loadedFrom(all.filter((it) => it !== gone)));
  expect(without(first).problem).toBe("pod dead: stopped: Evicted");
  expect(describeSet(without(second))).toBe(
    "test/s is Ready: 1/2 pods ready, 1 failed earlier; kept for kubectl describe: pod dead: stopped: Evicted",
  );
});

test("progress is a bar for each role, and folds to fit the terminal", () => {
  const sets = summary(false, ["Ready", "Starting"], "no\x1b room");
  expect(rendered(renderSets(sets, 10))).toEqual([
    "s  … not ready  1/2 pods",
    "  web  ━━━━━━━━━━──────────  1/2  1 starting",
    "  no  room",
  ]);
  const many = ["a", "b", "c"].flatMap((name) =>
    summary(true, ["Ready", "Ready"], undefined, name),
  );
  expect(rendered(renderSets([...many, ...sets], 3))).toEqual([
    "s  … not ready  1/2 pods",
    "a  ✓ Ready  2/2 pods",
    "3 of 4 sets are Ready",
  ]);
  expect(rendered([sets.map(describeSet)])).toEqual(["s: 1/2 pods ready, 1 starting; no  room"]);
});

test.for([
  ["Waiting to start", "waiting its turn"],
  ["Crash loop", "failing"],
  ["Image pull failing", "failing"],
  ["Not ready", "not ready"],
] as const)("a pod in the state %s is counted as %s", ([state, label]) => {
  expect(summary(false, [state]).map(describeSet)).toEqual([`s: 0/2 pods ready, 1 ${label}`]);
});

test.for([
  [undefined, true, "Ready", undefined],
  [undefined, false, "Waiting to start", undefined],
  ["crash", true, "Crash loop", "CrashLoopBackOff"],
  ["image-pull", true, "Image pull failing", "ImagePullBackOff"],
  ["unready", true, "Not ready", "not ready"],
] as const)(
  "a simulated pod with fault %s, initialized %s, shows as %s",
  ([fault, initialized, state, why]) => {
    const containers = [{ name: "main", image: "app" }];
    const initContainers = [{ name: "grove-initc", image: "init" }];
    const metadata = { name: "p", annotations: fault && { [SandboxAnnotation.fail]: fault } };
    const pod = { metadata, spec: { nodeName: "n", containers, initContainers } };
    const view = viewOf(pod, () => undefined);
    const report = { lifecycle: advance(newLifecycle, view, initialized, 0), nodeDead: false };
    const placement = { hostIP: undefined, podIP: "127.0.0.1", admittedAt: 0 };
    const running = { ...statusPatch(view, placement, undefined, report, 0), ...pod };
    const problem = why && expect.stringContaining(why);
    expect(checkPod(summarizePod(running), running)).toEqual({ state, problem });
  },
);
