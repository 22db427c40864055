import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const group = (...cliqueNames: string[]) => [{ name: "x", cliqueNames, replicas: 1 }];

function paused(): World {
  const cliques = ["a", "b", "c"].map((name) => clique(name, 1));
  const world = World.running(
    setOf("w", { cliques, podCliqueScalingGroups: group("a", "b", "c") }),
  );
  return world.setSpec({ updateStrategy: { paused: true } });
}

function addMember(world: World): World {
  const cliques = [...world.get("PodCliqueSet").spec.template.cliques, clique("d", 1)];
  const podCliqueScalingGroups = group("a", "b", "c", "d");
  return world.setSpec({ template: { cliques, podCliqueScalingGroups } }).settle();
}

test("a held group replica keeps its startup order through a change of members", () => {
  const world = paused().setSpec({ template: { cliqueStartupType: "CliqueStartupTypeInOrder" } });
  addMember(world.settle());
  expect(world.get("PodClique", "w-0-x-0-b").spec.startsAfter).toBeUndefined();
});

test.each([
  { lost: "a", edited: ["a", "b"] },
  { lost: "a", edited: ["a", "c"] },
])("its lost member $lost comes back as it was, though $edited were edited", ({ lost, edited }) => {
  const world = paused().edit("2", ...edited);
  addMember(world.settle()).remove("PodClique", `w-0-x-0-${lost}`).settle();
  expect([world.names("Pod").length, world.podsAt("2")]).toEqual([3, []]);
});
