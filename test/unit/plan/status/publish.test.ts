import { expect, test } from "vitest";
import { unroll } from "../../../../src/plan/data/rope.ts";
import { longestFirstStatusDelay } from "../../../../src/plan/spec/resolve.ts";
import { statusInterval } from "../../../../src/plan/status/publish.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("a set that waited long for its turn may still put off a passing status", () => {
  const world = new World(setOf("w", { cliques: [clique("a", 2)] }));
  world.now += 10 * longestFirstStatusDelay;
  world.step();
  const statuses = [...unroll(world.plan().work)].filter((it) => it.subresource === "status");
  expect(statuses).toMatchObject([{ canWaitUntil: world.now + longestFirstStatusDelay }]);
});

test("a first status that tells of a refused write is not put off", () => {
  const world = new World(setOf("w", { cliques: [clique("a", 2)] }));
  world.step();
  world.now += statusInterval;
  const failure = { code: "ERR_CREATE_POD", description: "over quota", observedAt: "" };
  world.note("PodCliqueSet", "w", { failure });
  const [write] = [...unroll(world.plan().work)].filter((it) => it.subresource === "status");
  expect(write.patch().status.lastErrors).toEqual([failure]);
  expect(write.canWaitUntil).toBeUndefined();
});
