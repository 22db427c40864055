/** Prints the CPU milliseconds of one event at each of two sizes. Arguments: the situation's position, the sizes. */
import { events, situations } from "../../test/sim/growth/situations.ts";

const [position = 0, ...sizes] = process.argv.slice(2).map(Number);
const situation = situations[position];
if (!situation) throw new Error(`there is no situation ${position}`);

// All are prepared first, so that the code is as warm for one size as for the other.
const plays: (() => Promise<void>)[] = [];
for (const size of sizes) plays.push(await situation.prepare(size));

const milliseconds: number[] = [];
for (const play of plays) {
  globalThis.gc?.();
  const start = process.cpuUsage();
  await play();
  const { user, system } = process.cpuUsage(start);
  milliseconds.push((user + system) / 1000 / events);
}
console.log(JSON.stringify(milliseconds));
