import { expect } from "vitest";
import { podCliqueSets, podCliques, podGangs } from "../../../src/api/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { clusterTest, uidsOf } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

clusterTest.for([
  ["w", "PodClique a-0-g-0-w"],
  ["x", "PodGang a-0-g-0"],
])(
  "a set with a clique %s, which needs another's %s, says so and harms none",
  async ([name, taken], { ns }) => {
    const group = { name: "g", cliqueNames: ["w"], replicas: 2 };
    await ns.apply(setOf("a", { cliques: [clique("w")], podCliqueScalingGroups: [group] }));
    await ns.readyPods(2);
    const own = `${Label.partOf}=a`;
    const holdings = async () =>
      uidsOf([
        ...(await ns.pods(own)),
        ...(await ns.list(podCliques, own)),
        ...(await ns.list(podGangs, own)),
      ]);
    const before = await holdings();

    await ns.apply(setOf("a-0-g", { cliques: [clique(name)] }));
    await ns.eventually(async () => {
      const { status } = await ns.get(podCliqueSets, "a-0-g");
      expect(JSON.stringify(status.lastErrors)).toContain(`${taken}: the name is taken`);
    });
    await ns.delete(podCliqueSets, "a-0-g");
    await ns.eventually(async () => expect(await ns.pods(`${Label.partOf}=a-0-g`)).toEqual([]));
    expect(await holdings()).toEqual(before);
  },
);
