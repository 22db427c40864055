import { expect, test } from "vitest";
import { Indices } from "../../../../src/plan/data/indices.ts";
import { SparseArray } from "../../../../src/plan/data/sparse-array.ts";

const all = Array.from({ length: 9 }, (_, index) => index);

test("ranks list the held indices and then the gaps, for every subset of seven", () => {
  for (let bits = 0; bits < 2 ** 7; bits++) {
    const held = all.filter((index) => bits & (1 << index));
    const order = [...held, ...all.filter((index) => !held.includes(index))];
    const indices = Indices.of(held.toReversed());
    expect([...indices]).toEqual(held);
    expect(all.map((rank) => indices.at(rank))).toEqual(order);
    expect(order.map((index) => indices.rank(index))).toEqual(all);
    expect(all.map((count) => indices.resized(count).text)).toEqual(
      all.map((count) => Indices.of(order.slice(0, count)).text),
    );
    expect([...(Indices.parse(indices.text, 7) ?? [-1])]).toEqual(held);
  }
});

test.each(["a", "1,1", "2,1", "3-2", "0-3,2", "-1", "1,", "0-100", "1e1"])(
  "%s is no list of indices below 100",
  (text) => expect(Indices.parse(text, 100)).toBeUndefined(),
);

test("vacancies among indices leave out the gaps", () => {
  const array = [0, 3, 17].reduce((it, index) => it.with(index, "x"), SparseArray.empty);
  expect([...array.vacanciesAmong(Indices.of([0, 1, 3, 17, 18, 300]))]).toEqual([1, 18, 300]);
});
