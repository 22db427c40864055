import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { systemClock } from "../../../src/kube/clock.ts";
import { ApiError } from "../../../src/kube/errors.ts";
import { Executor } from "../../../src/operator/engine/executor.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/**
 * Each set wants its pods created; a write takes 10 ms, and fails if `refuses` says so. A name such
 * as `s8` stands for a status that can wait 8 s.
 */
function rig(wanted: Record<string, string[]>, refuses = (_name: string) => false) {
  const state = { tried: [] as string[], failures: [], inFlight: 0, mostInFlight: 0 };
  const start = Date.now();
  const actionsOf = (set) =>
    wanted[set].map((name) => ({
      verb: "create",
      resource: pods,
      name,
      owner: { uid: set },
      lane: name[0],
      canWaitUntil: name[0] === "s" ? start + Number(name.slice(1)) * 1000 : undefined,
    }));
  const executor = new Executor({
    clock: { ...systemClock, now: () => Date.now() },
    concurrency: 4,
    offerOf: (set) => ({ actions: actionsOf(set).values(), wakeAt: Infinity }),
    async perform({ name, owner }) {
      state.tried.push(name);
      state.mostInFlight = Math.max(state.mostInFlight, ++state.inFlight);
      await new Promise((resolve) => setTimeout(resolve, 10));
      state.inFlight--;
      if (refuses(name))
        return { status: "failed", error: new ApiError(403, "Forbidden", "over quota") };
      wanted[owner.uid] = wanted[owner.uid].filter((other) => other !== name);
      return { status: "done" };
    },
    onSettled() {},
    onFailures: (_set, failures) => Object.assign(state, { failures }),
  });
  for (const set of Object.keys(wanted)) executor.wake(set);
  executor.start();
  return { executor, state };
}

const names = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);

test("writes are bounded, made once each, and shared fairly between sets", async () => {
  const { state } = rig({ large: names("a", 100), small: names("b", 3) });
  await vi.runAllTimersAsync();
  expect(state.mostInFlight).toBe(4);
  expect(state.tried).toHaveLength(103);
  expect(state.tried.indexOf("b2")).toBeLessThan(20);
});

test("small sets are finished one after another, and namespaces alternate", async () => {
  const crowd = names("crowd/s", 50).map((set, at) => [set, names(`a${at}-`, 4)]);
  const { state } = rig({ ...Object.fromEntries(crowd), "other/s": names("b", 4) });
  await vi.runAllTimersAsync();
  expect(state.tried.slice(0, 12)).toEqual(["a0-", "b", "a1-"].flatMap((it) => names(it, 4)));
});

test("a passing status waits out a burst of creates, but not beyond its own limit", async () => {
  const { state } = rig({ large: names("a", 1000), patient: ["s60"], pressed: ["s8"] });
  await vi.advanceTimersByTimeAsync(7_000);
  expect(state.tried).toEqual(names("a", 1000));
  await vi.advanceTimersByTimeAsync(2_000);
  expect(state.tried.slice(1000)).toEqual(["s8"]);
  await vi.advanceTimersByTimeAsync(12_000);
  expect(state.tried.slice(1000)).toEqual(["s8", "s60"]);
});

test("a failing lane backs off one write at a time, holds up no other, and recovers", async () => {
  let quota = true;
  const wanted = { set: [...names("a", 50), ...names("b", 5)] };
  const { state } = rig(wanted, (name) => quota && name.startsWith("a"));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(wanted.set).toEqual(names("a", 50));
  expect(state.tried.length).toBeLessThan(25);
  expect(state.failures).toMatchObject([
    { error: { code: "ERR_CREATE_POD", description: /over quota/ } },
  ]);

  quota = false;
  await vi.runAllTimersAsync();
  expect(wanted.set).toEqual([]);
  expect(state.failures).toEqual([]);
});

test("a failure is forgotten once the plan no longer wants the write", async () => {
  const wanted = { set: ["a0"] };
  const { executor, state } = rig(wanted, () => true);
  await vi.advanceTimersByTimeAsync(100);
  expect(state.failures).toHaveLength(1);
  wanted.set = [];
  executor.wake("set");
  await vi.runAllTimersAsync();
  expect(state.failures).toEqual([]);
});

test("stopping waits for the writes in flight, and starts no more", async () => {
  const { executor, state } = rig({ set: names("a", 100) });
  await vi.advanceTimersByTimeAsync(5);
  const stopped = executor.stop().then(() => state.inFlight);
  await vi.runAllTimersAsync();
  expect(await stopped).toBe(0);
  expect(state.tried).toHaveLength(4);
});
