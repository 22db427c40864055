import { describe, expect, test } from "vitest";
import { Label } from "../../../../src/api/labels.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { layouts } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";

/** For each pod whose hostname starts so, the number of the revision that its label names. */
function routes(world: World, start: string): string {
  const numberOf = (pod: string) => {
    const value = world.get("Pod", pod).metadata.labels[Label.routingRevision];
    return world.get("ControllerRevision", `w-${value}`)?.revision ?? "?";
  };
  return world
    .names("Pod")
    .filter((it) => it.startsWith(start))
    .map(numberOf)
    .join("");
}

function unlabel(world: World): World {
  const metadata = { labels: { [Label.routingRevision]: null } };
  for (const pod of world.names("Pod")) world.patch("Pod", pod, { metadata });
  return world;
}

describe.each(layouts)("beside a $kind that edits leave alone", ({ kind, size, template }) => {
  const prefix = kind === "group" ? "x" : "a";
  /** That role has `units` units, and the clique `b` four pods. */
  const running = (units: number, partition?: number, replicas = 1) => {
    const { cliques, ...rest } = template(units);
    const b = clique("b", 4, { minAvailable: 1, rollingUpdate: { partition } });
    return World.running(setOf("w", { ...rest, cliques: [...cliques, b] }, replicas));
  };
  /** One digit for each unit of the two roles, if its pods agree. */
  const both = (world: World, replica = 0) => [
    routes(world, `w-${replica}-${prefix}`).replace(new RegExp(`(.)\\1{${size - 1}}`, "g"), "$1"),
    routes(world, `w-${replica}-b`),
  ];

  test("new pods are created with the label", () => {
    const world = running(2).setSpec({ replicas: 2 });
    world.stepUntil(
      () => routes(world, "w-1").length === 2 * size + 4,
      (action) => !action.background,
    );
    expect(both(world, 1)).toEqual(["11", "1111"]);
  });

  test("it ends up with the new value, and does not restart", () => {
    const world = running(4).edit("2", "b").settle(30);
    expect(both(world)).toEqual(["2222", "2222"]);
    expect(world.wrote("delete Pod")).toHaveLength(4);
    expect(world.wrote("patch Pod").filter((it) => !it.includes("-b-"))).toHaveLength(4 * size);
  });

  test.each([
    { units: 4, partition: 3, shares: ["1112", "1112"] },
    { units: 2, partition: 3, shares: ["12", "1112"] },
    { units: 2, partition: 1, shares: ["12", "1222"] },
    { units: 8, partition: 2, shares: ["11112222", "1122"] },
    { units: 1, partition: 1, shares: ["1", "1222"] },
    { units: 4, partition: 4, shares: ["1111", "1111"] },
  ])("$units units are shared out as $shares", ({ units, partition, shares }) => {
    expect(both(running(units, partition).edit("2", "b").settle(30))).toEqual(shares);
  });

  test("a template that never serves takes none of it", () => {
    const world = running(4);
    world.newPods = "crashing";
    expect(both(world.edit("2", "b").settle(30))).toEqual(["1111", "2111"]);
  });

  test("a set replica that awaits its turn keeps the old value", () => {
    const world = running(2, undefined, 2).setSpec({ updateStrategy: { partition: 1 } });
    world.edit("2", "b").settle(30);
    expect([both(world), both(world, 1)]).toEqual([
      ["11", "1111"],
      ["22", "2222"],
    ]);
  });

  test("pods that come back have the values that they had", () => {
    const world = running(4, 3).edit("2", "b").settle(30);
    for (const pod of world.names("Pod")) world.remove("Pod", pod);
    expect(both(world.restart().settle(30))).toEqual(["1112", "1112"]);
  });

  test("a second edit leaves the held units their value", () => {
    const world = running(4, 3).edit("2", "b").settle(30).edit("3", "b").settle(30);
    expect(both(world)).toEqual(["1113", "1113"]);
  });

  test("an edit of another role leaves the version that serves whole", () => {
    const world = running(2, undefined, 2);
    world.edit("2", "b").stepUntil(() => both(world).join() === "22,2222");
    world.setSpec({ updateStrategy: { paused: true } }).edit("3", "a");
    expect(both(world.settle(30))).toEqual(["22", "2222"]);
  });

  test("pods that run without the label get it in the background, and no restart", () => {
    const world = unlabel(running(4, 3).edit("2", "b").settle(30)).forget();
    expect(world.step((action) => !action.background)).toBe(false);
    expect(both(world.settle())).toEqual(["1112", "1112"]);
    expect(world.writes).toHaveLength(4 * size + 4);
  });
});

test("an unchanged member has the value of its group replica", () => {
  const cliques = [clique("a"), clique("b")];
  const group = {
    name: "x",
    cliqueNames: ["a", "b"],
    replicas: 2,
    rollingUpdate: { partition: 1 },
  };
  const world = World.running(setOf("w", { cliques, podCliqueScalingGroups: [group] }));
  expect(routes(world.edit("2", "b").settle(30), "w")).toBe("1122");
  world.remove("Pod", "w-0-x-0-a-0").remove("Pod", "w-0-x-1-a-0").settle();
  expect(routes(world, "w")).toBe("1122");
});

test("a new size of a member is a new value", () => {
  const world = World.running(setOf("w", layouts[1].template(2, { partition: 1 })));
  world.setSpec({ template: { cliques: [clique("a", 3)] } }).settle(30);
  expect(routes(world, "w")).toBe("11222");
});

test.each([
  { change: "gains", from: ["a"], to: ["a", "b"], held: "1", updated: "22" },
  { change: "loses", from: ["a", "b"], to: ["a"], held: "11", updated: "2" },
])(
  "a set replica has the new value only once it $change its role",
  ({ from, to, held, updated }) => {
    const template = (names: string[]) => ({ cliques: names.map((name) => clique(name)) });
    const world = World.running(setOf("w", template(from), 2));
    world.setSpec({ template: template(to), updateStrategy: { partition: 1 } }).settle(60);
    expect([routes(world, "w-0"), routes(world, "w-1")]).toEqual([held, updated]);
  },
);
