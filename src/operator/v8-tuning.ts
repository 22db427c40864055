import { setFlagsFromString } from "node:v8";

/** Fits V8 to a process that shares its cores and its memory limit, and works in bursts. */
export function tuneV8(): void {
  // Left alone, it lets the heap grow to four times what is live before it collects.
  setFlagsFromString("--heap-growing-percent=30");
  // Node 20 has no cheap optimiser, and optimises so eagerly that a first large deploy spends more
  // on compiling than on running. Later releases lack this flag.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=4000000");
}
