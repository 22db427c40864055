import { afterAll, expect, test, vi } from "vitest";
import type { Action } from "../../../../src/plan/actions/actions.ts";
import { batchSize } from "../../../../src/plan/actions/batches.ts";
import { unroll } from "../../../../src/plan/data/rope.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { World } from "../../../support/plan-world.ts";

// Test files share a worker, and a planner that another has loaded would not see the mock.
vi.hoisted(() => vi.resetModules());
afterAll(() => void vi.resetModules());

// Whatever is done with a claim, its name is made first.
const counter = vi.hoisted(() => ({ names: 0 }));
vi.mock("../../../../src/api/names.ts", async (load) => {
  const names = await load<typeof import("../../../../src/api/names.ts")>();
  const claimName: typeof names.claimName = (...parts) => {
    counter.names++;
    return names.claimName(...parts);
  };
  return { ...names, claimName };
});

const templates = [..."pqrstuvw"];
const resourceSharing = templates.map((name) => ({ name, scope: "PerReplica" }));
const spec = { devices: { requests: [{ name: "dev", exactly: { deviceClassName: "dev" } }] } };
const resourceClaimTemplates = templates.map((name) => ({ name, templateSpec: { spec } }));
const wholeBatch = templates.length * batchSize;

const claiming = (template: object, replicas = 1) =>
  setOf("w", { resourceClaimTemplates, cliques: [clique("a")], ...template }, replicas);

/** By what grows: a set with eight claims for each of `size` units, and the name of the second unit. */
const shapes = {
  clique: (size: number) => ({
    set: claiming({ cliques: [clique("a", size, { resourceSharing })] }),
    unit: "w-0-a-1",
  }),
  group: (size: number) => ({
    set: claiming({
      podCliqueScalingGroups: [{ name: "x", cliqueNames: ["a"], replicas: size, resourceSharing }],
    }),
    unit: "w-0-x-1",
  }),
  set: (size: number) => ({ set: claiming({ resourceSharing }, size), unit: "w-1" }),
  "set of cliques": (size: number) => ({
    set: claiming({ cliques: [clique("a", 1, { resourceSharing })] }, size),
    unit: "w-1-a-0",
  }),
};
const levels = Object.keys(shapes) as (keyof typeof shapes)[];

/** Plans, and walks the plan to its end, as the executor does when every write is refused. */
function walk(world: World): { actions: Action[]; names: number } {
  counter.names = 0;
  const actions = [...unroll<Action>(world.plan().work)];
  return { actions, names: counter.names };
}

const isClaim = (action: Action) =>
  action.verb === "create" && action.resource.kind === "ResourceClaim";

test.each(levels)("a huge %s costs no more to plan than a batch of its claims", (level) => {
  const world = new World(shapes[level](10_000).set);
  world.stepUntil(() => walk(world).actions.some(isClaim));
  world.patch("PodCliqueSet", "w", { metadata: { labels: { replanned: "yes" } } });
  const { actions, names } = walk(world);
  expect(actions.filter(isClaim)).toHaveLength(wholeBatch);
  expect(names).toBeGreaterThanOrEqual(wholeBatch);
  expect(names).toBeLessThan(10 * wholeBatch);
  // A tight quota must go to whole pods.
  const first = actions.filter(isClaim).slice(0, templates.length);
  expect(first.map((it) => it.name.at(-1))).toEqual(templates);
});

test.each(levels)("a refused template leaves a %s's plan short, and the others go on", (level) => {
  const world = new World(shapes[level](batchSize + 20).set);
  const allowed = (action: Action) => !(isClaim(action) && action.name.endsWith("-p"));
  while (world.step(allowed));
  expect(world.names("ResourceClaim").length).toBeGreaterThanOrEqual(wholeBatch - batchSize);
  expect(world.names("Pod")).toEqual([]);
  const { actions, names } = walk(world);
  expect(actions).toHaveLength(batchSize);
  expect(names).toBeLessThan(2 * wholeBatch);
});

test.each(levels)("a lost claim costs the same in a %s of any size", (level) => {
  const costs = [2, 40].map((size) => {
    const { set, unit } = shapes[level](size);
    const world = World.running(set);
    const { actions, names } = walk(world.remove("ResourceClaim", `${unit}-q`));
    expect(actions.map((it) => it.name)).toEqual([`${unit}-q`]);
    return names;
  });
  expect(costs[1]).toBe(costs[0]);
});
