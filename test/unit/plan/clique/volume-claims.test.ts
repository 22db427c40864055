import { expect, test } from "vitest";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { hasEnded } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";
import { claimTemplate, cliqueWithClaims } from "../../../support/volume-claims.ts";

const claim = "PersistentVolumeClaim";
const running = (pods = 2, options = {}, policy = {}) =>
  World.running(setOf("w", { cliques: [cliqueWithClaims("a", pods, policy, options)] }));
const editClique = (world: World, fields: object) => {
  const [current] = world.get("PodCliqueSet").spec.template.cliques;
  return world.setSpec({ template: { cliques: [{ ...current, ...fields }] } });
};

test("a pod is named for its index, and is made after the claim that replaces its volume", () => {
  const volumes = ["data", "scratch"].map((name) => ({ name, emptyDir: {} }));
  const podSpec = { ...clique("a").spec.podSpec, volumes };
  const world = new World(setOf("w", { cliques: [cliqueWithClaims("a", 1, {}, { podSpec })] }));
  world.settle();
  expect(world.writes.filter((it) => it.endsWith("w-0-a-0"))).toEqual([
    `create ${claim} data-w-0-a-0`,
    "create Pod w-0-a-0",
  ]);
  expect(world.get("Pod", "w-0-a-0")).toMatchObject({
    metadata: { name: "w-0-a-0" },
    spec: {
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data-w-0-a-0" } }, volumes[1]],
    },
  });
  expect(world.get(claim, "data-w-0-a-0").spec).toEqual(claimTemplate().spec);
});

test.for([
  ["its predecessor terminates", "Pod", "w-0-a-0", /stays with pod w-0-a-0 until/],
  ["its claim is being deleted", claim, "data-w-0-a-0", /data-w-0-a-0 is being deleted/],
] as const)("a pod is not made while %s", ([, kind, name, message]) => {
  const world = running(1).hold(kind, name);
  if (kind === claim) world.remove("Pod", "w-0-a-0");
  expect(world.settle(600).restart().settle().wrote("create Pod")).toEqual([]);
  expect(world.message("PodCliqueSet", "w", "Ready")).toMatch(message);
  expect(world.remove(kind, name).settle().wrote("create Pod")).toEqual(["w-0-a-0"]);
});

test("a failed pod is deleted before its replacement is made", () => {
  const world = running().turn("failed", "w-0-a-1").settle();
  expect(world.writes.filter((it) => it.endsWith("w-0-a-1"))).toEqual([
    "delete Pod w-0-a-1",
    "create Pod w-0-a-1",
  ]);
});

test("a pod that has no node yet gets back a claim that was deleted", () => {
  const world = running().turn("pending", "w-0-a-1").remove(claim, "data-w-0-a-1");
  expect(world.settle().wrote(`create ${claim}`)).toEqual(["data-w-0-a-1"]);
});

test("a scale-in takes the highest indices, however healthy", () => {
  const world = running(4).turn("crashing", "w-0-a-0").remove("Pod", "w-0-a-1");
  world.scale("PodClique", "w-0-a", 3).settle();
  expect(world.names("Pod")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
});

test("a surge ends with the pods on their old claims, and its own claims deleted", () => {
  const rollingUpdate = { maxSurge: 2, maxUnavailable: 0 };
  const world = running(3, { rollingUpdate }, { whenScaled: "Delete" }).edit("2", "a");
  world.settle(30, () => expect(world.names("Pod").length).toBeGreaterThanOrEqual(3));
  expect(hasEnded(world)).toBe(true);
  expect(world.podsAt("2")).toEqual(["w-0-a-0", "w-0-a-1", "w-0-a-2"]);
  expect(world.wrote(`delete ${claim}`).sort()).toEqual(["data-w-0-a-3", "data-w-0-a-4"]);
});

test("a new claim template rolls the pods, and a new spec only shapes later claims", () => {
  const world = running();
  const larger = claimTemplate("data", { resources: { requests: { storage: "2Gi" } } });
  editClique(world, { volumeClaimTemplates: [larger] })
    .scale("PodClique", "w-0-a", 3)
    .settle();
  expect(world.wrote("delete Pod")).toEqual([]);
  const sizes = world
    .names(claim)
    .map((it) => world.get(claim, it).spec.resources.requests.storage);
  expect(sizes).toEqual(["1Gi", "1Gi", "2Gi"]);

  editClique(world, { volumeClaimTemplates: [claimTemplate("logs")] }).settle(30);
  expect(world.wrote("delete Pod")).toHaveLength(3);
  expect(world.names(claim)).toHaveLength(6);
});

test("a pod that a pause keeps old comes back without a claim that was added since", () => {
  const world = World.running(setOf("w", { cliques: [clique("a", 2, { minAvailable: 1 })] }));
  world.setSpec({ updateStrategy: { paused: true } });
  editClique(world, { volumeClaimTemplates: [claimTemplate()] }).settle();
  world.remove("Pod", "w-0-a-0").settle();
  expect([world.get("Pod", "w-0-a-0").spec.volumes, world.names(claim)]).toEqual([undefined, []]);
});

test("a group replica that queues for room gets the claims that an edit adds", () => {
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a"], replicas: 2 }];
  const cliques = [cliqueWithClaims("a", 2)];
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups }));
  editClique(world, { volumeClaimTemplates: [claimTemplate(), claimTemplate("logs")] }).settle(60);
  expect([world.names(claim).length, world.names("Pod").length]).toEqual([8, 4]);
  expect(hasEnded(world)).toBe(true);
});
