import { podCliqueSets, podGangs } from "../../api/index.ts";
import { controllerRevisions } from "../../api/kubernetes/index.ts";
import type { Settings } from "../../api/settings.ts";
import type { KubeApi } from "../../kube/api.ts";
import { forecastSet } from "../../views/forecast/takeover.ts";
import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { loadSets } from "../cluster/load.ts";
import { describeRight } from "../cluster/rights.ts";
import { withCluster } from "../cluster/session.ts";
import { settingsFrom } from "../cluster/settings.ts";
import { CliError, QuietExit } from "../errors.ts";
import { print, printData } from "../output.ts";
import { definitionObstacles, operatorObstacles } from "./preflight.ts";
import { isClear, type Report, renderReport } from "./render.ts";

export interface MigrateFlags extends ClusterFlags, OutputFlags {
  readonly config?: string;
}

export async function runMigrate(flags: MigrateFlags): Promise<void> {
  // Placement takes no pod down, and can't be rehearsed.
  const settings = { ...(await settingsFrom(flags.config)), gangPlacement: false };
  const report = await withCluster(flags, ({ api }) => survey(api, flags.namespace, settings));
  if (flags.output) await printData(report, flags.output);
  else print(renderReport(report));
  if (!isClear(report)) throw new QuietExit();
}

async function survey(
  api: KubeApi,
  namespace: string | undefined,
  settings: Settings,
): Promise<Report> {
  const now = Date.now();
  const [operators, definitions] = await Promise.all([
    operatorObstacles(api, now),
    definitionObstacles(api),
  ]);
  const obstacles = [...definitions, ...operators];
  // Reading such sets goes through Grove's conversion webhook, and no forecast would hold.
  if (definitions.length > 0) return { obstacles, sets: [], unread: [] };
  if (!(await api.serves(podCliqueSets))) {
    throw new CliError("this cluster has no PodCliqueSets to take over: check --context");
  }
  const sets = await api.list(podCliqueSets, { namespace });
  const loaded = await loadSets(api, sets, { settings, required: [podGangs, controllerRevisions] });
  return {
    obstacles,
    sets: loaded.map((set) => forecastSet(set, now)),
    unread: (loaded[0]?.unread ?? []).map(describeRight).sort(),
  };
}
