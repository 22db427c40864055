import { pods } from "../api/kubernetes/index.ts";
import type { KubeApi } from "../kube/api.ts";
import { type Clock, sleep, systemClock } from "../kube/clock.ts";
import { findLeader } from "../operator/other-operators/detect.ts";
import type { CauseInput, PendingWork } from "../views/causes/cause.ts";
import { operatorTimeout, pendingWorkIn } from "../views/causes/pending-work.ts";
import type { LoadedSet } from "../views/loaded-set.ts";
import { reportOn } from "../views/status/report.ts";
import { ifReadable } from "./rights.ts";

const pollInterval = 1000;

/**
 * An operator need not hold a Lease, and users need not see it. So where work is pending, this
 * watches for a moment whether anybody does it. It returns the set as last read.
 */
export async function awaitOperator(
  api: KubeApi,
  load: () => Promise<LoadedSet>,
  clock: Clock = systemClock,
): Promise<{ readonly input: CauseInput; readonly ignored?: PendingWork }> {
  // A list shows the time at which it began.
  const deadline = clock.now() + operatorTimeout;
  let untouched: string | undefined;
  for (let readAt = clock.now(); ; await sleep(clock, readAt - clock.now())) {
    const loaded = await load();
    const now = clock.now();
    const input = { loaded, report: reportOn(loaded), now };
    const pending = pendingWorkIn(input);
    untouched ??= writesIn(loaded);
    if (!pending || writesIn(loaded) !== untouched) return { input };
    if (readAt >= deadline) return { input, ignored: pending };
    // A large set takes seconds to read, and no read may hold up the last one.
    const [next, took] = [now + pollInterval, now - readAt];
    if (next + took < deadline) readAt = next;
    else if (await ifReadable(findLeader(api, now))) return { input };
    else readAt = Math.max(now, deadline);
  }
}

/** Changes with each write that an operator would make, and not with a kubelet's. */
function writesIn({ objects }: LoadedSet): string {
  return objects
    .map(({ kind, object: { metadata } }) =>
      kind.resource === pods ? metadata.uid : metadata.resourceVersion,
    )
    .join();
}
