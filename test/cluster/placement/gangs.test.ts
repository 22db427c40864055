import { expect } from "vitest";
import { podGangs } from "../../../src/api/index.ts";
import { clusterTest, conditionOf } from "../../support/cluster.ts";
import { gangScenarios, playGangScenario } from "../../support/gang-scenarios.ts";

clusterTest.for(gangScenarios)("$name", (scenario, { ns }) =>
  playGangScenario(scenario, {
    ns,
    adapt: (set) => set,
    refused: (gang) =>
      ns.eventually(async () => {
        const scheduled = conditionOf(await ns.get(podGangs, gang), "Scheduled");
        expect(scheduled).toMatchObject({ status: "False", reason: "Unschedulable" });
      }),
  }),
);
