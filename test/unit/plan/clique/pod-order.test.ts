import { expect, test } from "vitest";
import { fourPods } from "../../../support/plan-fixtures.ts";

test.each([
  { rule: "equal pods go from the highest index", given: fourPods, gone: ["w-0-a-3", "w-0-a-2"] },
  {
    rule: "a pod without a node goes before an unready one",
    given: () => fourPods().turn("starting", "w-0-a-1").turn("pending", "w-0-a-0"),
    gone: ["w-0-a-0", "w-0-a-1"],
  },
  {
    rule: "outdated pods go before current ones",
    given: () =>
      fourPods()
        .setSpec({ updateStrategy: { type: "OnDelete" } })
        .edit("2", "a")
        .settle()
        .remove("Pod", "w-0-a-3")
        .settle(),
    gone: ["w-0-a-2", "w-0-a-1"],
  },
])("in a scale-in, $rule", ({ given, gone }) => {
  expect(given().scale("PodClique", "w-0-a", 2).settle().wrote("delete Pod")).toEqual(gone);
});

test("in a scale-in, a terminating pod is never picked, and counts for nothing", () => {
  const world = fourPods().turn("terminating", "w-0-a-3").scale("PodClique", "w-0-a", 3).settle();
  expect(world.wrote("delete Pod")).toEqual([]);
  expect(world.get("PodClique", "w-0-a").status).toMatchObject({ replicas: 3, readyReplicas: 3 });
});
