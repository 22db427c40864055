import type { KubeApi } from "./api.ts";
import type { Clock } from "./clock.ts";
import type { Logger } from "./log.ts";

/** What every controller and informer runs on. The simulator supplies its own. */
export interface ControllerContext {
  readonly api: KubeApi;
  readonly clock: Clock;
  readonly log: Logger;
}
