export interface PlantedFault {
  readonly name: string;
  readonly file: string;
  readonly find: string;
  readonly put: string;
}

/** One case of each kind of fault that the design rules out. */
export const faults: readonly PlantedFault[] = [
  {
    name: "Progress is remembered: a stored count of updated pods outlasts a second edit",
    file: "src/plan/units/component.ts",
    find: "done: !outdated &&",
    put: "done: (updating && view.status.updatedReplicas >= desired) || !outdated &&",
  },
  {
    name: "Classification has a gap: an outdated pod in its startup probe is overlooked",
    file: "src/plan/units/pod-class.ts",
    find: 'case "terminating":',
    put: 'case "terminating": case "starting":',
  },
  {
    name: "Identity is worked out twice: a pod takes its clique's owner for its set",
    file: "src/plan/objects/pod.ts",
    find: "[Label.clique]: site.name,",
    put: "[Label.clique]: site.name, [Label.partOf]: site.owner.name,",
  },
  {
    name: "The user's object is churned: a set's status is written at every change",
    file: "src/plan/set.ts",
    find: "const due = set.statusSince +",
    put: "const due = 0 *",
  },
  {
    name: "Status grows with the fleet: it lists every updated clique",
    file: "src/plan/status/set-update.ts",
    find: "...cliqueProgress(tally),",
    put: "...cliqueProgress(tally), updatedPodCliques: Array(tally.updatedCliques).fill('name'),",
  },
];
