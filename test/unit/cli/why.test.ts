import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { renderWhy } from "../../../src/cli/why/render.ts";
import { type CauseCode, causeCodes } from "../../../src/views/causes/cause.ts";
import { diagnose } from "../../../src/views/causes/diagnose.ts";
import { reportOn } from "../../../src/views/status/report.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";
import { loadedOf, textOf } from "./loaded.ts";

const pair = (replicas = 1) =>
  setOf("w", { cliques: [clique("a", 2, { minAvailable: 1 })] }, replicas);
const running = () => World.running(pair());

function explain(world: World, columns = 100) {
  const loaded = loadedOf(world);
  const report = reportOn(loaded);
  const causes = diagnose({ loaded, report, now: world.now, flags: " -n test" });
  return {
    codes: causes.map(({ code }) => code),
    text: textOf(renderWhy(report, causes, columns)),
  };
}

/** What a kubelet says of the one container of the pod `w-0-a-0`. */
function withContainer(status: object) {
  const containerStatuses = [{ name: "main", restartCount: 3, ready: false, ...status }];
  return running().patch("Pod", "w-0-a-0", { status: { conditions: [], containerStatuses } });
}

/** What built-in placement says of a gang that it does not release. */
function withGang(reason: string, message: string, status = "False") {
  const conditions = [{ type: "Scheduled", status, reason, message }];
  return running().patch("PodGang", "w-0", { status: { conditions } });
}

function withError(code: string, description: string) {
  return running().patch("PodCliqueSet", "w", { status: { lastErrors: [{ code, description }] } });
}

function updating(world: World, newPods: World["newPods"]) {
  world.newPods = newPods;
  return world.edit("2", "a").settle();
}

const cases: [name: string, world: () => World, codes: CauseCode[], words: RegExp][] = [
  [
    "a set that a finalizer holds",
    () =>
      running().patch("PodCliqueSet", "w", {
        metadata: { deletionTimestamp: "2030-01-01T00:00:00Z", finalizers: ["example.com/hold"] },
      }),
    ["Deleting"],
    /is being deleted.*example.com\/hold/,
  ],
  [
    "an edit that got past the webhooks",
    () =>
      running()
        .setSpec({ template: { cliques: [clique("b")] } })
        .settle(),
    ["Invalid"],
    /only keeps what already runs.*spec.template.cliques.*kubectl edit pcs w -n test/,
  ],
  [
    "a scale past the limit on pods",
    () =>
      World.running(setOf("w", { cliques: [clique("a", 3)] }))
        .setSpec({ replicas: 100_000 })
        .settle(),
    ["PastLimit"],
    /limit of 200000 pods.*kubectl scale podcliquesets w --replicas=1 -n test/,
  ],
  [
    "a claim template that is missing",
    () => {
      const resourceSharing = [{ name: "absent", scope: "AllReplicas" }] as const;
      return World.running(setOf("w", { cliques: [clique("a")], resourceSharing }));
    },
    ["Blocked"],
    /lacks something that the set needs.*absent/,
  ],
  [
    "a policy that refuses pods",
    () => withError("ERR_CREATE_POD", 'violates PodSecurity "restricted"'),
    ["WriteRefused"],
    /violates PodSecurity/,
  ],
  [
    "a policy that changes pods",
    () => withError("ERR_CREATE_POD_ALTERED", "spec.hostname was sent as"),
    ["WriteAltered"],
    /spec.hostname.*Exempt.*kubectl get mutatingwebhookconfigurations/,
  ],
  [
    "a plan that threw",
    () => withError("ERR_PLAN", "could not plan this set: a bug"),
    ["PlanFailed"],
    /leaves its pods as they are.*a bug/,
  ],
  [
    "a level that left the binding",
    () => withGang("TopologyLevelUnavailable", "rack is no level"),
    ["TopologyLevelUnavailable"],
    /gang w-0 must be packed in.*rack is no level/,
  ],
  [
    "nodes that the scheduler turned down",
    () => withGang("PlacementRefused", "volume node affinity conflict"),
    ["PlacementRefused"],
    /volume node affinity conflict.*-l grove.io\/podgang=w-0/,
  ],
  [
    "no room beyond the minimum",
    () =>
      withGang("PodGangScheduled", "its minimum is scheduled, but a pod of a needs 8 GPUs", "True"),
    ["NoRoom"],
    /no room for the pods of gang w-0 beyond the minimum.*needs 8 GPUs/,
  ],
  [
    "a pod that fits no node",
    () => {
      const refusal = { type: "PodScheduled", status: "False", reason: "Unschedulable" };
      const conditions = [{ ...refusal, message: "0/3 nodes are available" }];
      return running()
        .turn("pending", "w-0-a-0")
        .patch("Pod", "w-0-a-0", { status: { conditions } });
    },
    ["NoRoom"],
    /no room for 1 pod of a.*0\/3 nodes/,
  ],
  [
    "a Secret that is missing",
    () =>
      withContainer({
        state: {
          waiting: { reason: "CreateContainerConfigError", message: 'secret "hf" not found' },
        },
      }),
    ["CannotStart"],
    /secret "hf" not found/,
  ],
  [
    "a container that runs out of memory, between two back-offs",
    () =>
      withContainer({
        state: { running: {} },
        lastState: { terminated: { exitCode: 137, reason: "OOMKilled" } },
      }),
    ["CrashLoop"],
    /code 137 \(OOMKilled\).*Raise its memory limit/,
  ],
  [
    "a container that exited with code 0, and is loading again",
    () =>
      withContainer({
        restartCount: 1,
        started: false,
        state: { running: {} },
        lastState: { terminated: { exitCode: 0 } },
      }),
    ["CrashLoop"],
    /exited with code 0/,
  ],
  [
    "an evicted pod",
    () =>
      running().patch("Pod", "w-0-a-0", { status: { phase: "Failed", message: "low on disk" } }),
    ["PodStopped", "Creating"],
    /1 pod of a stopped.*low on disk/,
  ],
  [
    "a pod that outstays its grace period",
    () => {
      const world = running().turn("terminating", "w-0-a-0");
      world.now += 60_000;
      return world;
    },
    ["StuckTerminating", "Creating"],
    /still terminating after the grace period/,
  ],
  [
    "a scheduler that is silent",
    () => running().turn("pending", "w-0-a-0", "w-0-a-1"),
    ["WaitingForScheduler"],
    /2 pods of a wait for the scheduler/,
  ],
  [
    "a pod yet to be made",
    () => running().remove("Pod", "w-0-a-1"),
    ["Creating"],
    /a still lacks 1 pod/,
  ],
  [
    "an update between two steps",
    () => updating(running(), "starting").turn("ready", "w-0-a-0"),
    ["Updating"],
    /1 of 2 pods updated.*coppice rollout status w/,
  ],
  [
    "an update behind a replica that is down",
    () => {
      const world = World.running(pair(3)).setSpec({ updateStrategy: { partition: 1 } });
      return world.turn("starting", "w-0-a-0", "w-0-a-1").edit("2", "a").settle();
    },
    ["Starting", "BudgetSpent"],
    /spent the set's budget/,
  ],
];

test.for(cases)("%s", ([, world, codes, words]) => {
  const found = explain(world());
  expect(found.codes).toEqual(codes);
  expect(found.text.replace(/\s+/g, " ")).toMatch(words);
});

test("a set without replicas is told so, since that is the default", () => {
  expect(explain(World.running(pair(0))).text).toContain("spec.replicas is 0");
});

test("every cause has a test, and a row in the troubleshooting page", () => {
  const onCluster = readFileSync("test/cluster/cli/why.test.ts", "utf8");
  const page = readFileSync("docs/troubleshooting.md", "utf8");
  const here = cases.flatMap(([, , codes]) => codes);
  const untested = causeCodes.filter((it) => !here.includes(it) && !onCluster.includes(`"${it}"`));
  expect(untested).toEqual([]);
  expect(causeCodes.filter((code) => !page.includes(`| \`${code}\``))).toEqual([]);
});

test("a message can neither drive the terminal nor overflow it, and a command stays whole", () => {
  const message = `\x1b]0;title\x07\x9b2J\u202e ${"word ".repeat(40)}`;
  const world = withContainer({ state: { waiting: { reason: "ErrImagePull", message } } });
  const lines = explain(world, 50).text.split("\n");
  expect(lines.join("")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect(lines.filter((line) => line.length > 50)).toEqual([]);
  expect(lines.at(-1)).toMatch(/\$ kubectl describe pod w-0-a-\w+ -n test$/);
});
