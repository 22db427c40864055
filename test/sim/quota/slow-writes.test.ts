/** A plan does not see the writes in flight, so it must not hand out the quota that they take. */
import { expect, test } from "vitest";
import { podCliques } from "../../../src/api/index.ts";
import { pods } from "../../../src/api/kubernetes/index.ts";
import { workloads } from "../../../src/api/kueue.ts";
import { QueuedRig, queued, role } from "./queued.ts";

test("a lost pod's quota goes to a waiting pod or to its replacement, not to both", async () => {
  const rig = new QueuedRig(3, { nodes: 1 });
  await rig.run(queued({ cliques: [role("a", 6, { minAvailable: 2 })] }));
  const old = rig.server.storage.all(pods).map(({ metadata }) => metadata.name);
  rig.stopMilliseconds = () => 1;
  rig.slowDown(1, ({ verb, resource }) => verb === "create" && resource === pods);
  rig.slowDown(3, ({ verb, name }) => verb === "patch" && old.includes(name));
  rig.delete(pods, rig.pod("w-0-a-0").metadata.name);
  await rig.settle();
  expect(rig.running()).toHaveLength(3);
});

test("a lost pod's quota is kept for its replacement, however late that is made", async () => {
  const rig = new QueuedRig(3, { nodes: 1 });
  await rig.run(queued({ cliques: [role("a", 6, { minAvailable: 2 })] }));
  const before = rig.hostnames;
  rig.stopMilliseconds = () => 1;
  rig.slowDown(1, ({ verb, resource }) => verb === "create" && resource === pods);
  rig.delete(pods, rig.pod("w-0-a-0").metadata.name);
  await rig.settle();
  expect(rig.hostnames).toEqual(before);
});

test("no pod starts on quota that is being given back", async () => {
  const rig = new QueuedRig(6, { nodes: 1 });
  await rig.run(queued({ cliques: [role("a", 6, { minAvailable: 2 })] }));
  rig.stopMilliseconds = () => 1;
  rig.slowDown(5, ({ verb, resource }) => verb === "patch" && resource === workloads);
  rig.scale(podCliques, "w-0-a", 4);
  await rig.wait(2);
  rig.scale(podCliques, "w-0-a", 6);
  await rig.settle();
  expect(rig.running()).toHaveLength(6);
});
