import { expect, test } from "vitest";
import { WorkQueue } from "../../../src/kube/workqueue.ts";

/** `a/1:x` is the key `a/1` in the batch `x`. */
function fill(queue, entries) {
  for (const entry of entries.split(" ")) {
    queue.add(...entry.split(":"));
  }
}

function drain(queue) {
  const keys = [];
  while (queue.hasNext) keys.push(queue.take().key);
  return keys.join(" ");
}

test.each([
  { rule: "a namespace's keys go in order", added: "a/2 a/1 a/3", taken: "a/2 a/1 a/3" },
  { rule: "a waiting key keeps its place", added: "a/1 a/2 a/1 a/1:x", taken: "a/1 a/2" },
  { rule: "namespaces alternate", added: "a/1 a/2 a/3 b/1 b/2", taken: "a/1 b/1 a/2 b/2 a/3" },
  { rule: "a batch has one place", added: "a/1:x a/2:x a/3 a/4", taken: "a/1 a/3 a/4 a/2" },
  {
    rule: "batches share that place",
    added: "a/1:p a/2:p a/3:q a/4",
    taken: "a/1 a/4 a/3 a/2",
  },
  {
    rule: "batches give a namespace no further place",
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

test("batches that may not be served hold up no other key, and keep their place", () => {
  let paused = true;
  const queue = new WorkQueue((_namespace, inBatch) => !(paused && inBatch));
  fill(queue, "a/1:x a/2 a/3");
  expect(drain(queue)).toBe("a/2 a/3");
  fill(queue, "a/2");
  paused = false;
  expect(drain(queue)).toBe("a/1 a/2");
});
