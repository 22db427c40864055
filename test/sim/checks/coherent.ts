/** The Coherent strategy's promise: a new version arrives with all of its roles, as one gang. */
import { type PodGang, podGangs } from "../../../src/api/index.ts";
import { stepSequence } from "../../../src/api/names.ts";
import type { Stored } from "../model/kinds.ts";
import type { ClusterView } from "../world/knowledge.ts";
import { templateOf, versionIn } from "./canary.ts";
import { type Check, violated } from "./check.ts";
import { type Place, placesIn } from "./set-tree.ts";
import { dueIncarnation, isCurrent, serving } from "./unit-state.ts";

export const coherentStep: Check = ({ before, after }, context) => {
  if (before || after?.kind !== podGangs.kind || !stepSequence(after.metadata.name))
    return undefined;
  const { podgroups } = (after as Stored<PodGang>).spec;
  // A step begins without pods. This is an earlier one, made again because a user deleted it.
  if (podgroups.some(({ podReferences }) => podReferences.length > 0)) return undefined;
  const inStep = new Set(podgroups.map(({ name }) => name));
  const places = placesIn(context.tree()).filter(({ clique }) => inStep.has(clique.name));
  const replica = places[0]?.replica;
  if (replica === undefined) return undefined;
  // Units that go back join the old version, where a role that its partition holds entirely still is.
  const undoes = places.every((it) => goesBack(it, context.view));

  const components = [
    ...replica.standalone.map((clique) => ({ ...clique, units: [[clique]] })),
    ...replica.groups.map((group) => ({ ...group, units: group.units.slice(0, group.replicas) })),
  ];
  const leftOut = components.find(({ units, template, replicas }) => {
    if (undoes && (template.rollingUpdate?.partition ?? 0) >= replicas) return false;
    const onlyOld = (unit: (typeof units)[number]) =>
      unit.some(
        (clique) =>
          clique.replicas > 0 &&
          serving(clique, dueIncarnation(replica, unit)).filter((pod) => !isCurrent(pod, clique))
            .length >= clique.replicas,
      );
    return (
      units.length > 0 && units.every(onlyOld) && !units.flat().some(({ name }) => inStep.has(name))
    );
  });
  return leftOut && violated("coherent step", `the new version would have no ${leftOut.name}`);
};

/** Whether its template is again that of the set's last finished update. */
function goesBack({ tree: { set }, clique }: Place, view: ClusterView): boolean {
  const stable = templateOf(view, set.status?.currentRevision);
  const { name } = clique.template;
  return stable !== undefined && versionIn(stable, name) === versionIn(set.spec.template, name);
}
