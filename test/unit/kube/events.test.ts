import { expect, test } from "vitest";
import { events } from "../../../src/api/kubernetes/index.ts";
import { createEventRecorder, type EventReport } from "../../../src/kube/events.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import { modelCluster } from "./fixture.ts";

function recording() {
  const { clock, server, client } = modelCluster();
  const { api, ...rest } = client();
  const recorder = createEventRecorder({ api, clock, log: silentLogger });
  return {
    ...rest,
    clock,
    recorder,
    record(message: string, fields: Partial<EventReport> = {}, name = "set") {
      const on = { apiVersion: "v1", kind: "Thing", namespace: "ns", name, uid: name };
      recorder.record({
        on,
        type: "Normal",
        reason: "Created",
        message,
        source: "test",
        ...fields,
      });
    },
    written: () => server.storage.all(events).map(({ message, count }) => `${message} x${count}`),
  };
}

test("a burst of similar events is two writes", async () => {
  const { clock, record, written } = recording();
  for (let index = 0; index < 500; index++) record(`made ${index}`);
  await clock.advance(60_000);
  expect(written()).toEqual(["made 0 x1", "made 499 (and 498 similar) x1"]);
});

test("a repeated event raises the count of the first", async () => {
  const { clock, record, written, verbs } = recording();
  for (let index = 0; index < 4; index++) record("again");
  await clock.advance(60_000);
  expect([written(), verbs()]).toEqual([["again x4"], ["create", "patch"]]);
});

test("one reason that uses up its allowance doesn't silence another", async () => {
  const { clock, record, written } = recording();
  for (let index = 0; index < 40; index++) {
    record(`routine ${index}`);
    await clock.advance(3_000);
  }
  record("terminated", { reason: "Terminated" });
  await clock.advance(3_600_000);
  expect(written().slice(24)).toEqual(["routine 24 x1", "terminated x1"]);
});

test("the queue is bounded, and warnings go first", async () => {
  const { clock, record, written } = recording();
  for (let index = 0; index < 1_500; index++) record("routine", {}, `object-${index}`);
  record("trouble", { type: "Warning" });
  await clock.advance(60_000);
  expect(written()).toHaveLength(1_003);
  expect(written()[2]).toBe("trouble x1");
});

test("a failed write is dropped, and stopping leaves no timer", async () => {
  const { clock, record, written, fates, recorder } = recording();
  fates.next.push("error");
  record("lost");
  record("kept", { reason: "Other" });
  await clock.advance(1);
  await recorder.stop();
  expect([written(), clock.pending]).toEqual([["kept x1"], 0]);
});
