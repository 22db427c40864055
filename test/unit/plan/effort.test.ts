import { expect, test } from "vitest";
import { withEffort } from "../../../src/plan/data/effort.ts";
import { Slots } from "../../../src/plan/data/slots.ts";

test("a fold that runs out of effort resumes, repeats nothing, and sees edits made meanwhile", () => {
  let slots: Slots<number> = Slots.empty;
  for (let index = 0; index < 1000; index++) slots = slots.with(index, 1);
  let leaves = 0;
  const fold = {
    inputs: [],
    now: 0,
    leaf(sum) {
      leaves++;
      return { sum };
    },
    merge: (parts) => ({ sum: parts.reduce((sum, part) => sum + part.sum, 0) }),
  };
  const attempt = () => withEffort(400, () => slots.fold(fold));
  expect([attempt(), leaves]).toEqual([undefined, 400]);
  slots = slots.with(0, 5);
  expect([attempt(), attempt(), leaves]).toEqual([undefined, { sum: 1004 }, 1001]);
});

test("other errors pass, and lift the limit", () => {
  expect(() => withEffort(1, () => JSON.parse("{"))).toThrow(SyntaxError);
  const fold = { inputs: [], now: 0, leaf: () => ({}), merge: () => ({}) };
  expect(Slots.empty.with(0, 1).with(1, 1).fold(fold)).toEqual({});
});
