import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

const podSpec = (resources) => ({ containers: [{ name: "c", image: "i", resources }] });

const sized = (resources) => ({ cliques: [clique("a", 1, { podSpec: podSpec(resources) })] });

test("hashes are pinned, since stored objects carry them", () => {
  const world = World.running(setOf("w", sized({ requests: { cpu: "500m" } })));
  expect(world.get("Pod", "w-0-a-0").metadata.labels["grove.io/pod-template-hash"]).toBe(
    "888e7fdd5623c2b3",
  );
  expect(world.names("ControllerRevision")).toEqual(["w-4843b70989647d91"]);
});

test("a template that is only spelt differently rolls nothing", () => {
  const world = World.running(setOf("w", sized({ requests: { cpu: "500m" } })));
  world.setSpec({ template: sized({ requests: { cpu: 0.5 }, limits: {} }) }).settle();
  expect(world.writes).toEqual(["report PodCliqueSet w"]);
});
