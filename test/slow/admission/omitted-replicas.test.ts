import { expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import { cliIn, fileOf } from "../../support/cli.ts";
import { clusterTest as test, uidsOf } from "../../support/cluster.ts";
import { createFor, send } from "../../support/cluster-edits.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

const { apiVersion, kind } = podCliqueSets;
const counted = { apiVersion, kind, ...setOf("w", { cliques: [clique("a")] }, 2) };
const uncounted = { ...counted, spec: { template: counted.spec.template } };

test.for(["apply", "apply --server-side", "replace", "patch"])(
  "kubectl %s without spec.replicas keeps the replicas, and /scale",
  async (command, { ns, cluster }) => {
    await createFor(ns, command, counted);
    const before = uidsOf(await ns.readyPods(2));
    expect(await cliIn(cluster, ns)("plan", "-f", fileOf(uncounted))).toEqual({
      code: 0,
      stdout: "w: applying this would change nothing.\n",
      stderr: "",
    });

    if (command === "patch") await ns.patch(podCliqueSets, "w", { spec: { replicas: null } });
    else await send(ns, command, uncounted);
    const scale = await ns.kubectl(["get", "pcs", "w", "--subresource=scale", "-o=json"]);
    expect(JSON.parse(scale).spec).toEqual({ replicas: 2 });
    await ns.scale(podCliqueSets, "w", 3);
    if (command !== "patch") await send(ns, command, uncounted);
    expect(uidsOf(await ns.readyPods(3))).toEqual(expect.arrayContaining(before));
  },
);

test("a new set without spec.replicas has 0, with a warning", async ({ ns, cluster }) => {
  const warning = expect.stringContaining("spec.replicas: is not set");
  expect(await cliIn(cluster, ns)("plan", "-f", fileOf(uncounted))).toMatchObject({
    stderr: warning,
  });
  const warnings: string[] = [];
  const set = { ...uncounted, metadata: { name: "w", namespace: ns.name } };
  const created = await cluster.api.create(podCliqueSets, set, {
    onWarning: (text) => warnings.push(text),
  });
  expect([created.spec.replicas, warnings]).toEqual([0, [warning]]);
});
