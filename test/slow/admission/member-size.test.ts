import { expect } from "vitest";
import { podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { clusterTest as test } from "../../support/cluster.ts";
import { send } from "../../support/cluster-edits.ts";
import { memberSizeTests, sized } from "./member-size.ts";

memberSizeTests(test, ["apply", "apply --server-side", "replace", "patch"]);

test.for(["apply", "apply --server-side", "replace"])(
  "kubectl %s may state the old default with the new size",
  async (command, { ns }) => {
    await send(ns, command === "replace" ? "create" : command, sized(2));
    await ns.ready("w");
    for (const _ of ["resize", "again"]) await send(ns, command, sized(3, 2));
    const size = { replicas: 3, minAvailable: 2 };
    expect((await ns.ready("w")).spec.template.cliques[0]?.spec).toMatchObject(size);
    expect((await ns.get(podCliques, "w-0-x-0-b")).spec).toMatchObject(size);
  },
);

test("a member's minAvailable changes alone, or with its replicas", async ({ ns }) => {
  await ns.apply(sized(3, 2));
  for (const [replicas, minAvailable] of [
    [3, 1],
    [4, 3],
  ]) {
    await ns.apply(sized(replicas, minAvailable));
    const [member] = (await ns.get(podCliqueSets, "w")).spec.template.cliques;
    expect(member?.spec).toMatchObject({ replicas, minAvailable });
  }
});
