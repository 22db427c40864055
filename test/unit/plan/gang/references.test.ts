import { expect, test } from "vitest";
import { podGangs } from "../../../../src/api/index.ts";
import { creationOf } from "../../../../src/plan/actions/actions.ts";
import { unroll } from "../../../../src/plan/data/rope.ts";
import { projectGang } from "../../../../src/plan/snapshot/project.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { enforcedGangs, World } from "../../../support/plan-world.ts";

const volcano = { schedulers: ["volcano"], defaultScheduler: "volcano" } as const;
const gangOf = (pods: number, settings?: object) =>
  World.running(setOf("w", { cliques: [clique("a", pods)] }), settings);
const isListed = (world: World, pod: string): boolean =>
  world
    .get("PodGang", "w-0")
    .spec.podgroups[0].podReferences.some((it) => it.name === world.get("Pod", pod).metadata.name);

test.each([
  {
    rule: "a large gang's replacement starts before it is listed",
    pods: 251,
    settings: volcano,
    listed: false,
  },
  { rule: "a smaller gang's is listed first", pods: 250, settings: volcano, listed: true },
  {
    rule: "so is one whose scheduler reads the list",
    pods: 251,
    settings: enforcedGangs,
    listed: true,
  },
])("$rule", ({ pods, settings, listed }) => {
  const world = gangOf(pods, settings);
  for (const pod of ["w-0-a-0", "w-0-a-1"])
    world.remove("Pod", pod).stepUntil(() => world.get("Pod", pod)?.spec.nodeName);
  expect(isListed(world, "w-0-a-1")).toBe(listed);
  expect(isListed(world.settle(), "w-0-a-1")).toBe(true);
});

test.each([
  { pods: 2, waits: true },
  { pods: 251, waits: false },
])("in a gang of $pods, a release waits for the gang's writes: $waits", ({ pods, waits }) => {
  const world = gangOf(pods, volcano).remove("Pod", "w-0-a-0");
  const release = () =>
    [...unroll(world.plan().work)].find(({ reason }) => reason.endsWith("is complete"));
  world.stepUntil(release);
  const creation = creationOf(world.get("PodCliqueSet").metadata.uid, podGangs, "w-0");
  const writes = [world.get("PodGang", "w-0").metadata.uid, creation];
  expect(release().after).toEqual(waits ? writes : undefined);
});

test("a large gang's status is paced by its size, and ends up right", () => {
  const world = gangOf(300);
  const ready = () => world.condition("PodGang", "w-0", "Ready");
  world.turn("unready", "w-0-a-0").stepUntil(() => ready().startsWith("False"));
  world.turn("ready", "w-0-a-0").settle(0.25);
  expect(ready()).toBe("False/PodGangNotReady");
  world.settle(0.1);
  expect(ready()).toBe("True/PodGangReady");
});

test("a new status of a gang is read without a look at its pods", () => {
  let looks = 0;
  const reference = {
    namespace: "test",
    get name() {
      return `pod-${looks++}`;
    },
  };
  const spec = { podgroups: [{ name: "a", minReplicas: 1, podReferences: [reference] }] };
  const at = (generation: number) => ({ metadata: { name: "w-0", generation }, spec });
  const first = projectGang(at(1), undefined, 0);
  projectGang({ ...at(1), status: { phase: "Running" } }, first, 0);
  expect(looks).toBe(1);
  expect(projectGang(at(2), first, 0).referenceDigests).not.toEqual(first.referenceDigests);
});
