import { expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { workload } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

function selected(world: World, selector: string): string[] {
  const terms = selector.split(",").map((term) => term.split("="));
  const matches = (labels) => terms.every(([key, value]) => labels[key] === value);
  return world.names("Pod").filter((it) => matches(world.get("Pod", it).metadata.labels));
}
const ofSet = (world: World) => selected(world, world.get("PodCliqueSet").status.hpaPodSelector);
const ofGroup = (world: World) =>
  selected(world, world.get("PodCliqueScalingGroup", "w-0-x").status.selector);
const running = () => World.running(workload("elastic")).setSpec({ replicas: 2 }).settle();

test.each([
  { after: "a deploy", change: () => {}, first: "w-0-a-0" },
  { after: "an update", change: (it) => it.edit("2", "a"), first: "w-0-a-0" },
  {
    after: "a scale-in that drops it",
    change: (it) => it.turn("crashing", "w-0-a-0").scale("PodClique", "w-0-a", 1),
    first: "w-0-a-1",
  },
  {
    after: "its clique goes idle",
    change: (it) => it.scale("PodClique", "w-0-a", 0),
    first: "w-0-x-0-b-0",
  },
  {
    after: "that wakes again",
    change: (it) => it.scale("PodClique", "w-0-a", 0).settle().scale("PodClique", "w-0-a", 2),
    first: "w-0-a-0",
  },
])("a set selects one pod of each replica after $after", ({ change, first }) => {
  const world = running();
  change(world);
  expect(ofSet(world.settle(10))).toEqual([first, "w-1-a-0"]);
});

test("pods that were made without the label get it, and none restarts", () => {
  const world = running().forget();
  world.patch("Pod", "w-0-a-0", { metadata: { labels: { [Label.representative]: null } } });
  expect(world.settle().writes).toEqual(["patch Pod w-0-a-0"]);
  expect(ofSet(world)).toEqual(["w-0-a-0", "w-1-a-0"]);
});

test("a group selects the first pod of each replica, which outlasts a member's scale-in", () => {
  const world = running();
  expect(ofGroup(world)).toEqual(["w-0-x-0-b-0", "w-0-x-1-b-0"]);
  world.scale("PodClique", "w-0-x-0-b", 0).turn("crashing", "w-0-x-0-c-0");
  world.scale("PodClique", "w-0-x-0-c", 1).settle();
  expect(ofGroup(world)).toEqual(["w-0-x-0-c-0", "w-0-x-1-b-0"]);
});
