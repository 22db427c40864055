import { setFlagsFromString } from "node:v8";

/** What only Node's command line can set. */
export const nodeFlags: readonly string[] = [
  // V8's four threads would all mark the heap at once, and leave the event loop a fifth of the
  // process's share of a busy machine.
  "--v8-pool-size=1",
  // Node 20's default. On a large machine, Node 24 lets the young generation grow four times as big.
  "--max-semi-space-size=16",
];

/** Fits V8 to a process that shares its cores and its memory limit, and works in bursts. */
export function tuneV8(): void {
  // Left alone, it lets the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=30");
  // A collection stops the event loop until its last helper thread has found a free core.
  // Marking is left out: V8 aborts if that flag changes after start-up.
  for (const phase of ["scavenge", "compaction", "pointer-update"]) {
    setFlagsFromString(`--no-parallel-${phase}`);
  }
  // Node 20 has no cheap optimiser, and optimises so eagerly that a first large deploy spends more
  // on compiling than on running. Later releases lack this flag.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=4000000");
}
