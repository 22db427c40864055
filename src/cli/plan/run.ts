import { setFlagsFromString } from "node:v8";
import { type PodCliqueSet, podCliqueSets } from "../../api/index.ts";
import { merged } from "../../api/merge-patch.ts";
import { chartSettings } from "../../api/settings.ts";
import { podRefusals } from "../../client/pod-refusals.ts";
import { assumedSettingsFor, settingsFrom } from "../../client/settings.ts";
import { groupBy, naturally } from "../../plan/data/collections.ts";
import {
  type Forecast,
  forecastApply,
  type Proposal,
  type Simulated,
} from "../../views/forecast/forecast.ts";
import type { Stored } from "../../views/forecast/memory-cluster.ts";
import { summarizeNewSet, summaryReplicas } from "../../views/forecast/new-set.ts";
import { trialsOf, withoutUnread } from "../../views/forecast/trials.ts";
import { figure } from "../../views/words.ts";
import type { ClusterFlags, OutputFlags } from "../cluster/flags.ts";
import { CliError, ExitCode, QuietExit } from "../errors.ts";
import type { Manifest } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";
import { displayName } from "../manifests/text.ts";
import { print, printData, printObjects, warn } from "../output.ts";
import { createScreen } from "../screen.ts";
import { sections } from "../text.ts";
import { asSubmitted } from "../validate/check.ts";
import { readWellFormed } from "../validate/inputs.ts";
import { canBeReferenced, referencedIn } from "./in-files.ts";
import { proposeLive, proposeOffline, type Submission } from "./proposal.ts";
import { renderForecast } from "./render.ts";
import { SizeLimit } from "./size-limit.ts";

export interface PlanFlags extends ClusterFlags, OutputFlags {
  readonly filename: readonly string[];
  readonly offline?: boolean;
  readonly config?: string;
  readonly failOnRestart?: boolean;
}

/** Apart from both of `ExitCode`'s, so that a pipeline can tell an answer from an error. */
const wouldRestart = 3;

export async function runPlan(flags: PlanFlags): Promise<void> {
  // Most of what a simulation allocates is soon garbage, and V8 would let it grow to four times the rest.
  setFlagsFromString("--heap-growing-percent=60");
  // With inlining, the planner takes V8 longer to compile than most simulations take to run.
  setFlagsFromString("--no-turbo-inlining");
  const podFields = flags.offline ? "known" : "any";
  const manifests = await readWellFormed(flags.filename, canBeReferenced, podFields);
  const others = referencedIn(manifests);
  const sets = manifests.filter(({ object }) => object.kind === podCliqueSets.kind);
  if (sets.length === 0) {
    const files = flags.filename.map(displayName).join(", ");
    throw new CliError(`there is no PodCliqueSet in ${files}`, ExitCode.usage);
  }
  // A cluster is asked itself what it admits.
  const settings = await settingsFrom(
    flags.config,
    flags.offline
      ? chartSettings
      : assumedSettingsFor(sets.map(({ object }) => asSubmitted<PodCliqueSet>(object))),
  );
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
  else print(sections(...forecasts.map(renderForecast)));
  if (flags.failOnRestart && forecasts.some(({ restarted }) => restarted.pods > 0)) {
    throw new QuietExit(wouldRestart);
  }
}

function planOffline(flags: PlanFlags, submissions: readonly Submission[]): void {
  const limit = new SizeLimit();
  const proposals = submissions.map((submission) => {
    const proposal = proposeOffline(submission);
    limit.add(proposal, submission.manifest, flags.output ? undefined : summaryReplicas);
    return proposal;
  });
  if (flags.failOnRestart) warn("--offline sees no running pod, so --fail-on-restart never fails");
  if (flags.output) printObjects(objectsOf(proposals), flags.output);
  else print(sections(...proposals.map((it) => renderForecast(summarizeNewSet(it, Date.now())))));
}

async function forecastLive(
  flags: PlanFlags,
  submit: (namespace: string) => Submission[],
): Promise<Forecast[]> {
  // The client is not loaded for --offline, which must start quickly.
  const { withCluster } = await import("../cluster/session.ts");
  return withCluster(flags, async (session) => {
    const forecasts: Forecast[] = [];
    const limit = new SizeLimit();
    for (const submission of submit(session.namespace)) {
      const proposal = await proposeLive(session, submission);
      limit.add(proposal, submission.manifest);
      const simulated = forecastWithProgress(proposal);
      const refusals = await podRefusals(session.api, trialsOf(simulated));
      if (refusals.length > 0) {
        const where = formatPosition(submission.manifest.locate("spec.template.cliques"));
        throw new CliError(
          [`${where}: the cluster would refuse its pods:`, ...refusals].join("\n  "),
        );
      }
      forecasts.push(withoutUnread(simulated, proposal.unread));
    }
    return forecasts;
  });
}

/** An update of thousands of steps takes a while to play through. */
function forecastWithProgress(proposal: Proposal): Simulated {
  const screen = createScreen();
  const simulated = forecastApply(proposal, Date.now(), (pods) => {
    const roughly = Math.floor(pods / 100) * 100;
    if (roughly > 0) screen.live([[`Playing the update through: ${figure(roughly)} pods so far`]]);
  });
  screen.live([]);
  return simulated;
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
  const bare = ({ object }: Stored): object => merged(object, { metadata: unfilled, status: null });
  for (const proposal of proposals) {
    const { forecast, objects } = forecastApply(proposal, Date.now());
    for (const note of forecast.unseen) warn(`${forecast.name}: ${note}`);
    for (const alike of groupBy(objects, ({ view }) => view.resource).values()) {
      alike.sort((a, b) => naturally(a.view.name, b.view.name));
      for (const stored of alike) yield bare(stored);
    }
  }
}
