import { expect, test } from "vitest";
import { parseNeeds } from "../../../src/initc/flags.ts";

test("the flag may be repeated, short or a list", () => {
  expect(parseNeeds(["--podcliques=a:1,b:2", "-p", "c:3"])).toEqual([
    { clique: "a", count: 1 },
    { clique: "b", count: 2 },
    { clique: "c", count: 3 },
  ]);
});

test.each(["a", "a:0", "a:-1", "a:1.5", ":1", "a:1:2", "a=b:1", ""])("%j is refused", (entry) => {
  expect(() => parseNeeds([`--podcliques=${entry}`])).toThrow("a count above 0");
});
