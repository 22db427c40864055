import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { loadSet } from "../cluster/load.ts";
import { withCluster } from "../cluster/session.ts";
import { getSet } from "../cluster/sets.ts";
import { watchSets } from "../cluster/watch.ts";
import { CliError } from "../errors.ts";
import { print, printData, screenSize } from "../output.ts";
import { forReports } from "../report/report.ts";
import { createScreen } from "../screen.ts";
import { lapse } from "../text.ts";
import { describeProgress, type Progress, progressOf, renderProgress } from "./progress.ts";

export interface RolloutStatusFlags extends ClusterFlags, OutputFlags {
  readonly watch: boolean;
  /** In milliseconds; 0 is none. */
  readonly timeout?: number;
}

export function runRolloutStatus(argument: string, flags: RolloutStatusFlags): Promise<void> {
  const signal = flags.timeout ? AbortSignal.timeout(flags.timeout) : undefined;
  return withCluster(flags, async (session) => {
    const { api, namespace } = session;
    const set = await getSet(session, argument);
    const { name, uid } = set.metadata;
    const screen = createScreen();
    let progress = progressOf(await loadSet(api, set, forReports));

    let logged = "";
    const show = (current: Progress): void => {
      if (flags.output) return;
      const line = describeProgress(current);
      if (screen.interactive) screen.live(renderProgress(current, screenSize().columns));
      else if (line !== logged) print([[line]]);
      logged = line;
    };
    if (flags.watch && progress.outcome === "Waiting") {
      show(progress);
      const watch = { ...forReports, namespace, name, signal, onOutage: screen.warn };
      for await (const [loaded] of watchSets(api, watch)) {
        if (!loaded || loaded.set.metadata.uid !== uid) throw new CliError(`${name} was deleted`);
        progress = progressOf(loaded);
        if (progress.outcome !== "Waiting") break;
        show(progress);
      }
      screen.live([]);
    }

    if (flags.output) printData(progress, flags.output);
    else print(renderProgress(progress, screenSize().columns));
    const why = `coppice why ${name}${session.flagsFor(namespace)}`;
    if (progress.outcome === "Failed") throw new CliError(`the rollout is stuck; see: ${why}`);
    if (progress.outcome === "Waiting" && flags.watch) {
      throw new CliError(`the rollout is not done after ${lapse(flags.timeout ?? 0)}; see: ${why}`);
    }
  });
}
