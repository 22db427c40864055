/** Gives a scenario's sets volumeClaimTemplates, and edits them and their retention policy. */
import type { CliqueTemplate } from "../../../src/api/index.ts";
import { claimTemplate } from "../../support/volume-claims.ts";
import { mergePatch } from "../model/json.ts";
import type { Random } from "../model/random.ts";
import type { Scenario, Step, VolumesDesign } from "./scenario.ts";

export const storageClassName = "default";

export function withVolumes(random: Random, scenario: Scenario): Scenario {
  if (!random.chance(0.2)) return scenario;
  const retention = () => random.pick(["Delete", "Delete", "Retain", undefined] as const);
  const design = (names: readonly string[]): VolumesDesign => ({
    names,
    policy: { whenScaled: retention(), whenDeleted: retention() },
  });
  const first = design(random.pick([["data"], ["data"], ["data", "logs"], []]));
  const steps = scenario.steps.map((step): Step => {
    if (step.do !== "create") return step;
    const volumes = random.chance(0.7) ? first : design(first.names);
    return { ...step, design: { ...step.design, volumes } };
  });
  // An update without room must end by a time that allows for one edit only.
  const mayEdit = !steps.some((step) => step.do === "expect-updated");
  for (let left = mayEdit ? random.pick([0, 0, 1, 2]) : 0; left > 0; left--) {
    steps.splice(random.int(1, steps.length), 0, {
      after: random.int(0, random.pick([300, 3_000, 30_000])),
      set: "web",
      do: "volumes",
      which: random.pick(["all", random.int(0, 99) / 100] as const),
      volumes: design(random.pick([first.names, ["data"], ["logs"], []])),
    });
  }
  return { ...scenario, steps };
}

/** The names go into the arguments too, by which the checks tell templates apart. */
export function cliqueWith(clique: CliqueTemplate, volumes?: VolumesDesign): CliqueTemplate {
  if (!volumes) return clique;
  const [main] = clique.spec.podSpec.containers;
  const others = main.args?.filter((it) => !it.startsWith("@")) ?? [];
  const args = [...others, ...volumes.names.map((name) => `@${name}`)];
  const containers = [{ ...main, args: args.length > 0 ? args : undefined }];
  return {
    ...mergePatch(clique, { spec: { podSpec: { containers } } }),
    volumeClaimTemplates: volumes.names.map((name) => claimTemplate(name, { storageClassName })),
    persistentVolumeClaimRetentionPolicy: volumes.policy,
  };
}
