import { expect, test } from "vitest";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { World } from "../../support/plan-world.ts";

const resourceSharing = [{ name: "links", namespace: "theirs", scope: "AllReplicas" }];
const borrower = setOf("w", { resourceSharing, cliques: [clique("a")] });

/** The world holds no templates, so one that the set may read is reported missing. */
const mayRead = (world: World) =>
  world
    .get("PodCliqueSet")
    .status.conditions.some(({ message }) => message.endsWith("theirs/links does not exist"));

test.each([true, false])("admitted: %s stays so when the webhooks come or go", (atFirst) => {
  let admitted = atFirst;
  const world = World.running(borrower, { wasAdmitted: () => admitted });
  expect(mayRead(world)).toBe(atFirst);
  admitted = !atFirst;
  expect(mayRead(world.edit("2", "a").settle())).toBe(atFirst);
});

test("a set that Grove ran goes on reading its templates", () => {
  const groves = { ...borrower, status: { currentGenerationHash: "abc" } };
  expect(mayRead(World.running(groves, { wasAdmitted: () => false }))).toBe(true);
});

test("a set whose revisions were deleted does not pass for one that Grove ran", () => {
  const world = World.running(borrower, { wasAdmitted: () => false });
  for (const name of world.names("ControllerRevision")) world.remove("ControllerRevision", name);
  expect(mayRead(world.settle())).toBe(false);
});
