import { expect, test } from "vitest";
import { chooseReplica } from "../../../../src/cli/restart/choose.ts";
import { reportOn } from "../../../../src/views/status/report.ts";
import { loadedOf } from "../../../support/loaded-sets.ts";
import { runningEngine } from "../../../support/restarts.ts";

const reportOf = (replicas: number) =>
  reportOn(loadedOf(runningEngine({}).setSpec({ replicas }).settle()));

test.each([
  [1, "0", "w-0"],
  [1, "w-0", "w-0"],
  [1, "x/1", "w-0-x-1"],
  [2, "1/x/0", "w-1-x-0"],
  [2, "w-1-x-1", "w-1-x-1"],
])("of %i replicas, %s is %s", (replicas, argument, name) => {
  expect(chooseReplica(reportOf(replicas), argument).report.name).toBe(name);
});

test.each([
  [1, "1", /no replica "1"; it has 0, 0\/x\/0 and 0\/x\/1/],
  [2, "x/1", /no replica "x\/1"/],
  [0, "0", /it has none/],
  [1, "w-0-x-0", /name of replica 0\/x\/0, and of the gang of replica 0\/x\/1/],
])("of %i replicas, %s is refused", (replicas, argument, message) => {
  expect(() => chooseReplica(reportOf(replicas), argument)).toThrow(message);
});
