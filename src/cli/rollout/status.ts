import { forReports } from "../../views/status/report.ts";
import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { loadSet } from "../cluster/load.ts";
import { withCluster } from "../cluster/session.ts";
import { getSet } from "../cluster/sets.ts";
import { watchSets } from "../cluster/watch.ts";
import { CliError } from "../errors.ts";
import { print, printData, screenSize } from "../output.ts";
import { createScreen } from "../screen.ts";
import { lapse } from "../text.ts";
import { describeProgress, type Progress, progressOf, renderProgress } from "./progress.ts";

export interface RolloutStatusFlags extends ClusterFlags, OutputFlags {
  readonly watch: boolean;
  /** In milliseconds; 0 is none. Without it, only a wait that is blocked has an end. */
  readonly timeout?: number;
}

/** Twice the operator's longest backoff, so that a refusal that has been lifted is not reported. */
const blockedPatience = 60_000;

export function runRolloutStatus(argument: string, flags: RolloutStatusFlags): Promise<void> {
  const givingUp = new AbortController();
  const signal = flags.timeout ? AbortSignal.timeout(flags.timeout) : givingUp.signal;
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
    let blocker: string | undefined;
    let timer: NodeJS.Timeout | undefined;
    const timeBlocker = ({ blocked, message }: Progress): void => {
      const current = blocked && flags.timeout === undefined ? message : undefined;
      if (current === blocker) return;
      blocker = current;
      clearTimeout(timer);
      if (current) timer = setTimeout(() => givingUp.abort(), blockedPatience).unref();
    };
    if (flags.watch && progress.outcome === "Waiting") {
      show(progress);
      const watch = { ...forReports, namespace, name, signal, onOutage: screen.warn };
      for await (const [loaded] of watchSets(api, watch)) {
        if (!loaded || loaded.set.metadata.uid !== uid) throw new CliError(`${name} was deleted`);
        progress = progressOf(loaded);
        if (progress.outcome !== "Waiting") break;
        show(progress);
        timeBlocker(progress);
      }
      screen.live([]);
      if (givingUp.signal.aborted && progress.blocked)
        progress = { ...progress, outcome: "Failed" };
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
