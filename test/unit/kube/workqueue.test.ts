import { expect, test } from "vitest";
import { WorkQueue } from "../../../src/kube/workqueue.ts";

/** `a/1:x:y` is the key `a/1` in the flows `x` and `y`. */
function fill(queue, entries) {
  for (const entry of entries.split(" ")) {
    const [key, ...flows] = entry.split(":");
    queue.add(key, flows);
  }
}

function drain(queue) {
  const keys = [];
  while (queue.hasNext) keys.push(queue.take());
  return keys.join(" ");
}

test.each([
  { rule: "a namespace's keys go in order", added: "a/2 a/1 a/3", taken: "a/2 a/1 a/3" },
  { rule: "a waiting key keeps its place", added: "a/1 a/2 a/1 a/1:x", taken: "a/1 a/2" },
  { rule: "namespaces alternate", added: "a/1 a/2 a/3 b/1 b/2", taken: "a/1 b/1 a/2 b/2 a/3" },
  { rule: "a flow has one place", added: "a/1:x a/2:x a/3 a/4", taken: "a/1 a/3 a/4 a/2" },
  {
    rule: "flows within a flow share its place",
    added: "a/1:x:p a/2:x:p a/3:x:q a/4",
    taken: "a/1 a/4 a/3 a/2",
  },
  {
    rule: "flows give a namespace no further place",
    added: "a/1:x a/2:y b/1",
    taken: "a/1 b/1 a/2",
  },
])("$rule", ({ added, taken }) => {
  const queue = new WorkQueue(() => true);
  fill(queue, added);
  expect(queue.size).toBe(taken.split(" ").length);
  expect(drain(queue)).toBe(taken);
  expect([queue.size, queue.take()]).toEqual([0, undefined]);
});

test("a namespace that is not ready is passed over, and keeps its place", () => {
  const ready = new Set(["b"]);
  const queue = new WorkQueue((namespace) => ready.has(namespace));
  fill(queue, "a/1 b/1 b/2");
  expect(drain(queue)).toBe("b/1 b/2");
  fill(queue, "b/1");
  ready.add("a");
  expect(drain(queue)).toBe("a/1 b/1");
});
