import { describe, expect, test } from "vitest";
import { clique, setOf, workload } from "../../../support/cluster-sets.ts";
import { progress, slow, threePods } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

const resourceSharing = [{ name: "links", namespace: "theirs", scope: "AllReplicas" }];

const borrower = setOf("w", { resourceSharing, cliques: [clique("a")] });

/** The world holds no templates, so one that the set may read is reported missing. */
const mayRead = (world: World) =>
  world
    .get("PodCliqueSet")
    .status.conditions.some(({ message }) => message.endsWith("theirs/links does not exist"));

describe("claim templates of another namespace", () => {
  test.each([true, false])(
    "a set's access (%s) stays as it is when the webhooks come or go",
    (atFirst) => {
      let admitted = atFirst;
      const world = World.running(borrower, { wasAdmitted: () => admitted });
      expect(mayRead(world)).toBe(atFirst);
      admitted = !atFirst;
      expect(mayRead(world.edit("2", "a").settle())).toBe(atFirst);
    },
  );

  test("a set that Grove ran goes on reading its templates", () => {
    const groves = { ...borrower, status: { currentGenerationHash: "abc" } };
    expect(mayRead(World.running(groves, { wasAdmitted: () => false }))).toBe(true);
  });

  test("a set whose revisions were deleted does not pass for one that Grove ran", () => {
    const world = World.running(borrower, { wasAdmitted: () => false });
    for (const name of world.names("ControllerRevision")) world.remove("ControllerRevision", name);
    expect(mayRead(world.settle())).toBe(false);
  });
});

describe("an invalid edit", () => {
  test("changes nothing, and lost pods still come back", () => {
    const world = World.running(workload("strict"));
    world.setSpec({ template: { cliques: [clique("a", 9, { minAvailable: 2 })] } }).settle();
    world.remove("Pod", "w-0-x-1-c-2").settle();
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("False/Invalid");
    expect(world.names("Pod")).toHaveLength(10);
    expect(world.wrote("create Pod")).toEqual(["w-0-x-1-c-2"]);
  });

  test("keeps an update from being marked ended", () => {
    const world = slow({ cliques: [clique("a")] })
      .edit("2", "a")
      .settle();
    world.setSpec({ template: { cliques: [clique("a"), clique("a")] } });
    world.turn("ready", "w-0-a-0").settle();
    expect(world.get("PodClique", "w-0-a").status.updateProgress.updateEndedAt).toBeUndefined();
    expect(progress(world).updateEndedAt).toBeUndefined();
  });

  test("leaves a surge that the revision doesn't record", () => {
    const world = threePods({});
    world.newPods = "starting";
    const [edited] = world.edit("2", "a").settle().get("PodCliqueSet").spec.template.cliques;
    const surging = { ...edited, rollingUpdate: { maxSurge: 1 } };
    const pods = world
      .setSpec({ template: { cliques: [surging] } })
      .settle()
      .names("Pod");
    world.setSpec({ template: { cliques: [surging, surging] } }).settle();
    expect(world.condition("PodCliqueSet", "w", "Ready")).toBe("False/Invalid");
    expect(world.names("Pod")).toEqual(pods);
  });
});
