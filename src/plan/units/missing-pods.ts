/** Fills a clique's vacant indices. */
import { pods } from "../../api/kubernetes/index.ts";
import { podHostname } from "../../api/names.ts";
import type { Action, Create } from "../actions.ts";
import type { PodTemplate } from "../blueprint/templates.ts";
import { none, type Rope } from "../data/rope.ts";
import { buildPod } from "../objects/pod.ts";
import { predecessorsAt } from "../snapshot/tree.ts";
import type { CliqueView } from "../snapshot/views.ts";
import { isRepresentative } from "./representative.ts";
import type { Retention } from "./retention.ts";
import type { Survey } from "./survey.ts";

/** How many missing things a plan offers at once: enough to fill the executor, and no more. */
export const batchSize = 128;

export interface Staffing {
  /** Its replicas, and any surge. */
  readonly target: number;
  /** How many of its next pods join the gang of the coherent step, and where the others go. */
  readonly stepRoom: number;
  readonly gang: string;
  readonly retention?: Retention;
}

export function createMissing(
  survey: Survey,
  clique: CliqueView,
  { target, stepRoom, gang: usual, retention }: Staffing,
  resting: ReadonlySet<number>,
): Rope<Action> {
  const { site, node, template, live } = survey;
  if (live >= target) return none;
  return [
    function* () {
      const vacancies: number[] = [];
      for (const index of node.live.vacancies(target)) {
        if (vacancies.push(index) >= Math.min(target - live, batchSize)) break;
      }
      const old = comingBackOld(survey, vacancies, retention);
      for (const [index, former] of old) {
        if (!resting.has(index)) yield create(survey, clique, index, former, usual);
      }
      // A create in flight looks like a vacancy. Were both kinds offered, a new pod could pass for an old one.
      if (old.size > 0 && !clique.notes?.refusedSince) return;
      for (const [position, index] of vacancies.filter((it) => !old.has(it)).entries()) {
        const gang = (position < stepRoom && site.replica.step?.gang) || usual;
        if (!resting.has(index)) yield create(survey, clique, index, template, gang);
      }
    },
  ];
}

/** The vacancies that keep an older template: their last pod's, where that is known. */
function comingBackOld(
  { site, node }: Survey,
  vacancies: readonly number[],
  retention: Retention | undefined,
): Map<number, PodTemplate> {
  const { latest, byHash } = site.role;
  const fallback = byHash.get(retention?.retained?.podTemplateHash ?? "");
  if (!fallback || !retention?.lost) return new Map();
  const lastHash = (index: number): string =>
    predecessorsAt(node, index)
      .sort((a, b) => a.createdAt - b.createdAt || a.knownSince - b.knownSince)
      .at(-1)?.hash ?? "";
  const wasNew = (index: number): number => Number(lastHash(index) === latest.hash);
  return new Map(
    vacancies
      .toSorted((a, b) => wasNew(a) - wasNew(b))
      .slice(0, retention.lost)
      .map((index) => [index, (!wasNew(index) && byHash.get(lastHash(index))) || fallback]),
  );
}

function create(
  survey: Survey,
  clique: CliqueView,
  index: number,
  template: PodTemplate,
  gang: string,
): Create {
  const { site } = survey;
  const representative = isRepresentative(survey, index);
  return {
    verb: "create",
    resource: pods,
    namespace: clique.namespace,
    name: podHostname(site.name, index),
    randomSuffix: true,
    owner: clique,
    template: template.hash,
    object: () => buildPod({ site, template, clique, index, gang, representative }),
    reason: `its clique has no pod with index ${index}`,
    lane: `create Pod ${site.role.name} ${template.hash}`,
    subject: clique,
    activity: "PodCreate",
    quiet: true,
  };
}
