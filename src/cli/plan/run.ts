import { setFlagsFromString } from "node:v8";
import { podCliqueSets } from "../../api/index.ts";
import { groupBy, naturally } from "../../views/collections.ts";
import {
  type Forecast,
  type Foreseen,
  foresee,
  type Proposal,
} from "../../views/forecast/forecast.ts";
import type { Staged } from "../../views/forecast/memory-cluster.ts";
import { renderNewSet, summaryReplicas } from "../../views/forecast/new-set.ts";
import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { settingsFrom } from "../cluster/settings.ts";
import { CliError, ExitCode, QuietExit } from "../errors.ts";
import type { Manifest } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";
import { displayName } from "../manifests/text.ts";
import { print, printData, printObjects, warn } from "../output.ts";
import { createScreen } from "../screen.ts";
import { figure, sections } from "../text.ts";
import { readWellFormed } from "../validate/heed.ts";
import { merged } from "./merge.ts";
import { proposeLive, proposeOffline, type Submission } from "./proposal.ts";
import { filedIn, isSurrounding } from "./referenced-objects.ts";
import { podRefusals } from "./refusals.ts";
import { renderForecast } from "./render.ts";
import { Allowance } from "./size-limit.ts";

export interface PlanFlags extends ClusterFlags, OutputFlags {
  readonly filename: readonly string[];
  readonly offline?: boolean;
  readonly config?: string;
  readonly failOnRestart?: boolean;
}

/** Apart from both of `ExitCode`'s, so that a pipeline can tell an answer from an error. */
const wouldRestart = 3;

export async function runPlan(flags: PlanFlags): Promise<void> {
  // Most of what a rehearsal allocates is soon garbage, and V8 would let it grow to four times the rest.
  setFlagsFromString("--heap-growing-percent=60");
  const manifests = await readWellFormed(flags.filename, isSurrounding);
  const others = filedIn(manifests);
  const sets = manifests.filter(({ object }) => object.kind === podCliqueSets.kind);
  if (sets.length === 0) {
    const files = flags.filename.map(displayName).join(", ");
    throw new CliError(`there is no PodCliqueSet in ${files}`, ExitCode.usage);
  }
  const settings = await settingsFrom(flags.config);
  const submit = (fallback: string): Submission[] =>
    sets.map((manifest) => ({
      manifest,
      others,
      settings,
      namespace: namespaceOf(manifest, flags) ?? fallback,
    }));

  if (flags.offline) return planOffline(flags, submit("default"));
  const forecasts = await forecastLive(flags, submit);
  if (flags.output) printData({ items: forecasts }, flags.output);
  else print(sections(...forecasts.map((it) => renderForecast(it))));
  if (flags.failOnRestart && forecasts.some(({ restarted }) => restarted.pods > 0)) {
    throw new QuietExit(wouldRestart);
  }
}

function planOffline(flags: PlanFlags, submissions: readonly Submission[]): void {
  const allowance = new Allowance();
  const proposals = submissions.map((submission) => {
    const proposal = proposeOffline(submission);
    allowance.take(proposal, submission.manifest, flags.output ? undefined : summaryReplicas);
    return proposal;
  });
  if (flags.failOnRestart) warn("--offline sees no running pod, so --fail-on-restart never fails");
  if (flags.output) printObjects(objectsOf(proposals), flags.output);
  else print(sections(...proposals.map((it) => renderNewSet(it, Date.now()))));
}

async function forecastLive(
  flags: PlanFlags,
  submit: (namespace: string) => Submission[],
): Promise<Forecast[]> {
  // The client is not loaded for --offline, which must start quickly.
  const { withCluster } = await import("../cluster/session.ts");
  return withCluster(flags, async (session) => {
    const forecasts: Forecast[] = [];
    const allowance = new Allowance();
    for (const submission of submit(session.namespace)) {
      const proposal = await proposeLive(session, submission);
      allowance.take(proposal, submission.manifest);
      const { forecast, objects, newPods } = foreseeAloud(proposal);
      const refusals = await podRefusals(session.api, newPods);
      if (refusals.length > 0) {
        const where = formatPosition(submission.manifest.locate("spec.template.cliques"));
        throw new CliError(
          [`${where}: the cluster would refuse its pods:`, ...refusals].join("\n  "),
        );
      }
      // What the user may not list would seem to be missing, and so to be created.
      const hidden = new Set(proposal.unread.map(({ resource }) => resource.split(".")[0]));
      const unseen = new Set(
        objects.flatMap(({ kind: { resource } }) =>
          hidden.has(resource.plural) ? resource.kind : [],
        ),
      );
      forecasts.push({
        ...forecast,
        objects: forecast.objects.filter(({ kind }) => !unseen.has(kind)),
      });
    }
    return forecasts;
  });
}

/** An update of thousands of steps takes a while to play through. */
function foreseeAloud(proposal: Proposal): Foreseen {
  const screen = createScreen();
  const foreseen = foresee(proposal, Date.now(), (pods) => {
    const roughly = Math.floor(pods / 100) * 100;
    if (roughly > 0) screen.live([[`Playing the update through: ${figure(roughly)} pods so far`]]);
  });
  screen.live([]);
  return foreseen;
}

function namespaceOf({ object, locate }: Manifest, { namespace }: PlanFlags): string | undefined {
  const written = object.metadata.namespace || undefined;
  if (!written || !namespace || written === namespace) return written ?? (namespace || undefined);
  const where = formatPosition(locate("metadata.namespace"));
  throw new CliError(
    `${where}: the file says namespace ${written}, and -n says ${namespace}`,
    ExitCode.usage,
  );
}

/** Without what only a real cluster could fill in. */
function* objectsOf(proposals: readonly Proposal[]): Iterable<object> {
  const unfilled = { uid: null, resourceVersion: null, generation: null, creationTimestamp: null };
  const bare = ({ object }: Staged): object => merged(object, { metadata: unfilled, status: null });
  for (const proposal of proposals) {
    const { forecast, objects } = foresee(proposal, Date.now());
    for (const note of forecast.unseen) warn(`${forecast.name}: ${note}`);
    for (const alike of groupBy(objects, ({ view }) => view.resource).values()) {
      alike.sort((a, b) => naturally(a.view.name, b.view.name));
      for (const staged of alike) yield bare(staged);
    }
  }
}
