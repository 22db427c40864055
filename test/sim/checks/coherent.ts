/** The Coherent strategy's promise: a new version arrives with all of its roles, as one gang. */
import { type PodGang, podGangs } from "../../../src/api/index.ts";
import { stepSequence } from "../../../src/api/names.ts";
import type { Stored } from "../model/kinds.ts";
import { type Check, violated } from "./check.ts";
import { placesIn } from "./set-tree.ts";
import { dueIncarnation, isCurrent, serving } from "./unit-state.ts";

export const coherentStep: Check = ({ before, after }, context) => {
  if (before || after?.kind !== podGangs.kind || !stepSequence(after.metadata.name))
    return undefined;
  const { podgroups } = (after as Stored<PodGang>).spec;
  // A step begins without pods. This is an earlier one, made again because a user deleted it.
  if (podgroups.some(({ podReferences }) => podReferences.length > 0)) return undefined;
  const inStep = new Set(podgroups.map(({ name }) => name));
  const replica = placesIn(context.tree()).find(({ clique }) => inStep.has(clique.name))?.replica;
  if (replica === undefined) return undefined;

  const components = [
    ...replica.standalone.map((clique) => ({ name: clique.name, units: [[clique]] })),
    ...replica.groups.map(({ name, units, replicas }) => ({
      name,
      units: units.slice(0, replicas),
    })),
  ];
  const leftOut = components.find(({ units }) => {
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
