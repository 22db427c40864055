import { Session } from "node:inspector/promises";
import { expect, test } from "vitest";
import { situations } from "./situations.ts";

/** How many calls the operator's own functions get. */
async function callsIn(play: () => Promise<void>): Promise<number> {
  const session = new Session();
  session.connect();
  try {
    await session.post("Profiler.enable");
    await session.post("Profiler.startPreciseCoverage", { callCount: true });
    await play();
    const { result } = await session.post("Profiler.takePreciseCoverage");
    return result
      .filter(({ url }) => /\/src\/(plan|scheduler|operator)\//.test(url))
      .flatMap(({ functions }) => functions)
      .reduce((sum, { ranges }) => sum + ranges[0].count, 0);
  } finally {
    await session.post("Profiler.stopPreciseCoverage");
    session.disconnect();
  }
}

// One pass over the pods or the gangs for each event would add more than a quarter.
test.each(situations.filter((it) => it.least))(
  "$name costs no more among more pods",
  async (it) => {
    const small = await callsIn(await it.prepare(it.least));
    const large = await callsIn(await it.prepare(it.least + 250));
    expect(small).toBeGreaterThan(10_000);
    expect(large / small).toBeLessThan(1.25);
  },
);
