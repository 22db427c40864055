import { expect, test } from "vitest";
import {
  clusterRoleBindings,
  clusterRoles,
  leases,
  type PolicyRule,
  type Subject,
} from "../../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { sleep } from "../../../src/kube/clock.ts";
import { FencedError } from "../../../src/kube/errors.ts";
import { electLeader } from "../../../src/kube/lease.ts";
import { silentLogger as log } from "../../../src/kube/log.ts";
import { defaultLeaseName as name } from "../../../src/operator/config/config.ts";
import { lead } from "../../../src/operator/leadership.ts";
import {
  deployments,
  findLeader,
  findRunningGroves,
} from "../../../src/operator/other-operators/detect.ts";
import { watchOtherOperators } from "../../../src/operator/other-operators/watch.ts";
import { configMaps } from "../../support/kinds.ts";
import { configMap, modelCluster } from "../kube/fixture.ts";

const timing = {
  leaseMilliseconds: 15_000,
  renewDeadlineMilliseconds: 10_000,
  retryMilliseconds: 2000,
};

const writing = { apiGroups: ["grove.io"], resources: ["podcliques"], verbs: ["create"] };
const account = (namespace: string) => ({ kind: "ServiceAccount", namespace, name: "operator" });

async function world(entitled = ["ours", "theirs"]) {
  const cluster = modelCluster();
  const { clock, finish } = cluster;
  const { api: admin } = cluster.client();

  async function grant(
    name: string,
    subjects: Subject[],
    rule: PolicyRule = writing,
    annotations = {},
  ) {
    const roleRef = { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name };
    await finish(
      admin.create(clusterRoleBindings, { metadata: { name, annotations }, roleRef, subjects }),
    );
    await finish(admin.create(clusterRoles, { metadata: { name }, rules: [rule] }));
    await clock.advance(100);
  }
  await grant("operators", entitled.map(account));

  async function replica({ elected = true, stopMilliseconds = 0 } = {}) {
    const { api, network, sent, fates } = cluster.client();
    const others = await finish(watchOtherOperators({ api, clock, log, elected }));
    const state = { working: false, api: undefined as KubeApi | undefined };
    const election = elected ? { ...timing, name, namespace: undefined } : undefined;
    const begin = (fenced: KubeApi) => {
      Object.assign(state, { working: true, api: fenced });
      return {
        async stop() {
          await sleep(clock, stopMilliseconds);
          state.working = false;
        },
      };
    };
    const { stop, done } = lead({ api, clock, log, others, election, namespace: "ours", begin });
    const outcome = done.catch((error) => error);
    await clock.advance(100);
    return Object.assign(state, { network, sent, fates, stop, outcome });
  }

  function grove(namespace: string) {
    const { api, network } = cluster.client();
    return { network, ...electLeader({ api, clock, log, namespace, name, identity: "pod_1" }) };
  }

  function deploy(replicas: number, args = ["--config=c"]) {
    const spec = { replicas, template: { spec: { containers: [{ args }] } } };
    const metadata = { namespace: "theirs", name: "grove-operator" };
    const write = async () => {
      await admin.delete(deployments, metadata);
      await admin.create(deployments, { metadata, spec });
      await sleep(clock, 3000);
    };
    return finish(write());
  }

  return { clock, finish, admin, replica, grove, deploy, grant };
}

test("the next leader begins only once the last one's writes have finished", async () => {
  const { clock, replica } = await world();
  const [a, b] = [await replica({ stopMilliseconds: 4000 }), await replica()];
  a.stop();
  await clock.advance(3900);
  expect([a.working, b.working]).toEqual([true, false]);
  await clock.advance(3000);
  expect([a.working, b.working, await a.outcome]).toEqual([false, true, undefined]);
});

test("a leader that wakes from a pause writes nothing, and ends with code 6", async () => {
  const { clock, finish, replica } = await world();
  const a = await replica();
  clock.jump(10_000);
  const write = (a.api as KubeApi).create(configMaps, configMap("late"));
  await expect(finish(write)).rejects.toBeInstanceOf(FencedError);
  expect(await finish(a.outcome)).toMatchObject({ exitCode: 6 });
});

test.each(["ours", "theirs"])("it waits for a Grove with a Lease in %s", async (namespace) => {
  const { clock, finish, admin, replica, grove } = await world();
  const other = grove(namespace);
  await finish(other.elected);
  const a = await replica();
  await clock.advance(120_000);
  expect(a.api).toBeUndefined();
  expect(await finish(findRunningGroves(admin, clock.now()))).toMatchObject([
    { kind: "Lease", namespace },
  ]);

  other.network.sever();
  await clock.advance(12_000);
  expect(a.working).toBe(false);
  await clock.advance(25_000);
  expect(a.working).toBe(true);
  expect(await finish(findRunningGroves(admin, clock.now()))).toEqual([]);
});

test("a Grove whose clock is an hour behind still counts once it renews", async () => {
  const { clock, finish, admin, replica } = await world();
  const metadata = { namespace: "theirs", name };
  const renewal = () => ({
    spec: { holderIdentity: "pod_1", renewTime: new Date(clock.now() - 3_600_000).toISOString() },
  });
  await finish(admin.create(leases, { metadata, ...renewal() }));
  const a = await replica();
  await finish(admin.patch(leases, metadata, renewal()));
  await clock.advance(1000);
  expect(a.working).toBe(false);
});

test("it gives way, Lease and all, to a Grove that comes back, and resumes when that goes", async () => {
  const { clock, finish, admin, replica, deploy } = await world();
  const leader = () => finish(findLeader(admin, clock.now()));
  const a = await replica();
  expect(await leader()).toMatchObject({ namespace: "ours" });
  await deploy(1);
  expect([a.working, await leader()]).toEqual([false, undefined]);
  await deploy(0);
  expect(a.working).toBe(true);
});

test("Coppice's own Deployment does not count as another operator", async () => {
  const { replica, deploy } = await world();
  await deploy(2, ["operator", "--config=c"]);
  expect((await replica()).working).toBe(true);
});

test("an operator outside the election gives way to an elected one", async () => {
  const { clock, replica } = await world();
  const laptop = await replica({ elected: false });
  expect(laptop.working).toBe(true);
  const inCluster = await replica();
  expect([laptop.working, inCluster.working]).toEqual([false, true]);
  inCluster.stop();
  await clock.advance(1000);
  expect(laptop.working).toBe(true);
});

test.each<[string, boolean, Subject, Partial<PolicyRule>?]>([
  ["an account's user name", true, { kind: "User", name: "system:serviceaccount:theirs:a" }],
  ["the namespace's accounts", true, { kind: "Group", name: "system:serviceaccounts:theirs" }],
  ["all accounts", true, { kind: "Group", name: "system:serviceaccounts" }],
  ["everybody", true, { kind: "Group", name: "system:authenticated" }],
  ["wildcards", true, account("theirs"), { apiGroups: ["*"], resources: ["*"], verbs: ["*"] }],
  ["a person", false, { kind: "User", name: "theirs" }],
  ["another namespace", false, account("theirs-2")],
  ["reading", false, account("theirs"), { verbs: ["get", "list", "watch"] }],
  ["one name", false, account("theirs"), { resourceNames: ["a"] }],
  ["sets", false, account("theirs"), { resources: ["podcliquesets", "podcliques/scale"] }],
  ["another API group", false, account("theirs"), { apiGroups: ["apps"] }],
])(
  "whether a later grant for %s makes its Deployment count: %s",
  async (_, counts, subject, rule) => {
    const { clock, finish, admin, replica, deploy, grant } = await world(["ours"]);
    await deploy(1);
    const a = await replica();
    expect(a.working).toBe(true);
    await grant("later", [subject], { ...writing, ...rule });
    expect(a.working).toBe(!counts);
    expect(await finish(findRunningGroves(admin, clock.now()))).toHaveLength(counts ? 1 : 0);
  },
);

test("a tenant's changes cause no request", async () => {
  const { clock, replica, deploy, grove } = await world(["ours"]);
  const a = await replica({ elected: false });
  // Watches are renewed by the clock.
  const requests = () => a.sent.filter(({ verb }) => verb !== "watch").length;
  const before = requests();
  grove("theirs");
  for (const replicas of [1, 2, 3]) await deploy(replicas);
  await clock.advance(30_000);
  expect([a.working, requests()]).toEqual([true, before]);
});

test("a break in the watch of RBAC gives a tenant no say, and hides no grant", async () => {
  const { clock, replica, deploy, grant } = await world(["ours"]);
  await deploy(1);
  const a = await replica({ elected: false });
  a.fates.after = "error";
  a.network.breakWatches("cut", "ClusterRoleBinding");
  await clock.advance(60_000);
  expect(a.working).toBe(true);
  await grant("later", [account("theirs")]);
  a.fates.after = "answered";
  await clock.advance(10_000);
  expect(a.working).toBe(false);
});

test("a Lease away from its operator's account counts where the ClusterRoleBinding says", async () => {
  const { replica, grant } = await world([]);
  await replica();
  const laptop = await replica({ elected: false });
  expect(laptop.working).toBe(true);
  await grant("chart", [account("system")], writing, { "coppice.dev/lease-namespace": "ours" });
  expect(laptop.working).toBe(false);
});
