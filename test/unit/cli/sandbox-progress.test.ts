import { expect, test } from "vitest";
import { rendered } from "../../../src/cli/output.ts";
import { createJudge } from "../../../src/cli/sandbox/once.ts";
import { podState, type Standing } from "../../../src/cli/sandbox/pod-state.ts";
import { describeSet, renderSets } from "../../../src/cli/sandbox/render.ts";
import { summarize } from "../../../src/cli/sandbox/summary.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { advance, newLife } from "../../../src/sandbox/nodes/life.ts";
import { statusPatch } from "../../../src/sandbox/nodes/pod-status.ts";
import { viewOf } from "../../../src/sandbox/nodes/pod-view.ts";

function summary(ready: boolean, standings: Standing[], obstacle?: string, set = "s") {
  return summarize({
    sets: [{ set, ready, message: "0 of 1 available", obstacle: undefined, roles: ["web"] }],
    cliques: [{ set, name: "c", role: "web", replicas: 2, obstacle: undefined }],
    gangs: [{ set, obstacle }],
    pods: standings.map((standing) => ({ set, clique: "c", standing })),
  });
}

test.for([
  {
    rule: "all pods ready ends it at once",
    sets: summary(true, ["ready", "ready"]),
    after: 0,
    kind: "ready",
  },
  {
    rule: "extra pods get a moment",
    sets: summary(true, ["ready", "pending"]),
    after: 1,
    kind: "undecided",
  },
  {
    rule: "but are not required",
    sets: summary(true, ["ready", "failing"], "crash"),
    after: 5,
    kind: "ready",
  },
  {
    rule: "a fresh obstacle may pass",
    sets: summary(false, ["gated"], "no room"),
    after: 4,
    kind: "undecided",
  },
  {
    rule: "a lasting one ends it",
    sets: summary(false, ["gated"], "no room"),
    after: 5,
    kind: "stuck",
  },
  {
    rule: "a starting pod may yet be enough",
    sets: summary(false, ["starting", "failing"], "crash"),
    after: 500,
    kind: "undecided",
  },
  { rule: "a slow operator gets a minute", sets: summary(false, []), after: 59, kind: "undecided" },
  { rule: "and no more", sets: summary(false, []), after: 60, kind: "stuck" },
])("--once: $rule", ({ sets, after, kind }) => {
  const judge = createJudge(0);
  judge(sets, 0);
  expect(judge(sets, after * 1000).kind).toBe(kind);
});

test("--once: pods that are replaced again and again are no progress", () => {
  const judge = createJudge(0);
  judge(summary(false, ["failing"], "crash"), 0);
  judge(summary(false, ["gated"]), 2000);
  expect(judge(summary(false, ["failing"], "crash"), 5000)).toEqual({
    kind: "stuck",
    reasons: ["s is not Ready: crash"],
  });
});

test("a stopped pod is an obstacle until it is replaced, and then only mentioned", () => {
  const pod = (hostname: string, standing: Standing) => ({
    ...{ set: "s", clique: "c", hostname, standing },
    obstacle: standing === "stopped" ? "pod p: Evicted" : undefined,
  });
  const summed = (...pods: ReturnType<typeof pod>[]) =>
    summarize({
      sets: [{ set: "s", ready: false, message: "", obstacle: undefined, roles: ["web"] }],
      cliques: [{ set: "s", name: "c", role: "web", replicas: 2, obstacle: undefined }],
      gangs: [],
      pods,
    });
  expect(summed(pod("c-0", "stopped"), pod("c-1", "ready"))[0].obstacle).toBe("pod p: Evicted");
  const [replaced] = summed(pod("c-0", "stopped"), pod("c-0", "ready"));
  expect(replaced.obstacle).toBeUndefined();
  expect(describeSet(replaced)).toBe(
    "s: 1/2 pods ready, 1 failed earlier; kept for kubectl describe: pod p: Evicted",
  );
});

test("progress is a bar for each role, and folds to fit the terminal", () => {
  const sets = summary(false, ["ready", "starting"], "no\x1b room");
  expect(rendered(renderSets(sets, 10))).toEqual([
    "s  … not ready  1/2 pods",
    "  web  ━━━━━━━━━━──────────  1/2  1 starting",
    "  no  room",
  ]);
  const many = ["a", "b", "c"].flatMap((name) =>
    summary(true, ["ready", "ready"], undefined, name),
  );
  expect(rendered(renderSets([...many, ...sets], 3))).toEqual([
    "s  … not ready  1/2 pods",
    "a  ✓ Ready  2/2 pods",
    "3 of 4 sets are Ready",
  ]);
  expect(rendered([sets.map(describeSet)])).toEqual(["s: 1/2 pods ready, 1 starting; no  room"]);
});

test.for([
  [undefined, true, "ready", undefined],
  [undefined, false, "waiting its turn", undefined],
  ["crash", true, "failing", "CrashLoopBackOff"],
  ["image-pull", true, "failing", "ImagePullBackOff"],
  ["unready", true, "not ready", "not ready"],
] as const)(
  "a simulated pod with fault %s, initialized %s, shows as %s",
  ([fault, initialized, standing, why]) => {
    const containers = [{ name: "main", image: "app" }];
    const initContainers = [{ name: "grove-initc", image: "init" }];
    const metadata = { name: "p", annotations: fault && { [SandboxAnnotation.fail]: fault } };
    const pod = { metadata, spec: { nodeName: "n", containers, initContainers } };
    const view = viewOf(pod, () => undefined);
    const report = { life: advance(newLife, view, initialized, 0), nodeDead: false };
    const placement = { hostIP: undefined, podIP: "127.0.0.1", admittedAt: 0 };
    const state = podState({ ...statusPatch(view, placement, undefined, report, 0), ...pod });
    expect(state).toEqual({ standing, obstacle: why && expect.stringContaining(why) });
  },
);
