import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { controllerRevisions, pods } from "../../../../src/api/kubernetes/index.ts";
import { systemClock } from "../../../../src/kube/clock.ts";
import { ApiError } from "../../../../src/kube/errors.ts";
import { Executor } from "../../../../src/operator/engine/executor.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const patches = {
  "gang spec": { verb: "patch", target: { uid: "gang" } },
  "gang status": { verb: "patch", target: { uid: "gang" }, subresource: "status" },
  nomination: { verb: "patch", target: { uid: "peer", resource: pods }, subresource: "status" },
  release: { verb: "patch", target: { uid: "pod" }, after: ["gang", "peer", "ns/s/v1/Pod/new"] },
};

/**
 * Each set wants its pods created; a write takes 10 ms, and fails if `refuses` says so. A name such
 * as `s8` stands for a status that can wait 8 s. A plan is unfinished until `isPlanned` says so.
 */
function rig(
  wanted: Record<string, string[]>,
  refuses = (_name: string) => false,
  { concurrency = 4, takes = (_name: string) => 10, isPlanned = (_set: string) => true } = {},
) {
  const state = { tried: [] as string[], failures: [], inFlight: 0, mostInFlight: 0, plans: 0 };
  const owner = { generation: 1 };
  const throttled = new Set<string>();
  const start = Date.now();
  const actionsOf = (set) =>
    wanted[set].map((name) => ({
      verb: name === "restart" ? "patch" : "create",
      target: { uid: set },
      disrupts: name === "restart",
      resource: name.startsWith("revision") ? controllerRevisions : pods,
      name,
      randomSuffix: true,
      owner: { uid: set, ...owner },
      backoffKey: name[0],
      background: name[0] === "_",
      canWaitUntil: name[0] === "s" ? start + Number(name.slice(1)) * 1000 : undefined,
      ...patches[name],
    }));
  const executor = new Executor({
    clock: { ...systemClock, now: () => Date.now() },
    concurrency,
    mayWrite: () => true,
    isThrottled: (namespace) => throttled.has(namespace),
    isFlooding: (set) => set.includes("flooding"),
    workOf(set) {
      state.plans++;
      if (!isPlanned(set)) return undefined;
      return { actions: actionsOf(set), wakeAt: Infinity };
    },
    async perform({ name, owner }) {
      state.tried.push(name);
      state.mostInFlight = Math.max(state.mostInFlight, ++state.inFlight);
      await new Promise((resolve) => setTimeout(resolve, takes(name)));
      state.inFlight--;
      if (refuses(name))
        return { status: "failed", error: new ApiError(403, "Forbidden", "over quota") };
      wanted[owner.uid] = wanted[owner.uid].filter((other) => other !== name);
      return { status: "done" };
    },
    onSettled() {},
    onFailures: (_set, failures) => Object.assign(state, { failures }),
  });
  for (const set of Object.keys(wanted))
    executor[set.includes("new") ? "enqueueNew" : "enqueue"](set);
  return { executor, state, throttled, owner };
}

const names = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`);

test("writes are bounded, made once each, and shared fairly between sets", async () => {
  const { state } = rig({ "ns/large": names("a", 100), "ns/small": names("b", 3) });
  await vi.runAllTimersAsync();
  expect(state.mostInFlight).toBe(4);
  expect(state.tried).toHaveLength(103);
  expect(state.tried.indexOf("b2")).toBeLessThan(20);
});

test.each([
  { fleet: "one large set", sets: 1, each: 1000 },
  { fleet: "many small sets", sets: 500, each: 2 },
])("background writes of $fleet are rationed, and hold up no other", async ({ sets, each }) => {
  const wanted = Object.fromEntries(names("ns/s", sets).map((it) => [it, names(`_${it}-`, each)]));
  const { executor, state } = rig(wanted);
  await vi.advanceTimersByTimeAsync(3_500);
  expect(state.tried).toHaveLength(100);
  wanted[`ns/s${sets - 1}`].push("repair");
  executor.enqueue(`ns/s${sets - 1}`);
  await vi.advanceTimersByTimeAsync(100);
  expect(state.tried.slice(100)).toEqual(["repair"]);
  await vi.runAllTimersAsync();
  expect(state.tried).toHaveLength(1001);
});

test("namespaces whose writes hang leave slots for one that comes later", async () => {
  const slow = names("slow", 4).map((it) => [`${it}/s`, names("a", 100)]);
  const wanted = { ...Object.fromEntries(slow), "other/s": [] };
  const takes = (name) => (name[0] === "a" ? 8_000 : 10);
  const { executor, state } = rig(wanted, undefined, { concurrency: 32, takes });
  await vi.advanceTimersByTimeAsync(1_000);
  wanted["other/s"] = names("b", 10);
  executor.enqueue("other/s");
  await vi.advanceTimersByTimeAsync(1_000);
  expect(wanted["other/s"]).toEqual([]);
  expect(state.mostInFlight).toBeLessThanOrEqual(64);
});

test("new sets are finished one after another, and namespaces alternate", async () => {
  const many = names("busy/new", 50).map((set, at) => [set, names(`a${at}-`, 6)]);
  const { state } = rig({ ...Object.fromEntries(many), "other/new": names("b", 6) });
  await vi.runAllTimersAsync();
  const first = ["a0-", "b", "a1-"].flatMap((it) => names(it, 6));
  expect(state.tried.slice(0, 30)).toEqual(expect.arrayContaining(first));
});

test("a set that runs does not wait behind its namespace's new ones", async () => {
  const many = names("ns/new", 50).map((set, at) => [set, names(`a${at}-`, 4)]);
  const { state } = rig({ ...Object.fromEntries(many), "ns/running": ["b0"] });
  await vi.runAllTimersAsync();
  expect(state.tried.indexOf("b0")).toBe(4);
});

test("creates wait for those that were planned before their owner was edited", async () => {
  const wanted = { "ns/s": ["a1"] };
  const { executor, state, owner } = rig(wanted, undefined, { takes: () => 500 });
  await vi.advanceTimersByTimeAsync(100);
  owner.generation++;
  wanted["ns/s"] = ["a0"];
  executor.enqueue("ns/s");
  await vi.advanceTimersByTimeAsync(300);
  expect(state.tried).toEqual(["a1"]);
  await vi.runAllTimersAsync();
  expect(state.tried).toEqual(["a1", "a0"]);
});

test("creates wait for the answer to their owner's restart, which may resize it", async () => {
  const { state } = rig({ "ns/s": ["restart", "a0"] }, undefined, { takes: () => 500 });
  await vi.advanceTimersByTimeAsync(400);
  expect(state.tried).toEqual(["restart"]);
  await vi.runAllTimersAsync();
  expect(state.tried).toEqual(["restart", "a0"]);
});

test.each([
  { write: "gang spec", meanwhile: [] },
  { write: "nomination", meanwhile: [] },
  { write: "new", meanwhile: [] },
  { write: "gang status", meanwhile: ["release"] },
])("during a write of the $write, $meanwhile goes", async ({ write, meanwhile }) => {
  const { state } = rig({ "ns/s": [write, "release"] }, undefined, { takes: () => 500 });
  await vi.advanceTimersByTimeAsync(400);
  expect(state.tried).toEqual([write, ...meanwhile]);
  await vi.runAllTimersAsync();
  expect(state.tried).toEqual([write, "release"]);
});

test("a throttled namespace's deploys get a turn every 4 s, and hold up no other set", async () => {
  const { executor, state, throttled } = rig({
    "busy/flooding": names("a", 40),
    "busy/s": names("b", 40),
    "other/flooding": names("c", 40),
  });
  const tried = (prefix) => state.tried.filter((name) => name[0] === prefix).length;
  throttled.add("busy");
  await vi.advanceTimersByTimeAsync(3_900);
  const inFirstTurn = tried("a");
  expect([inFirstTurn <= 4, tried("b"), tried("c")]).toEqual([true, 40, 40]);
  await vi.advanceTimersByTimeAsync(4_000);
  expect(tried("a")).toBe(inFirstTurn + 4);

  throttled.clear();
  executor.poll();
  await vi.advanceTimersByTimeAsync(1_000);
  expect(tried("a")).toBe(40);
});

test("while the server has plenty to do, one plan answers many writes", async () => {
  const staggered = (name: string) => 200 + ((Number(name.slice(1)) * 37) % 200);
  const { state } = rig({ set: names("a", 1000) }, undefined, {
    concurrency: 32,
    takes: staggered,
  });
  await vi.runAllTimersAsync();
  expect(state.tried).toHaveLength(1000);
  expect(state.plans).toBeLessThan(1000 / 5);
});

test("a passing status waits out a burst of creates, but not beyond its own limit", async () => {
  const { state } = rig({
    "ns/large": names("a", 1500),
    "ns/patient": ["s60"],
    "ns/pressed": ["s8"],
  });
  await vi.advanceTimersByTimeAsync(7_000);
  expect(state.tried).toEqual(names("a", 1500));
  await vi.advanceTimersByTimeAsync(1_500);
  expect(state.tried.slice(1500)).toEqual(["s8"]);
  await vi.advanceTimersByTimeAsync(12_000);
  expect(state.tried.slice(1500)).toEqual(["s8", "s60"]);
});

test("a set records one revision at a time", async () => {
  const { state } = rig({ "ns/edited": ["revision-1", "revision-2"] });
  await vi.runAllTimersAsync();
  expect([state.tried, state.mostInFlight]).toEqual([["revision-1", "revision-2"], 1]);
});

test("a passing status also waits for the sets that have yet to begin", async () => {
  const many = names("ns/new", 50).map((set, at) => [set, [`a${at}`]]);
  const slowly = { concurrency: 1, takes: () => 100 };
  const wanted = { ...Object.fromEntries(many), "ns/begun": ["s60"] };
  const { state } = rig(wanted, undefined, slowly);
  await vi.runAllTimersAsync();
  expect(state.tried).toEqual([...names("a", 50), "s60"]);
});

test("a passing status does not wait for another namespace's burst", async () => {
  const many = names("busy/new", 200).map((set, at) => [set, names(`a${at}-`, 10)]);
  const { state } = rig({ ...Object.fromEntries(many), "calm/begun": ["s60"] });
  await vi.advanceTimersByTimeAsync(1_000);
  expect(state.tried).toContain("s60");
});

test("a large plan outruns its set's events, however many sets are busy", async () => {
  const many = names("ns/s", 50).map((set, at) => [set, names(`a${at}-`, 100)]);
  // It needs 5 instalments, and each second's events undo two.
  const start = Date.now();
  let instalments = 0;
  const isPlanned = (set) => set !== "ns/large" || ++instalments >= 5 + (Date.now() - start) / 500;
  const { state } = rig({ "ns/large": ["b0"], ...Object.fromEntries(many) }, undefined, {
    isPlanned,
  });
  await vi.advanceTimersByTimeAsync(10_000);
  expect(state.tried).toContain("b0");
});

test("unfinished plans hold up no other set", async () => {
  let instalments = 0;
  const isPlanned = (set) => set === "ns/small" || ++instalments > 1000;
  const wanted = { "ns/large": ["a0"], "ns/huge": ["b0"], "ns/small": ["c0"] };
  const { state } = rig(wanted, undefined, { isPlanned });
  await vi.runAllTimersAsync();
  expect(state.tried[0]).toBe("c0");
  expect(state.tried.toSorted()).toEqual(["a0", "b0", "c0"]);
});

test("a failing key backs off one write at a time, holds up no other, and recovers", async () => {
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

test("keys that keep failing starve none that comes later in the plan", async () => {
  const keys = Array.from({ length: 600 }, (_, at) => String.fromCharCode(0x100 + at));
  const wanted = { set: [...keys, "z"] };
  let refusals = 1;
  const { state } = rig(wanted, (name) => name !== "z" || refusals-- > 0);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(wanted.set).toEqual(keys);
  expect(state.tried.length).toBeLessThan(600 + 1300);
});

test("a failure is forgotten once the plan no longer wants the write", async () => {
  const wanted = { set: ["a0"] };
  const { executor, state } = rig(wanted, () => true);
  await vi.advanceTimersByTimeAsync(100);
  expect(state.failures).toHaveLength(1);
  wanted.set = [];
  executor.enqueue("set");
  await vi.runAllTimersAsync();
  expect(state.failures).toEqual([]);
});

test.each([
  { errors: "conflicts", result: { status: "stale" } },
  {
    errors: "refusals",
    result: { status: "failed", error: new ApiError(403, "Forbidden", "no") },
  },
  {
    errors: "outages",
    result: { status: "failed", error: new ApiError(503, "Unavailable", "no") },
  },
])(
  "$errors back off, even if the plan offers one write only while another is not under way",
  async ({ result }) => {
    const underWay = new Set<string>();
    let tries = 0;
    const executor = new Executor({
      clock: { ...systemClock, now: () => Date.now() },
      concurrency: 4,
      mayWrite: () => true,
      isThrottled: () => false,
      isFlooding: () => false,
      workOf() {
        const uids = underWay.size > 0 ? [] : ["quick", "slow"];
        const actions = uids.map((uid) => ({
          verb: "delete",
          target: { uid, name: uid, resource: { kind: "Pod" } },
        }));
        return { actions: actions, wakeAt: Infinity };
      },
      async perform({ target: { uid } }) {
        tries++;
        underWay.add(uid);
        await new Promise((resolve) => setTimeout(resolve, uid === "slow" ? 70 : 30));
        underWay.delete(uid);
        return result;
      },
      onSettled() {},
      onFailures() {},
    });
    setInterval(() => executor.enqueue("s"), 10);
    await vi.advanceTimersByTimeAsync(20_000);
    expect(tries).toBeLessThan(50);
    expect(tries).toBeGreaterThan(10);
  },
);

test("stopping waits for the writes in flight, and starts no more", async () => {
  const { executor, state } = rig({ set: names("a", 100) });
  await vi.advanceTimersByTimeAsync(5);
  const stopped = executor.stop().then(() => state.inFlight);
  await vi.runAllTimersAsync();
  expect(await stopped).toBe(0);
  expect(state.tried).toHaveLength(4);
});

test("a batch of new sets is served in order, and a set that comes later does not wait for it", async () => {
  const batch = names("b", 300);
  const wanted = Object.fromEntries(batch.map((name) => [`team/new-${name}`, [name]]));
  const { executor, state } = rig(wanted, undefined, { concurrency: 1, takes: () => 100 });
  for (const late of ["l0", "l1"]) {
    await vi.advanceTimersByTimeAsync(6000);
    wanted[`team/new-${late}`] = [late];
    executor.enqueueNew(`team/new-${late}`);
    await vi.advanceTimersByTimeAsync(500);
    expect(state.tried).toContain(late);
  }
  await vi.advanceTimersByTimeAsync(60_000);
  expect(state.tried.filter((name) => name[0] === "b")).toEqual(batch);
});

// Reporting a failure changes the plan, so one that came and went with the plan could do so for ever.
test("a failure that the plan dropped is reported again only once the write fails again", async () => {
  const wanted = { set: ["a0", "b0"] };
  const takes = (name: string) => (name === "b0" ? 60_000 : 10);
  const { executor, state } = rig(wanted, (name) => name === "a0", { takes });
  const want = async (...names: string[]) => {
    wanted.set = names;
    executor.enqueue("set");
    await vi.advanceTimersByTimeAsync(25);
    return state.failures.length;
  };
  await vi.advanceTimersByTimeAsync(25);
  expect([await want("a0"), await want(), await want("a0")]).toEqual([1, 0, 0]);
  await vi.advanceTimersByTimeAsync(1000);
  expect(state.failures).toHaveLength(1);
});
