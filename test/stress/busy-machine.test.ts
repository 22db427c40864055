import { availableParallelism, cpus } from "node:os";
import { Worker } from "node:worker_threads";
import { beforeAll, expect } from "vitest";
import { scaleAwayTheUpdatingReplica } from "../cluster/updates/scaled-away.ts";
import { scenarioTest as test } from "../support/scenario/scenario.ts";

// It rests only while other work queues for every core.
const spin = `
  const { availableParallelism, loadavg } = require("node:os");
  const cell = new Int32Array(new SharedArrayBuffer(4));
  for (;;) if (loadavg()[0] > 3 * availableParallelism()) Atomics.wait(cell, 0, 0, 1000);
`;

function cpuTimes() {
  const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);
  const times = cpus().map((cpu) => cpu.times);
  return { idle: sum(times.map((it) => it.idle)), all: sum(times.flatMap(Object.values)) };
}

beforeAll(() => {
  const spinners = Array.from(
    { length: availableParallelism() },
    () => new Worker(spin, { eval: true }),
  );
  const start = cpuTimes();
  return async () => {
    const end = cpuTimes();
    await Promise.all(spinners.map((spinner) => spinner.terminate()));
    const busy = 1 - (end.idle - start.idle) / (end.all - start.all);
    console.log(`The cores were ${(100 * busy).toFixed(1)}% busy.`);
    expect(busy, "the run proves nothing on an idle machine").toBeGreaterThan(0.9);
  };
});

test.for(Array.from({ length: 20 }, (_, index) => index + 1))(
  "the set replica being updated is scaled away, run %i",
  async (_, { cluster, w }) => {
    await scaleAwayTheUpdatingReplica(cluster.api, w, 5);
  },
);
