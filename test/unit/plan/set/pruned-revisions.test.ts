import { expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

test("no pod stays routed by a revision that has left the history", () => {
  const cliques = [{ ...clique("a", 2), rollingUpdate: { partition: 1 } }, clique("b", 1)];
  const world = World.running(setOf("w", { cliques }));
  world.edit("2", "a").settle().edit("2", "b").settle();
  const routed = () => `w-${world.get("Pod", "w-0-a-1").metadata.labels[Label.routingRevision]}`;
  world
    .setSpec({ updateStrategy: { paused: true } })
    .edit("3", "a")
    .settle();
  world.remove("ControllerRevision", routed()).settle();
  expect(world.names("ControllerRevision")).toContain(routed());
});
