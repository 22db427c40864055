import { diagnose } from "../../views/causes/diagnose.ts";
import { reportOn } from "../../views/status/report.ts";
import { failedPodsOf } from "../../views/status/walk.ts";
import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { loadSet } from "../cluster/load.ts";
import { describeRight } from "../cluster/rights.ts";
import { withCluster } from "../cluster/session.ts";
import { getSet } from "../cluster/sets.ts";
import { QuietExit } from "../errors.ts";
import { print, printData, screenSize, warn } from "../output.ts";
import { renderFailedPods } from "../status/failed-pods.ts";
import { sections } from "../text.ts";
import { awaitOperator, noOperator } from "./await-operator.ts";
import { kindsToAsk } from "./claims.ts";
import { renderWhy } from "./render.ts";

export function runWhy(argument: string, flags: ClusterFlags & OutputFlags): Promise<void> {
  return withCluster(flags, async (session) => {
    const { api } = session;
    const { loaded, neglect } = await awaitOperator(api, async () => {
      const set = await getSet(session, argument);
      return loadSet(api, set, kindsToAsk(set));
    });
    for (const right of loaded.unread) {
      warn(`a cause may be missed, as you may not ${describeRight(right)}`);
    }
    const report = reportOn(loaded);
    const { namespace, name, phase } = report;
    const found = diagnose({ loaded, report, now: Date.now(), flags: session.flagsFor(namespace) });
    const causes = neglect
      ? [
          noOperator(neglect, session.flagsFor(undefined)),
          ...found.filter((it) => it.code !== "Creating"),
        ]
      : found;
    const failedPods = failedPodsOf(report);
    if (flags.output) printData({ namespace, name, phase, causes, failedPods }, flags.output);
    else {
      const { columns } = screenSize();
      const failed = renderFailedPods(report, session.flagsFor(namespace), columns);
      print(sections(renderWhy(report, causes, columns), failed));
    }
    if (causes.length > 0) throw new QuietExit();
  });
}
