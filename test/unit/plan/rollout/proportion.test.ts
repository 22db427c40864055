import { expect, test } from "vitest";
import { nextMove } from "../../../../src/plan/rollout/proportion.ts";

test.each([
  { rule: "a step comes first", left: [4, 7], next: { extras: [0, 0], minimums: [2, 1] } },
  { rule: "extras come between steps", left: [2, 6], next: { extras: [0, 5], minimums: [2, 1] } },
  { rule: "a step comes last", left: [2, 1], next: { extras: [0, 0], minimums: [2, 1] } },
])("$rule", ({ left, next }) => {
  const roles = [
    { desired: 4, minimum: 2, grouped: true },
    { desired: 7, minimum: 1, grouped: true },
  ];
  expect(nextMove(roles, left)).toEqual(next);
});
