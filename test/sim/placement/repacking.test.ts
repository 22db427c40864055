/** A running set gets a new `pack.required`. A rack has four nodes, and a node holds one pod. */
import { expect, test } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { packed } from "../../support/packing.ts";
import { atEveryWrite, Rig } from "./rig.ts";

const rack = packed({ required: "rack" });
const shapes = {
  clique: (size: number, edit = {}) => setOf("w", { cliques: [{ ...clique("a", size), ...edit }] }),
  set: (size: number, edit = {}) =>
    setOf("w", {
      cliques: [clique("a", size - 2), clique("k", 1)],
      podCliqueScalingGroups: [{ name: "g", cliqueNames: ["k"], replicas: 2 }],
      ...edit,
    }),
};
const racksOf = (rig: Rig) =>
  rig.running("w").map(({ spec }) => Number(spec.nodeName?.slice("node-".length)) >> 2);

/** Only the third rack can hold four of its pods, and it has one of them. */
async function scattered(set): Promise<Rig> {
  const rig = new Rig(12);
  rig.cordon([2, 3, 6, 7, 9, 10, 11]);
  rig.apply(set);
  await rig.wait(20);
  rig.cordon([9, 10, 11], false);
  return rig;
}

async function fewestRunning(rig: Rig, seconds: number): Promise<number> {
  let fewest = Infinity;
  for (let step = 0; step < seconds * 10; step++) {
    await rig.wait(0.1);
    fewest = Math.min(fewest, rig.running("w").length);
  }
  return fewest;
}

test.each([
  ["clique", 3],
  ["set", 2],
] as const)("a %s rolls within its budget to a rack that holds it all", async (of, fewest) => {
  const rig = await scattered(shapes[of](4));
  rig.apply(shapes[of](4, rack));
  expect(await fewestRunning(rig, 60)).toBe(fewest);
  expect([racksOf(rig), rig.faults]).toEqual([[2, 2, 2, 2], []]);
});

test.each(["clique", "set"] as const)("a %s that fills one rack stays in it", async (of) => {
  const rig = new Rig(4);
  rig.apply(shapes[of](4));
  await rig.wait(20);
  const before = rig.running("w");
  rig.apply(shapes[of](4, rack));
  await rig.wait(60);
  expect(racksOf(rig)).toEqual([0, 0, 0, 0]);
  expect(before.filter(({ metadata }) => rig.find(pods, metadata.name))).toEqual([]);
});

test.each(["clique", "set"] as const)(
  "a %s that no rack holds loses no pod until one does",
  async (of) => {
    const rig = await scattered(shapes[of](4));
    rig.cordon([11]);
    rig.apply(shapes[of](4, rack));
    expect(await fewestRunning(rig, 30)).toBe(4);
    expect(JSON.stringify(rig.find(podCliqueSets, "w")?.status)).toContain("one domain with room");

    for (const pod of rig.running("w")) {
      rig.server.delete(pod, {}, "user");
      await rig.wait(20);
      expect(rig.running("w")).toHaveLength(4);
    }
    rig.cordon([11], false);
    await rig.wait(120);
    expect([racksOf(rig), rig.faults]).toEqual([[2, 2, 2, 2], []]);
  },
);

test("the operator may be killed at any write", () =>
  atEveryWrite(async (writes) => {
    const rig = await scattered(shapes.set(4));
    rig.killAfter(writes);
    rig.apply(shapes.set(4, rack));
    await rig.wait(120);
    expect(racksOf(rig), `killed after ${writes} writes`).toEqual([2, 2, 2, 2]);
    return rig;
  }, 17));

test.each([
  { type: "Coherent", rollingUpdate: {} },
  { type: "RollingRecreate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
])("a clique gets there under $type with $rollingUpdate", async ({ type, rollingUpdate }) => {
  const set = (edit = {}) => {
    const { spec, ...rest } = shapes.clique(3, { rollingUpdate, ...edit });
    return { ...rest, spec: { ...spec, updateStrategy: { type } } };
  };
  const rig = await scattered(set());
  rig.apply(set(rack));
  await rig.wait(120);
  expect([racksOf(rig), rig.faults]).toEqual([[2, 2, 2], []]);
});
