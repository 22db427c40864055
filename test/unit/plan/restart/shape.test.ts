import { describe, expect, test } from "vitest";
import { restartRequest } from "../../../../src/api/labels.ts";
import type { Action } from "../../../../src/plan/actions/actions.ts";
import { clique } from "../../../support/cluster-sets.ts";
import type { World } from "../../../support/plan-world.ts";
import {
  editGroup,
  onPodRestart,
  restartContainer,
  runningEngine,
} from "../../../support/restarts.ts";

const worker = "w-0-x-1-k-0";
const cliquesOf = (world: World) => world.get("PodCliqueSet").spec.template.cliques;
const add = (world: World, name: string) =>
  world.setSpec({ template: { cliques: [...cliquesOf(world), clique(name)] } });
const drop = (world: World, name: string) =>
  world.setSpec({ template: { cliques: cliquesOf(world).filter((it) => it.name !== name) } });
const addMember = (world: World) => editGroup(add(world, "m"), { cliqueNames: ["l", "k", "m"] });
const dropMember = (world: World) => editGroup(drop(world, "l"), { cliqueNames: ["k"] });
const created = (world: World) => world.forget().settle(60).wrote("create Pod").sort();

describe.each([
  { level: "group", given: () => runningEngine(onPodRestart) },
  { level: "set", given: () => runningEngine({}, onPodRestart) },
])("under a $level's policy", ({ given }) => {
  test.each([
    { edit: "a new clique", change: (it: World) => add(it, "b") },
    { edit: "a removed clique", change: (it: World) => drop(it, "a") },
    { edit: "a new member", change: addMember },
    { edit: "a removed member", change: dropMember },
    { edit: "a higher minAvailable", change: (it: World) => editGroup(it, { minAvailable: 2 }) },
  ])("$edit makes the pods that it would make without one", ({ change }) => {
    expect(created(change(given()))).toEqual(created(change(runningEngine({}))));
  });

  test.each([
    { edit: "a new member", change: addMember },
    { edit: "a removed member", change: dropMember },
    { edit: "a new template", change: (it: World) => it.edit("2", "k") },
  ])("a restart leaves $edit to the group's partition", ({ change }) => {
    const world = change(editGroup(given(), { rollingUpdate: { partition: 2 } })).settle();
    const before = world.names("Pod");
    expect(created(restartContainer(world, worker))).toContain(worker);
    expect([world.names("Pod"), world.podsAt("2")]).toEqual([before, []]);
  });

  test.each([
    { edit: "a new member", change: addMember, pods: 3 },
    { edit: "a removed member", change: dropMember, pods: 1 },
  ])("a replica that fails before its turn for $edit ends up whole", ({ change, pods }) => {
    const world = change(editGroup(given(), { replicas: 3 }).settle());
    const fresh = () => world.wrote("create Pod").filter((it) => it.startsWith("w-0-x-"));
    const released = () => fresh().filter((it) => !world.get("Pod", it).spec.schedulingGates);
    world.forget().stepUntil(() => released().length === pods).newPods = "starting";
    world.settle();
    const failed = world.names("Pod").findLast((it) => it.includes("-k-") && !fresh().includes(it));
    expect(created(restartContainer(world, failed ?? ""))).toContain(failed);
    expect(
      world.names("Pod").filter((it) => it.startsWith(failed?.slice(0, 8) ?? "")),
    ).toHaveLength(pods);
  });
});

test("a restart leaves a standalone clique's held pods on their template", () => {
  const world = runningEngine({}, onPodRestart);
  const [a, ...members] = cliquesOf(world);
  world.setSpec({ template: { cliques: [{ ...a, rollingUpdate: { partition: 1 } }, ...members] } });
  const canaries = world.edit("2", "a").settle().podsAt("2");
  expect(created(world.remove("Pod", "w-0-a-0"))).toHaveLength(6);
  expect([world.podsAt("2"), canaries.length]).toEqual([canaries, 1]);
});

test("a removed member that carries a restart stays until its peers have that too", () => {
  const world = dropMember(runningEngine({}).setSpec({ updateStrategy: { type: "OnDelete" } }));
  const annotations = { [restartRequest]: "now" };
  world.settle().patch("PodClique", "w-0-x-1-l", { metadata: { annotations } }).forget();
  world.stepUntil(
    () => world.wrote("delete Pod").includes(worker),
    (action) => action.verb === "create" || action.target.name !== "w-0-x-1-k",
  );
  expect(world.names("PodClique")).toContain("w-0-x-1-l");
  expect(world.settle(60).names("PodClique")).not.toContain("w-0-x-1-l");
});

test("pods of a removed role restart nothing until it is known that their PodClique is still there", () => {
  const world = runningEngine({}, onPodRestart).setSpec({ updateStrategy: { paused: true } });
  drop(world, "a").settle().forget().turn("terminating", "w-0-a-0");
  const isItsStatus = (action: Action) =>
    action.verb === "patch" && action.subresource && action.target.name === "w-0-a";
  while (world.step((action) => !isItsStatus(action)));
  expect(world.wrote("delete Pod")).toEqual([]);
  expect(world.settle(60).wrote("delete Pod")).toContain(worker);
});
