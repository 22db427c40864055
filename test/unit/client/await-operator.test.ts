import { expect, test, vi } from "vitest";
import { clusterRoleBindings, clusterRoles } from "../../../src/api/kubernetes/index.ts";
import { awaitOperator } from "../../../src/client/await-operator.ts";
import { sleep } from "../../../src/kube/clock.ts";
import { electLeader } from "../../../src/kube/lease.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import { identityPrefix } from "../../../src/operator/other-operators/detect.ts";
import { epoch } from "../../sim/model/virtual-clock.ts";
import { pair } from "../../support/cause-cases.ts";
import { loadedOf } from "../../support/loaded-sets.ts";
import { World } from "../../support/plan-world.ts";
import { modelCluster, named } from "../kube/fixture.ts";

test.for([
  { takes: 100, repairedAt: Infinity, reads: [0, 1100, 2200, 3300, 4400, 5500, 6000] },
  { takes: 4500, repairedAt: Infinity, reads: [0, 6000] },
  { takes: 9000, repairedAt: Infinity, reads: [0, 9000] },
  { takes: 100, repairedAt: 500, reads: [0, 1100] },
  { takes: 4500, repairedAt: 500, reads: [0, 6000] },
  { takes: 4500, repairedAt: 0, reads: [0] },
])("with reads of $takes ms and a repair at $repairedAt, why reads at $reads", async (row) => {
  const { clock, client, finish } = modelCluster();
  const whole = loadedOf(World.running(pair()));
  const short = loadedOf(World.running(pair()).remove("Pod", "w-0-a-1"));
  const reads: number[] = [];
  const load = async () => {
    const at = clock.now() - epoch;
    reads.push(at);
    await sleep(clock, row.takes);
    return at >= row.repairedAt ? whole : short;
  };
  const { ignored } = await finish(awaitOperator(client().api, load, clock));
  expect(reads).toEqual(row.reads);
  expect(ignored?.code).toBe(row.repairedAt === Infinity ? "MissingPods" : undefined);
});

test("why reads a large set once if an operator is seen to lead", async () => {
  const { clock, client, finish } = modelCluster();
  const { api } = client();
  const rules = [{ apiGroups: ["grove.io"], resources: ["podcliques"], verbs: ["create"] }];
  const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "ours" };
  const subjects = [{ kind: "ServiceAccount", ...named("operator") }];
  await finish(api.create(clusterRoles, { metadata: { name: "ours" }, rules }));
  await finish(api.create(clusterRoleBindings, { metadata: { name: "ours" }, roleRef, subjects }));
  const identity = `${identityPrefix}a`;
  await finish(electLeader({ api, clock, log: silentLogger, ...named("lock"), identity }).elected);

  const short = loadedOf(World.running(pair()).remove("Pod", "w-0-a-1"));
  const load = vi.fn(() => sleep(clock, 4500).then(() => short));
  const { ignored } = await finish(awaitOperator(api, load, clock));
  expect([ignored, load.mock.calls.length]).toEqual([undefined, 1]);
});
