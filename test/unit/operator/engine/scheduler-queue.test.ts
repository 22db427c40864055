import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemClock } from "../../../../src/kube/clock.ts";
import { SchedulerQueue } from "../../../../src/operator/engine/scheduler-queue.ts";
import { projectPod } from "../../../../src/plan/snapshot/project-pod.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const bound = { spec: { nodeName: "node-0" } };
const refused = (reason) => ({
  status: { conditions: [{ type: "PodScheduled", status: "False", reason }] },
});

/** Three pods make the queue long. A pod's namespace is the first letter of its name. */
function rig() {
  const paused = new Set();
  const views = new Map();
  const queue = new SchedulerQueue({
    clock: systemClock,
    limit: 3,
    pause: (namespace) => paused.add(namespace),
    resume: (namespace) => paused.delete(namespace),
  });
  function show(names, state = {}) {
    for (const name of names.split(" ")) {
      const metadata = { name, uid: name, namespace: name[0], ...state?.metadata };
      const pod = { spec: {}, ...state, metadata };
      const view = state ? { ...projectPod(pod, undefined, 0), set: "s" } : undefined;
      queue.update(views.get(name), view);
      views.set(name, view);
    }
    return [...paused];
  }
  return { show, paused, queue };
}

test("only the namespace whose pods pile up is paused", () => {
  const { show } = rig();
  expect(show("a1 a2 b1 b2")).toEqual([]);
  expect(show("a3 a4")).toEqual(["a"]);
  expect(show("a1", bound)).toEqual(["a"]);
  expect(show("a2", bound)).toEqual([]);
});

test.each([
  ["bound", bound],
  ["unschedulable", refused("Unschedulable")],
  ["met with an error", refused("SchedulerError")],
  ["terminating", { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } }],
  ["gone", null],
])("a pod that is %s has left the queue", (_how, state) => {
  const { show } = rig();
  expect(show("a1 a2 a3")).toEqual(["a"]);
  expect(show("a1", state)).toEqual([]);
});

test("gated pods join when their gates lift, and other schedulers' pods never do", () => {
  const { show } = rig();
  expect(show("b1 b2 b3", { spec: { schedulerName: "kai-scheduler" } })).toEqual([]);
  const gated = refused("SchedulingGated");
  expect(show("a1 a2 a3", { ...gated, spec: { schedulingGates: [{ name: "g" }] } })).toEqual([]);
  expect(show("a1 a2 a3", gated)).toEqual(["a"]);
});

test("pods that the scheduler has passed over hold nobody up", () => {
  const { show } = rig();
  show("a1 a2 a3 a4");
  expect(show("a4", bound)).toEqual([]);
  expect(show("a5 a6")).toEqual([]);
  expect(show("a1", bound)).toEqual([]);
  expect(show("a7")).toEqual(["a"]);
});

test("a deleted pod says nothing of those before it", () => {
  const { show } = rig();
  show("a1 a2 a3 a4");
  expect(show("a4", null)).toEqual(["a"]);
});

test("a set floods the queue only while its own pods are in it", () => {
  const { show, queue } = rig();
  show("a1 a2");
  expect(["a/s", "a/other", "b/s"].map((set) => queue.isFloodedBy(set))).toEqual([
    true,
    false,
    false,
  ]);
  show("a2", bound);
  expect(queue.isFloodedBy("a/s")).toBe(false);
});

test("with a slow scheduler a pause runs out, and only a further pod begins another", () => {
  const { show, paused } = rig();
  show("a1 a2 a3 a4 a5");
  vi.advanceTimersByTime(3_999);
  expect(show("a1", bound)).toEqual(["a"]);
  vi.advanceTimersByTime(1);
  expect(paused.size).toBe(0);
  expect(show("a2", bound)).toEqual([]);
  expect(show("a6")).toEqual(["a"]);
});

test("nobody waits twice for a scheduler that says nothing", () => {
  const { show } = rig();
  show("a1 a2 a3");
  vi.advanceTimersByTime(4_000);
  expect(show("a4 a5 a6")).toEqual([]);
  show("a1", bound);
  expect(show("a7")).toEqual(["a"]);
});

test("stopping leaves no timer", () => {
  const { show, queue } = rig();
  show("a1 a2 a3");
  queue.stop();
  expect(vi.getTimerCount()).toBe(0);
});
