import { describe, expect, test } from "vitest";
import { pods } from "../../../../src/api/kubernetes/index.ts";
import { Annotation, restartRequest } from "../../../../src/api/labels.ts";
import { ownedChanges } from "../../../../src/operator/admission/owned-fields.ts";
import type { Action } from "../../../../src/plan/actions/actions.ts";
import { unroll } from "../../../../src/plan/data/rope.ts";
import { timestamp } from "../../../../src/plan/data/text.ts";
import { mergePatch } from "../../../sim/model/json.ts";
import { World } from "../../../support/plan-world.ts";
import {
  afterStart,
  editGroup,
  engine,
  onPodRestart,
  restartContainer,
  runningEngine,
} from "../../../support/restarts.ts";

const [leader, worker] = ["w-0-x-1-l-0", "w-0-x-1-k-0"];
const second = [worker, leader];
const everyPod = ["w-0-a-0", "w-0-a-1", "w-0-x-0-k-0", "w-0-x-0-l-0", ...second];

const inGroup = (fields = {}) => runningEngine({ ...onPodRestart, ...fields });
const inSet = (fields = {}) => runningEngine({}, { ...onPodRestart, ...fields });
const crash = (world: World, pod = worker) => restartContainer(world, pod);
const created = (world: World, seconds = 5) =>
  world.forget().settle(seconds).wrote("create Pod").sort();
const events = (world: World) =>
  [...unroll<Action>(world.plan().work)].flatMap(({ event }) => event?.message ?? []);
const degraded = (world: World) => world.condition("PodCliqueSet", "w", "Degraded");
const request = (world: World, kind: string, name: string) =>
  world.patch(kind, name, { metadata: { annotations: { [restartRequest]: "now" } } });
const gated = (world: World) =>
  world.names("Pod").filter((it) => world.get("Pod", it).spec.schedulingGates);

test.each([
  {
    rule: "without a policy, a container restarts alone",
    given: () => crash(runningEngine({})),
    made: [],
  },
  {
    rule: "a container's restart takes its group replica",
    given: () => crash(inGroup()),
    made: second,
  },
  {
    rule: "so does an init container's",
    given: () => restartContainer(inGroup(), worker, "fetch"),
    made: second,
  },
  {
    rule: "but not the startup wait's",
    given: () => restartContainer(inGroup(), worker, "grove-initc"),
    made: [],
  },
  {
    rule: "a pod that is being deleted does",
    given: () => inGroup().turn("terminating", worker),
    made: second,
  },
  { rule: "a Failed pod does", given: () => inGroup().turn("failed", worker), made: second },
  {
    rule: "a pod that vanished unseen does",
    given: () => inGroup().remove("Pod", worker).restart(),
    made: second,
  },
  {
    rule: "a deleted member does",
    given: () => inGroup().remove("PodClique", "w-0-x-1-k"),
    made: second,
  },
  { rule: "lost readiness does not", given: () => inGroup().turn("unready", worker), made: [] },
  {
    rule: "two pods that fail together cause one restart",
    given: () => crash(inGroup()).remove("Pod", leader),
    made: second,
  },
  {
    rule: "a group's policy leaves other cliques alone",
    given: () => crash(inGroup(), "w-0-a-0"),
    made: [],
  },
  {
    rule: "the set's policy takes the set replica",
    given: () => crash(inSet(), "w-0-a-0"),
    made: everyPod,
  },
  { rule: "for a member's pod too", given: () => inSet().remove("Pod", worker), made: everyPod },
  {
    rule: "with both, the nearer one acts",
    given: () => crash(runningEngine(onPodRestart, onPodRestart)),
    made: second,
  },
  {
    rule: "and the set's on what is in no group",
    given: () => crash(runningEngine(onPodRestart, onPodRestart), "w-0-a-1"),
    made: everyPod,
  },
  {
    rule: "turning the policy on forgives earlier restarts",
    given: () => editGroup(crash(runningEngine({})).settle(), onPodRestart),
    made: [],
  },
  {
    rule: "but not later ones",
    given: () => crash(editGroup(runningEngine({}), onPodRestart).settle()),
    made: second,
  },
  {
    rule: "turning it off ends restarts",
    given: () => crash(editGroup(inGroup(), { restartPolicy: "None" })),
    made: [],
  },
  {
    rule: "a clique's scale-in is no failure",
    given: () => inSet().scale("PodClique", "w-0-a", 1),
    made: [],
  },
  {
    rule: "nor is a group's",
    given: () => inSet().scale("PodCliqueScalingGroup", "w-0-x", 1),
    made: [],
  },
  {
    rule: "nor a scale-out",
    given: () => inSet().scale("PodClique", "w-0-a", 3),
    made: ["w-0-a-2"],
  },
  {
    rule: "nor a scale-in that is taken back as soon as its pod has gone",
    given: () => {
      const world = inSet().scale("PodClique", "w-0-a", 1);
      return world.stepUntil(() => !world.get("Pod", "w-0-a-1")).scale("PodClique", "w-0-a", 2);
    },
    made: ["w-0-a-1"],
  },
  {
    rule: "nor a clique's update",
    given: () => inSet().edit("2", "a"),
    made: ["w-0-a-0", "w-0-a-1"],
  },
  { rule: "nor a group's", given: () => inSet().edit("2", "k"), made: everyPod.slice(2) },
  {
    rule: "nor a surge",
    given: () => inGroup({ rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }).edit("2", "k"),
    made: [...everyPod.slice(2), "w-0-x-2-k-0", "w-0-x-2-l-0"],
  },
  {
    rule: "after an update, a lost pod counts again",
    given: () => inSet().edit("2", "a").settle().remove("Pod", "w-0-a-0"),
    made: everyPod,
  },
  {
    rule: "a request needs no policy",
    given: () => request(runningEngine({}), "PodClique", "w-0-x-1-k"),
    made: second,
  },
  {
    rule: "on a group, it is for the set replica",
    given: () => request(runningEngine({}), "PodCliqueScalingGroup", "w-0-x"),
    made: everyPod,
  },
  {
    rule: "a request and a failure make one restart",
    given: () => crash(request(inGroup(), "PodClique", "w-0-x-1-k")),
    made: second,
  },
])("$rule", ({ given, made }) => {
  expect(created(given(), 60)).toEqual(made);
});

test.each([
  { level: "group", given: inGroup, made: second },
  { level: "set", given: inSet, made: everyPod },
])(
  "one failure is one restart of a $level replica, if the operator dies after each write",
  ({ given, made }) => {
    const world = crash(given());
    for (let seconds = 0; seconds < 60; ) {
      let writes = 0;
      if (!world.restart().step(() => writes++ === 0)) world.now += ++seconds * 1000;
    }
    expect(world.wrote("create Pod").sort()).toEqual(made);
  },
);

test("the event names the pod and its exit", () => {
  const world = crash(inGroup({ maxGroupRestarts: 3 }));
  const { name } = world.get("Pod", worker).metadata;
  expect(events(world)).toEqual([
    `Restarting all pods of w-0-x-1: pod ${name} restarted: container main exited with code 137 (OOMKilled) (restart 1 of 3)`,
  ]);
  const conditions = [
    { type: "DisruptionTarget", status: "True", reason: "PreemptionByScheduler" },
  ];
  const preempted = inGroup().patch("Pod", worker, { status: { conditions } });
  expect(events(preempted.turn("terminating", worker))[0]).toContain(
    `pod ${name} was deleted (PreemptionByScheduler)`,
  );
});

test("restarts back off from 10 s to 5 min, and start afresh after 10 min", () => {
  const world = inGroup();
  const wait = () => {
    const failedAt = crash(world.forget()).now;
    world.stepUntil(() => world.wrote("create Pod").length === 2);
    const seconds = (world.now - failedAt) / 1000;
    world.settle(1);
    return seconds;
  };
  expect(Array.from({ length: 8 }, wait)).toEqual([0, 9, 19, 39, 79, 159, 299, 299]);
  world.settle(600);
  expect([wait(), wait()]).toEqual([0, 9]);
});

test.each([
  ["group", () => engine({ ...onPodRestart, replicas: 1 })],
  ["set", () => engine({}, onPodRestart)],
])("the restarts of a %s do not keep a failing replica from an update for ever", (_, manifest) => {
  const world = new World(manifest()).setSpec({ replicas: 2 }).settle();
  world.newPods = "starting";
  // The first set replica keeps the turn.
  world.edit("2", "k").settle();
  const pod = "w-1-x-0-k-0";
  for (let minute = 0; minute < 30 && !world.podsAt("2").includes(pod); minute++) {
    if (world.get("Pod", pod)?.status?.containerStatuses?.[0].restartCount === undefined) {
      const [status] = crash(world, pod).get("Pod", pod).status.containerStatuses;
      world.patch("Pod", pod, { status: { containerStatuses: [{ ...status, ready: false }] } });
    }
    world.settle(60);
  }
  expect(world.podsAt("2")).toContain(pod);
});

test("during a back-off, a lost pod is not replaced beside its old peers", () => {
  const world = crash(inGroup()).settle(1).remove("Pod", worker);
  expect(created(world, 5)).toEqual([]);
  expect(created(world.restart(), 5)).toEqual(second);
});

describe("new pods stay at the gate", () => {
  /** The worker's old pod, under a hostname of its own so that the world keeps it. */
  function withOldPod(world: World, status = {}) {
    const old = world.get("Pod", worker);
    const metadata = {
      ...old.metadata,
      name: "old",
      deletionTimestamp: timestamp(world.now + 20_000),
    };
    const spec = { ...old.spec, hostname: "w-0-x-1-k-7" };
    world.create(pods, { ...old, metadata, spec, status: { ...old.status, ...status } });
    return crash(world, leader).settle();
  }

  test.each([
    { level: "group", given: inGroup, waiting: second },
    { level: "set", given: inSet, waiting: everyPod },
  ])("until the $level replica's old pods are gone", ({ given, waiting }) => {
    const world = withOldPod(given());
    expect(gated(world)).toEqual(waiting);
    expect(gated(world.remove("Pod", "w-0-x-1-k-7").settle())).toEqual([]);
  });

  test("for at most 30 s past the grace period", () => {
    const world = withOldPod(inGroup());
    expect(gated(world.settle(40))).toEqual(second);
    expect(gated(world.settle(10))).toEqual([]);
  });

  test("but not for a pod on a lost node", () => {
    const conditions = [
      { type: "Ready", status: "False" },
      { type: "ContainersReady", status: "True" },
    ];
    expect(gated(withOldPod(inGroup(), { conditions }))).toEqual([]);
  });
});

describe("RecreateGroupAfterStart", () => {
  function pulling() {
    const world = request(runningEngine(afterStart), "PodClique", "w-0-x-1-k");
    world.newPods = "pending";
    world.settle().newPods = "ready";
    world.turn("ready", leader).turn("starting", worker);
    return world.patch("Pod", worker, { status: { phase: "Pending" } }).settle();
  }

  test("replaces a pod singly while another is Pending", () => {
    const world = pulling().remove("Pod", leader);
    expect(created(world)).toEqual([leader]);
    expect(created(world.turn("ready", worker))).toEqual([]);
    expect(created(world.remove("Pod", leader))).toEqual(second);
  });

  test("puts a container's restart off until none is", () => {
    const world = crash(pulling(), leader);
    expect(created(world, 60)).toEqual([]);
    expect(created(world.turn("ready", worker), 60)).toEqual(second);
  });
});

describe.each([
  { level: "group", given: inGroup, made: second, holder: "w-0-x-1-l" },
  { level: "set", given: inSet, made: everyPod, holder: "w-0-a" },
])("a $level replica's spent budget", ({ given, made, holder }) => {
  const spent = () => crash(crash(given({ maxGroupRestarts: 1 })).settle(3600)).settle();

  test("leaves the pods, replaces a lost one singly, and says so", () => {
    const world = spent();
    expect(degraded(world)).toBe("True/ReplicaRestartBudgetExceeded");
    expect(created(world.remove("Pod", leader), 3600)).toEqual([leader]);
    expect(world.message("PodCliqueSet", "w", "Degraded")).toMatch(
      /used up its maxGroupRestarts of 1, and pod w-0-x-1-k-\d+ restarted/,
    );
  });

  test("of 0 keeps the loss of a pod on record", () => {
    const world = given({ maxGroupRestarts: 0 }).remove("Pod", worker);
    expect(events(world)).toEqual([expect.stringContaining("no restart follows")]);
    expect(created(world)).toEqual([worker]);
    expect(degraded(world.restart().settle())).toBeDefined();
  });

  test.each([
    { by: "a new revision", resume: (it: World) => it.edit("2", "a", "l", "k") },
    {
      by: "an undo",
      resume: (it: World) =>
        it
          .edit("2", "k")
          .settle(60)
          .setSpec({ template: { cliques: engine({}).spec.template.cliques } }),
    },
    { by: "a request", resume: (it: World) => request(it, "PodClique", holder) },
  ])("is renewed by $by", ({ resume }) => {
    const world = resume(spent()).settle(60);
    expect(degraded(world)).toBeUndefined();
    expect(created(crash(world))).toEqual(made);
  });

  test("is not renewed by an edit that is held back", () => {
    const world = spent()
      .setSpec({ updateStrategy: { paused: true } })
      .edit("2", "k");
    expect(created(world, 60)).toEqual([]);
    expect(degraded(world)).toBeDefined();
  });
});

describe.each([
  { level: "group", given: inGroup, made: second, holder: "w-0-x-1-l" },
  { level: "set", given: inSet, made: everyPod, holder: "w-0-a" },
])("a $level replica's restart keeps its revision", ({ given, made, holder }) => {
  test.each([{ paused: true }, { partition: 1 }])("under %o", (updateStrategy) => {
    const world = given().setSpec({ updateStrategy }).edit("2", "a", "l", "k").settle();
    expect(created(crash(world))).toEqual(made);
    expect(created(request(world, "PodClique", holder))).toEqual(made);
    expect(world.podsAt("2")).toEqual([]);
  });

  test("while the new one has not served", () => {
    const world = given();
    world.newPods = "starting";
    const updated = world.edit("2", "l", "k").settle().podsAt("2");
    const other = updated.includes(worker) ? "w-0-x-0-k-0" : worker;
    expect(created(crash(world, other))).toContain(other);
    expect(world.podsAt("2")).toEqual(updated);
  });
});

test("a new replica that fails during its update causes no gang termination", () => {
  const world = runningEngine({ ...onPodRestart, minAvailable: 2 }, { terminationDelay: "1m" });
  world.newPods = "crashing";
  const [updated = ""] = world.edit("2", "k").settle().podsAt("2");
  expect(created(crash(world, updated), 600)).toHaveLength(2);
});

test("a new revision resumes spent set replicas in turn, even under a budget of 0", () => {
  const world = inSet({ maxGroupRestarts: 0 }).setSpec({ replicas: 2 }).settle();
  crash(crash(world), "w-1-x-1-k-0").settle().newPods = "starting";
  expect(new Set(created(world.edit("2", "a"), 60))).toEqual(new Set(everyPod));
  world.newPods = "ready";
  expect(degraded(world.turn("ready", ...everyPod).settle(60))).toBeUndefined();
});

test("the authorizer lets a user ask for a restart, but not change the count", () => {
  const clique = inGroup().get("PodClique", "w-0-x-1-l");
  const changesBy = (key: string) =>
    ownedChanges(
      "PodClique",
      clique,
      mergePatch(clique, { metadata: { annotations: { [key]: "1" } } }),
    );
  expect([changesBy(restartRequest).length, changesBy(Annotation.restarts).length]).toEqual([0, 1]);
});

test("a member that is deleted without its pods restarts nothing", () => {
  const world = inGroup();
  const metadata = { finalizers: ["orphan"], deletionTimestamp: timestamp(world.now) };
  expect(created(world.patch("PodClique", "w-0-x-1-k", { metadata }))).toEqual([]);
  world.patch("Pod", worker, { metadata: { ownerReferences: null } });
  expect(created(world.remove("PodClique", "w-0-x-1-k"))).toEqual([]);
});

test("a history that is not ours counts as none", () => {
  const annotations = { [Annotation.restarts]: '{"count":"many"' };
  const world = inGroup().patch("PodClique", "w-0-x-1-l", { metadata: { annotations } });
  expect(created(crash(world))).toEqual(second);
});
