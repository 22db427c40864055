import { expect, test } from "vitest";
import { evictionWarning } from "../../../../src/backends/kai-staleness.ts";
import { fitSetStatus } from "../../../../src/plan/set/status.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { kstatusOf } from "../../../support/kstatus.ts";
import { World } from "../../../support/plan-world.ts";

const rollingUpdate = { progressDeadline: "1m" };
const cliques = [clique("a", 2, { minAvailable: 1, rollingUpdate })];
const invalid = [clique("a", 2, { minAvailable: 3 })];
const running = (replicas = 1) => World.running(setOf("w", { cliques }, replicas));
const stalled = (world: World) => world.condition("PodCliqueSet", "w", "Stalled");

/** The answers that the set's statuses get over the next while, without repeats. */
function answers(world: World, seconds = 5): string[] {
  const seen: string[] = [];
  const look = () => {
    const set = world.get("PodCliqueSet");
    if (set.status && kstatusOf(set) !== seen.at(-1)) seen.push(kstatusOf(set));
  };
  look();
  world.settle(seconds, look);
  return seen;
}

function stuck(): World {
  const world = running();
  world.newPods = "starting";
  expect(answers(world.edit("2", "a"), 120)).toEqual(["InProgress", "Failed"]);
  expect(stalled(world)).toBe("True/ProgressDeadlineExceeded");
  return world;
}

test("a new set is in progress until it is Ready", () => {
  const world = new World(setOf("w", { cliques }));
  world.newPods = "starting";
  expect(answers(world)).toEqual(["InProgress"]);
  expect(answers(world.turn("ready", "w-0-a-0"))).toEqual(["InProgress", "Current"]);
  expect(stalled(world)).toBeUndefined();
});

test("a set whose edit overtakes its first status is in progress", () => {
  const world = new World(setOf("w", { cliques }));
  world.newPods = "pending";
  while (world.step());
  expect(answers(world.edit("2", "a"))).toEqual(["InProgress"]);
});

test.for([{}, { type: "Coherent" }, { type: "OnDelete" }, { partition: 1 }, { paused: true }])(
  "an edit under %o is in progress until it has gone as far as it may",
  (updateStrategy) => {
    const world = World.running(setOf("w", { cliques: [clique("a", 2)] }, 2));
    world.setSpec({ updateStrategy }).edit("2", "a");
    expect(answers(world, 30)).toEqual(["InProgress", "Current"]);
  },
);

test.for<[string, (world: World) => World]>([
  ["its pod turns Ready", (world) => world.turn("ready", ...world.podsAt("2"))],
  ["it is paused", (world) => world.setSpec({ updateStrategy: { paused: true } })],
  ["it is edited again", (world) => world.edit("3", "a")],
  ["it is reverted", (world) => world.setSpec({ template: { cliques } })],
])("a missed deadline fails the set until %s", ([, mend]) => {
  const world = stuck();
  world.newPods = "ready";
  const { generation } = world.get("PodCliqueSet").metadata;
  const seen = answers(mend(world), 30);
  expect(seen.at(-1)).toBe("Current");
  expect(stalled(world)).toBeUndefined();
  // The failure of an earlier generation must not end the wait for the edit that mends it.
  if (world.get("PodCliqueSet").metadata.generation > generation)
    expect(seen).not.toContain("Failed");
});

test.for([
  ["new", () => new World(setOf("w", { cliques: invalid }))],
  ["running", () => running().setSpec({ template: { cliques: invalid } })],
  ["stuck", () => stuck().setSpec({ template: { cliques: invalid } })],
] as const)("a %s set fails while it is invalid", ([, make]) => {
  const world = make();
  expect(answers(world).at(-1)).toBe("Failed");
  expect(stalled(world)).toBe("True/Invalid");
  expect(world.message("PodCliqueSet", "w", "Stalled")).toContain("minAvailable");
  world.newPods = "ready";
  expect(answers(world.setSpec({ template: { cliques } }), 30)).toEqual(["InProgress", "Current"]);
  expect(stalled(world)).toBeUndefined();
});

/** The status of a stuck set with long names, large counts and every list full. */
function largestStatus(message: string, warning: object[]) {
  const { status } = stuck().get("PodCliqueSet");
  const [big, time] = [100_000, status.updateProgress.updateStartedAt];
  const text = JSON.stringify(status, (_, it) => (typeof it === "number" ? big : it));
  const large = JSON.parse(text.replace(/\bw\b/g, "n".repeat(10)));
  const roles = Array.from({ length: 8 }, (_, index) => [`${"r".repeat(30)}${index}`, 1000]);
  const turn = { replicaIndex: big, updateStartedAt: time };
  const topology = {
    type: "TopologyLevelsUnavailable",
    reason: "ClusterTopologyLevelsUnavailable",
  };
  const blocked = { type: "Blocked", reason: "ClaimTerminating" };
  const conditions = [...large.conditions, topology, blocked].map((it) => ({ ...it, message }));
  return {
    ...large,
    updateProgress: {
      ...large.updateProgress,
      currentlyUpdating: Array(5).fill(turn),
      replicasWithRoom: big,
      unitsWithRoom: Object.fromEntries(roles),
    },
    conditions: [...conditions, ...warning].map((it) => ({
      ...it,
      status: "Unknown",
      lastTransitionTime: time,
    })),
    lastErrors: [
      { code: "ERR_CREATE_HORIZONTALPODAUTOSCALER", description: message, observedAt: time },
    ],
  };
}

test.for([20, 40, 1000])("the largest status stays under 2 KiB with messages of %i", (length) => {
  const warning = { type: "StaleGangEviction", ...evictionWarning("Enabled") };
  for (const warnings of [[], [warning]]) {
    const status = fitSetStatus(largestStatus("m".repeat(length), warnings));
    expect(status.conditions.filter(({ type }) => type !== "Blocked")).toHaveLength(
      4 + warnings.length,
    );
    expect(JSON.stringify(status).length).toBeLessThan(2048);
  }
});
