import { expect, test } from "vitest";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { onPodRestart } from "../../support/restarts.ts";
import { atEveryWrite, Rig } from "./rig.ts";

const places = (rig: Rig) =>
  rig
    .running("w")
    .map(({ spec }) => `${spec.hostname} on ${spec.nodeName}`)
    .sort();
const uids = (rig: Rig) => rig.running("w").map(({ metadata }) => metadata.uid);

async function running(nodes: number): Promise<Rig> {
  const rig = new Rig(nodes);
  const podSpec = {
    containers: [{ name: "main", image: "app" }],
    terminationGracePeriodSeconds: 900,
  };
  const group = { name: "x", cliqueNames: ["a"], ...onPodRestart };
  rig.apply(
    setOf("w", { cliques: [clique("a", 3, { podSpec })], podCliqueScalingGroups: [group] }),
  );
  await rig.wait(10);
  return rig;
}

test("a replica keeps its nodes from waiting pods while one old pod takes minutes to stop", async () => {
  const rig = await running(3);
  const before = places(rig);
  rig.submit(2);
  const stopTimes = [600_000];
  rig.stopMilliseconds = () => stopTimes.pop() ?? 1000;
  rig.server.delete(rig.pod("w-0-x-0-a-0"), {}, "user");
  await rig.wait(590);
  expect(rig.running()).toEqual([]);
  await rig.wait(30);
  expect([places(rig), rig.faults]).toEqual([before, []]);
});

test("a lost pod causes one restart, whenever the operator is killed", () =>
  atEveryWrite(async (writes) => {
    const rig = await running(4);
    const before = uids(rig);
    const made = new Set<string | undefined>();
    rig.server.storage.onChange(({ object, before }) => {
      if (object.kind === "Pod" && !before) made.add(object.metadata.uid);
    });
    rig.killAfter(writes);
    rig.server.delete(rig.pod("w-0-x-0-a-1"), { gracePeriodSeconds: 0 }, "user");
    await rig.wait(90);
    expect(uids(rig).filter((it) => !before.includes(it))).toHaveLength(3);
    expect(made.size).toBe(3);
    return rig;
  }, 2));

test.each([0, 1000])(
  "a set replica and its scaled gangs keep their nodes, if pods stop in %i ms",
  async (stop) => {
    const rig = new Rig(12);
    const group = { name: "x", cliqueNames: ["b", "c"], replicas: 3, minAvailable: 1 };
    const cliques = [clique("a"), clique("b"), clique("c")];
    rig.apply(setOf("w", { cliques, podCliqueScalingGroups: [group], ...onPodRestart }));
    await rig.wait(10);
    const [before, old] = [places(rig), uids(rig)];
    rig.stopMilliseconds = () => stop;
    rig.server.delete(rig.pod("w-0-x-1-b-0"), {}, "user");
    await rig.wait(30);
    expect(uids(rig).filter((it) => old.includes(it))).toEqual([]);
    expect([places(rig), rig.faults]).toEqual([before, []]);
  },
);

test("a scaled replica comes back while its base has no room", async () => {
  const rig = new Rig(4);
  const group = { name: "x", cliqueNames: ["a"], replicas: 2, ...onPodRestart };
  const podSpec = {
    containers: [{ name: "main", image: "app" }],
    nodeSelector: { "kubernetes.io/hostname": "node-0" },
  };
  const cliques = [clique("router", 1, { podSpec }), clique("a")];
  rig.apply(setOf("w", { cliques, podCliqueScalingGroups: [group] }));
  await rig.wait(10);
  rig.drain("w-0-router-0");
  await rig.wait(20);
  const before = places(rig);
  rig.server.delete(rig.pod("w-0-x-1-a-0"), {}, "user");
  await rig.wait(20);
  expect([places(rig), before.length, rig.faults]).toEqual([before, 2, []]);
});
