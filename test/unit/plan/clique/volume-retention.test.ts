import { describe, expect, test } from "vitest";
import { podCliqueSets } from "../../../../src/api/index.ts";
import { Annotation, Label } from "../../../../src/api/labels.ts";
import { setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";
import { cliqueWithClaims } from "../../../support/volume-claims.ts";

const claim = "PersistentVolumeClaim";
const always = { whenScaled: "Delete", whenDeleted: "Delete" } as const;
const cliques = (policy: object, pods = 2) => [
  cliqueWithClaims("a", pods, policy),
  cliqueWithClaims("b", 1, policy),
];
const template = (policy: object) => ({
  cliques: cliques(policy),
  podCliqueScalingGroups: [{ name: "x", cliqueNames: ["b"], replicas: 2, minAvailable: 1 }],
});
const running = (policy: object) => World.running(setOf("w", template(policy), 2));
const withPolicy = (world: World, policy: object) =>
  world.setSpec({ template: { cliques: cliques(policy) } });

/** The claims that `act` loses, or has made anew. */
function lostBy(world: World, act: (world: World) => World): string[] {
  const uidOf = (name: string) => world.get(claim, name)?.metadata.uid;
  const before = new Map(world.names(claim).map((name) => [name, uidOf(name)]));
  act(world).settle(30);
  return [...before].filter(([name, uid]) => uidOf(name) !== uid).map(([name]) => name);
}

describe.for([
  {
    level: "a clique",
    scale: (world: World, to: number) => world.scale("PodClique", "w-0-a", to),
    claims: ["data-w-0-a-1"],
  },
  {
    level: "a group",
    scale: (world: World, to: number) => world.scale("PodCliqueScalingGroup", "w-0-x", to),
    claims: ["data-w-0-x-1-b-0"],
  },
  {
    level: "a set",
    scale: (world: World, replicas: number) => world.setSpec({ replicas }),
    claims: ["data-w-1-a-0", "data-w-1-a-1", "data-w-1-x-0-b-0", "data-w-1-x-1-b-0"],
  },
])("a scale-in of $level", ({ scale, claims }) => {
  test("keeps its claims by default, and a scale-out finds them", () => {
    expect(lostBy(running({}), (it) => scale(scale(it, 1).settle(), 2))).toEqual([]);
  });

  test("deletes them under Delete", () => {
    expect(lostBy(running(always), (it) => scale(it, 1))).toEqual(claims);
  });

  test("follows a policy that comes with it", () => {
    expect(lostBy(running(always), (it) => scale(withPolicy(it, {}), 1))).toEqual([]);
    expect(lostBy(running({}), (it) => scale(withPolicy(it, always), 1))).toEqual(claims);
  });

  test("is not made up for by a later Delete", () => {
    expect(lostBy(running({}), (it) => withPolicy(scale(it, 1).settle(), always))).toEqual([]);
  });

  test("that is called off before its pods go loses nothing", () => {
    const calledOff = (world: World) => {
      scale(world, 1).step(({ verb }) => verb === "patch");
      return scale(world, 2).settle().remove("PodClique", "w-1-a");
    };
    expect(lostBy(running(always), calledOff)).toEqual([]);
  });

  test("spares claims that somebody else made", () => {
    const world = running(always);
    const metadata = { labels: { [Label.managedBy]: "Helm" }, ownerReferences: null };
    for (const name of claims) world.patch(claim, name, { metadata });
    expect(lostBy(world, (it) => scale(it, 1))).toEqual([]);
    expect(world.writes.filter((it) => it.includes(claim))).toEqual([]);
  });
});

test.for([
  ["PodClique", "w-0-a"],
  ["PodCliqueScalingGroup", "w-0-x"],
])("a %s that is deleted by hand, and comes back smaller, loses no claim", ([kind, name]) => {
  const world = running(always).scale(kind, name, 4).settle();
  expect(lostBy(world, (it) => it.remove(kind, name))).toEqual([]);
  expect(world.names("Pod")).toHaveLength(8);
});

test("an update loses no claim, and writes to none", () => {
  const world = running(always).edit("2", "a", "b").settle(60);
  expect(world.podsAt("2")).toHaveLength(8);
  expect(world.writes.filter((it) => it.includes(claim))).toEqual([]);
});

test("a set that is made again, smaller, finds its claims and deletes none", () => {
  const policy = { whenScaled: "Delete" };
  const again = (world: World) => {
    const set = setOf("w", { ...template(policy), cliques: cliques(policy, 1) });
    world.remove("PodCliqueSet", "w");
    world.create(podCliqueSets, { ...set, metadata: { name: "w", namespace: "test" } });
    return world;
  };
  const world = running(policy);
  expect(lostBy(world, again)).toEqual([]);
  expect([world.names("Pod").length, world.wrote(`create ${claim}`)]).toEqual([3, []]);
});

test("whenDeleted covers the claims of replicas that were scaled away, in both directions", () => {
  const world = running({}).setSpec({ replicas: 1 }).settle();
  const owned = () =>
    world.names(claim).filter((it) => world.get(claim, it).metadata.ownerReferences);
  withPolicy(world, { whenDeleted: "Delete" }).settle();
  expect(owned()).toHaveLength(8);
  withPolicy(world, {}).settle();
  expect(owned()).toEqual([]);
});

describe.for([
  { role: "a standalone clique", stays: ["b", "c"], members: ["b", "c"], claims: ["data-w-0-a-0"] },
  { role: "a member", stays: ["a", "b"], members: ["b"], claims: ["data-w-0-x-0-c-0"] },
  { role: "a group", stays: ["a"], members: [], claims: ["data-w-0-x-0-b-0", "data-w-0-x-0-c-0"] },
])("the removal of $role", ({ stays, members, claims }) => {
  const shaped = (names: string[], cliqueNames: string[], policy: object) => ({
    cliques: names.map((name) => cliqueWithClaims(name, 1, policy)),
    podCliqueScalingGroups: cliqueNames.length > 0 ? [{ name: "x", cliqueNames }] : [],
  });
  const whole = (policy: object) => shaped(["a", "b", "c"], ["b", "c"], policy);

  test.for([
    { recorded: always, last: always, lost: claims },
    { recorded: {}, last: always, lost: claims },
    { recorded: always, last: {}, lost: [] },
  ])(
    "follows its last policy, $last, and not its revision's, $recorded",
    ({ recorded, last, lost }) => {
      const world = World.running(setOf("w", whole(recorded)));
      world.setSpec({ template: whole(last) }).settle();
      expect(lostBy(world, (it) => it.setSpec({ template: shaped(stays, members, last) }))).toEqual(
        lost,
      );
      expect(world.names("Pod")).toHaveLength(stays.length);
    },
  );
});

test.for([
  { policy: always, lost: ["data-w-2-x-0-b-0", "data-w-2-x-1-b-0"], owner: "w" },
  { policy: {}, lost: [], owner: undefined },
])("a new claim of a removed role has the policy of its others: $policy", (row) => {
  const world = running(row.policy).setSpec({
    updateStrategy: { paused: true },
    template: { cliques: [cliqueWithClaims("a", 2)], podCliqueScalingGroups: null },
  });
  world.settle().setSpec({ replicas: 3 }).settle();
  expect(world.get(claim, "data-w-2-x-0-b-0").metadata.ownerReferences?.[0].name).toBe(row.owner);
  expect(lostBy(world, (it) => it.setSpec({ replicas: 2 }))).toEqual(row.lost);
});

test("a removed role's new claim is retained once one of its others is", () => {
  const world = running(always).setSpec({
    updateStrategy: { paused: true },
    template: { cliques: [cliqueWithClaims("a", 2)], podCliqueScalingGroups: null },
  });
  const metadata = { ownerReferences: null, annotations: { [Annotation.whenScaled]: null } };
  world.settle().patch(claim, "data-w-0-x-0-b-0", { metadata }).settle();
  world.patch("PodCliqueScalingGroup", "w-0-x", { spec: { replicas: 3 } }).settle();
  const { ownerReferences, annotations } = world.get(claim, "data-w-0-x-2-b-0").metadata;
  expect([ownerReferences, annotations[Annotation.whenScaled]]).toEqual([undefined, undefined]);
});

test("a member that shrinks as it restarts keeps its claims until its size is stored", () => {
  const members = (pods: number) =>
    [cliqueWithClaims("a", 1, always), cliqueWithClaims("b", pods, always)].map((it) => ({
      ...it,
      spec: { ...it.spec, minAvailable: 1 },
    }));
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["a", "b"], replicas: 1 }];
  const world = World.running(setOf("w", { cliques: members(2), podCliqueScalingGroups }));
  world.setSpec({ template: { cliques: members(1) } }).edit("2", "a");
  for (let step = 0; step < 30; step++) {
    world.now += 1000;
    world.step((it) => it.verb !== "patch" || it.target.name !== "w-0-x-0-b" || !!it.subresource);
  }
  expect(world.names("Pod")).not.toContain("w-0-x-0-b-1");
  expect(world.names(claim)).toContain("data-w-0-x-0-b-1");
  expect(world.settle().names(claim)).not.toContain("data-w-0-x-0-b-1");
});

test("a claim is not made again while the deletion of its clique or group may be in flight", () => {
  const world = running(always).remove("Pod", "w-0-x-0-b-0").remove(claim, "data-w-0-x-0-b-0");
  const awaited: string[] = [];
  world.step((it) => {
    if (it.verb === "create" && it.resource.kind === claim) awaited.push(...(it.after ?? []));
    return false;
  });
  const owners = [world.get("PodClique", "w-0-x-0-b"), world.get("PodCliqueScalingGroup", "w-0-x")];
  expect(awaited).toEqual(owners.map((it) => it.metadata.uid));
});
