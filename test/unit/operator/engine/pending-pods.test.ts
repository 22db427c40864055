import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { systemClock } from "../../../../src/kube/clock.ts";
import { PendingPods } from "../../../../src/operator/engine/pending-pods.ts";
import { projectPod } from "../../../../src/plan/snapshot/project-pod.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const bound = { spec: { nodeName: "node-0" } };
const refused = (reason) => ({
  status: { conditions: [{ type: "PodScheduled", status: "False", reason }] },
});

/** A pod's namespace is the first letter of its name. `show` returns the count in namespace `a`. */
function rig() {
  const views = new Map();
  const onDecrease = vi.fn();
  const pending = new PendingPods(systemClock, onDecrease);
  function show(names, state = {}) {
    for (const name of names.split(" ")) {
      const metadata = { name, uid: name, namespace: name[0], ...state?.metadata };
      const view = state ? projectPod({ spec: {}, ...state, metadata }, undefined, 0) : undefined;
      pending.update(views.get(name), view);
      views.set(name, view);
    }
    return pending.countIn("a");
  }
  return { show, pending, onDecrease };
}

test.each([
  ["bound", bound],
  ["unschedulable", refused("Unschedulable")],
  ["met with an error", refused("SchedulerError")],
  ["terminating", { metadata: { deletionTimestamp: "2030-01-01T00:00:00Z" } }],
  ["gone", null],
])("a pod counts in its namespace until it is %s", (_how, state) => {
  const { show, onDecrease } = rig();
  expect(show("a1 a2 b1")).toBe(2);
  expect(show("a1", state)).toBe(1);
  expect(onDecrease).toHaveBeenCalledOnce();
});

test("gated pods count once their gates lift, and other schedulers' pods never do", () => {
  const { show } = rig();
  expect(show("a0", { spec: { schedulerName: "kai-scheduler" } })).toBe(0);
  const gated = refused("SchedulingGated");
  expect(show("a1 a2", { ...gated, spec: { schedulingGates: [{ name: "g" }] } })).toBe(0);
  expect(show("a1 a2", gated)).toBe(2);
});

test("a pod that never binds counts for 10 s, however often it changes", () => {
  const { show, onDecrease } = rig();
  show("a1");
  vi.advanceTimersByTime(9_999);
  expect(show("a1 a2")).toBe(2);
  vi.advanceTimersByTime(1);
  expect(show("a1")).toBe(1);
  expect(onDecrease).toHaveBeenCalledOnce();
});

test("stopping leaves no timer", () => {
  const { show, pending } = rig();
  show("a1 a2");
  pending.stop();
  expect(vi.getTimerCount()).toBe(0);
});
