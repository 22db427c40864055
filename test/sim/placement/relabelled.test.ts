import { expect, test } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { controllerRevisions } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { Rig } from "./rig.ts";

test("a set that is made again takes up its orphaned revision, whatever its labels", async () => {
  const rig = new Rig(2);
  const set = setOf("w", { cliques: [clique("a")] });
  rig.apply(set);
  await rig.wait(10);
  rig.server.delete(rig.find(podCliqueSets, "w"), { propagationPolicy: "Orphan" }, "user");
  await rig.wait(10);
  const [revision] = rig.server.storage.all(controllerRevisions);
  rig.server.patch(revision, { metadata: { labels: { [Label.managedBy]: "other" } } }, "user");
  await rig.wait(10);
  rig.apply(set);
  await rig.wait(30);
  expect(rig.find(podCliqueSets, "w")?.status).toMatchObject({ availableReplicas: 1 });
});
