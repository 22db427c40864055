import { expect, test } from "vitest";
import { join, ofSorts, unroll } from "../../../../src/plan/data/rope.ts";
import { RopeDiff } from "../../../../src/plan/data/rope-diff.ts";

const [a, b, c, d] = ["a", "b", "c", "d"].map((name) => ({ name }));

test("a part is skipped only if all its sorts are spent", () => {
  const rope = join([
    join([ofSorts(["x"], [a]), ofSorts(["y"], [b])]),
    join([ofSorts(["x"], [c]), [d]]),
  ]);
  expect([...unroll(rope, (sort) => sort === "x")]).toEqual([b, d]);
  expect([...unroll(rope)]).toEqual([a, b, c, d]);
});

test("a difference leaves shared parts unread, at whatever depth they now are", () => {
  let reads = 0;
  const shared = () => (reads++ === 0 ? [a, b] : []);
  const diff = new RopeDiff<{ name: string }>();
  expect(diff.next([shared, c])).toEqual({ added: [a, b, c], removed: [] });
  expect(diff.next([[[shared], d]])).toEqual({ added: [d], removed: [c] });
  expect(diff.next([a, d])).toEqual({ added: [], removed: [b] });
  expect(diff.next([])).toEqual({ added: [], removed: [a, d] });
  expect(reads).toBe(1);
});
