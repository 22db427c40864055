import type { Backend } from "./backend.ts";

/** kube-scheduler binds pods one by one. Built-in placement is what makes gangs of them. */
export const defaultScheduler: Backend = {
  name: "default-scheduler",
  enforcesGangs: false,
  check: () => ({ faults: [], warnings: [] }),
  podMetadata: () => ({ labels: {}, annotations: {} }),
};
