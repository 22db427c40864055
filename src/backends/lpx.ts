import type { Backend } from "./backend.ts";
import { refuseConstraints } from "./constraints.ts";

/** Needs no object besides the PodGang. Not tested against the scheduler itself. */
export const lpx: Backend = {
  name: "lpx-scheduler",
  enforcesGangs: true,
  check: (set) => ({ faults: refuseConstraints(set, "lpx-scheduler"), warnings: [] }),
  podMetadata: () => ({ labels: {}, annotations: {} }),
};
