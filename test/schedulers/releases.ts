/** What install.sh compiles. Each is also the name of its folder in the cache. */
export const releases = {
  /** The oldest that Coppice supports. Its PodGroup has no `stalenessGracePeriod`. */
  oldKai: "kai-v0.15.2",
  newKai: "kai-v0.19.0",
  volcano: "volcano-v1.14.1",
} as const;
