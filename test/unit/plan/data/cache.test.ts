import fc from "fast-check";
import { expect, test } from "vitest";
import { PlanCache } from "../../../../src/plan/data/cache.ts";
import { SparseArray } from "../../../../src/plan/data/sparse-array.ts";

test("a fold of a sparse array revisits only the path that changed", () => {
  const edits = fc.array(fc.tuple(fc.nat(5000), fc.option(fc.nat(9), { nil: undefined })), {
    size: "medium",
  });
  fc.assert(
    fc.property(edits, (history) => {
      const cache = new PlanCache();
      const model = new Map();
      let array: SparseArray<number> = SparseArray.empty;
      for (const [index, value] of history) {
        array = array.with(index, value);
        if (value === undefined) model.delete(index);
        else model.set(index, value);
        let leaves = 0;
        const { sum } = cache.fold(array, {
          name: "sum",
          inputs: [],
          now: 0,
          leaf: (it, at) => ({ sum: it * at, visit: leaves++ }),
          merge: (parts) => ({ sum: parts.reduce((total, part) => total + part.sum, 0) }),
        });
        expect(sum).toBe([...model].reduce((total, [at, it]) => total + it * at, 0));
        expect(leaves).toBeLessThanOrEqual(1);
      }
      const indices = [...Array(5001).keys()];
      expect([...array.vacancies(5001)]).toEqual(indices.filter((index) => !model.has(index)));
      expect([...array.values()]).toEqual(indices.flatMap((index) => model.get(index) ?? []));
    }),
    { numRuns: 30 },
  );
});

function counting(length: number) {
  let array: SparseArray<number> = SparseArray.empty;
  for (let index = 0; index < length; index++) array = array.with(index, 1);
  const fold = {
    name: "sum",
    inputs: [],
    now: 0,
    leaves: 0,
    leaf(sum) {
      fold.leaves++;
      return { sum };
    },
    merge: (parts) => ({ sum: parts.reduce((sum, part) => sum + part.sum, 0) }),
  };
  return { array, fold, cache: new PlanCache() };
}

test("a fold that runs out of budget resumes, repeats nothing, and sees edits made meanwhile", () => {
  let { array, fold, cache } = counting(1000);
  const attempt = () => cache.within({ left: 400 }, () => cache.fold(array, fold));
  expect([attempt(), fold.leaves]).toEqual([undefined, 400]);
  array = array.with(0, 5);
  expect([attempt(), attempt(), fold.leaves]).toEqual([undefined, { sum: 1004 }, 1001]);
});

test("nothing that rests on an unfinished fold is kept", () => {
  const { array, fold, cache } = counting(10);
  const total = () => cache.memo("total", array, [], () => cache.fold(array, fold).sum);
  expect([cache.within({ left: 3 }, total), total()]).toEqual([undefined, 10]);
});

test("an error passes, and leaves no budget behind", () => {
  const { array, fold, cache } = counting(10);
  expect(() => cache.within({ left: 1 }, () => JSON.parse("{"))).toThrow(SyntaxError);
  expect(cache.fold(array, fold)).toEqual({ sum: 10 });
});

test("a new cache is cold", () => {
  const { array, fold, cache } = counting(10);
  for (const each of [cache, cache, new PlanCache()]) each.fold(array, fold);
  expect(fold.leaves).toBe(20);
});

test("of recent results, only the latest are kept", () => {
  const cache = new PlanCache();
  const owners = Array.from({ length: 2000 }, () => ({}));
  for (const owner of owners) cache.recent("it", owner, [], () => "first");
  expect(cache.recent("it", owners[1600], [], () => "again")).toBe("first");
  expect(cache.recent("it", owners[0], [], () => "again")).toBe("again");
});
