import { expect } from "vitest";
import { podCliques } from "../../../src/api/index.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { foreignWebhook } from "../../support/cluster-webhook.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { hostnamesOf } from "../../support/scenario/world.ts";

test("a pod whose create lands after a scale-in is removed, and no other", async ({
  cluster,
  ns,
  w,
  onTestFinished,
}) => {
  await w.start(setOf("w", { cliques: [clique("a")] }), 1);
  let admit = () => {};
  const admitted = new Promise<void>((resolve) => {
    admit = resolve;
  });
  const webhook = await foreignWebhook({ cluster, ns, onTestFinished }, ["pods"], () => admitted);
  await w.scale(podCliques, "w-0-a", 2);
  await ns.eventually(() => webhook.writes > 0);
  await w.scale(podCliques, "w-0-a", 1);
  admit();
  await w.until(() => w.removed().length > 0);
  await w.running(1);
  expect(hostnamesOf(w.removed())).toEqual(["w-0-a-1"]);
});
