import fc from "fast-check";
import { expect, test } from "vitest";
import { withDefaults } from "../../../../src/api/defaults.ts";
import { checkSet } from "../../../../src/api/validation/index.ts";
import { generatedNames, tangledSets } from "../../../support/tangled-sets.ts";
import { settings } from "../fixtures.ts";

test("a set is refused exactly when two of its generated names are equal at some index", () => {
  // The names hold no number but these, so no other index can collide.
  const indices = [0, 1];
  let collisions = 0;
  fc.assert(
    fc.property(tangledSets({ awkward: false }), (set) => {
      const lists = Object.values(generatedNames(set, [indices, indices, indices]));
      const collides = lists.some((names) => new Set(names).size < names.length);
      collisions += Number(collides);
      expect(checkSet(withDefaults(set), { settings }).faults.length > 0).toBe(collides);
    }),
    { numRuns: 3000 },
  );
  expect(collisions).toBeGreaterThan(15);
});
