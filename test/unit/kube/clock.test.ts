import { expect, test } from "vitest";
import { steadyTime } from "../../../src/kube/clock.ts";

test("the clock runs on when the time of day is set back, and follows it forward", () => {
  let [timeOfDay, uptime] = [100_000, 0];
  const now = steadyTime(
    () => timeOfDay,
    () => uptime,
  );
  [timeOfDay, uptime] = [91_000, 1_000];
  expect(now()).toBe(100_990);
  [timeOfDay, uptime] = [200_000, 2_000];
  expect(now()).toBe(200_000);
});
