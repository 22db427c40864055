import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import {
  namespaces,
  pods,
  roleBindings,
  roles,
  secrets,
  serviceAccounts,
} from "../../../src/api/kubernetes/index.ts";
import { Label, managedSelector } from "../../../src/api/labels.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { connectAs } from "../../../src/sandbox/sandbox.ts";
import {
  isReady,
  namesOf,
  type TestNamespace,
  clusterTest as test,
  uidsOf,
} from "../../support/cluster.ts";
import { clique, setOf, workload } from "../../support/cluster-sets.ts";
import { resourceQuotas } from "../../support/kinds.ts";

const inOrder = { cliqueStartupType: "CliqueStartupTypeInOrder" } as const;
const explicit = { cliqueStartupType: "CliqueStartupTypeExplicit" } as const;
const chain = { ...explicit, b: { startsAfter: ["a"] }, c: { startsAfter: ["b"] } };
const slow = { annotations: { [SandboxAnnotation.startSeconds]: "1" } };
const stuck = { annotations: { [SandboxAnnotation.startSeconds]: "3600" } };

const cliqueOf = (pod) => pod.metadata.labels[Label.clique];
const waiterOf = (pod) => pod.spec.initContainers?.find(({ name }) => name === "grove-initc");
const isRunning = (pod) => pod.status.phase === "Running";

/** Lets stuck pods of a clique pass their startup probe. */
async function release(ns: TestNamespace, name: string, count = Infinity) {
  const held = (await ns.pods(`${Label.clique}=${name}`)).filter((pod) => !isReady(pod));
  const annotations = { [SandboxAnnotation.startSeconds]: null };
  for (const pod of held.slice(0, count)) {
    await ns.patch(pods, pod.metadata.name, { metadata: { annotations } });
  }
}

/** Waits until all pods are on nodes and only these cliques' containers run, and that it lasts. */
async function expectRunning(ns: TestNamespace, total: number, cliques: string[]) {
  const check = async () => {
    const all = await ns.pods();
    expect(all.filter((pod) => pod.spec.nodeName)).toHaveLength(total);
    expect([...new Set(all.filter(isRunning).map(cliqueOf))].sort()).toEqual(cliques);
  };
  await ns.eventually(check);
  await ns.stays(check, 1);
}

/** For each pod of these cliques, how many of `dependency` were Ready as its containers started. */
function readyAtStart({ changes }, waiting: RegExp, dependency: RegExp): number[] {
  const counts = new Map<string, number>();
  for (const { object, all } of changes) {
    const { uid } = object.metadata;
    if (!waiting.test(cliqueOf(object)) || !isRunning(object) || counts.has(uid)) continue;
    counts.set(uid, all.filter((pod) => dependency.test(cliqueOf(pod)) && isReady(pod)).length);
  }
  return [...counts.values()];
}

test("list order, everything required", async ({ ns }) => {
  const seen = await ns.record(pods);
  await ns.apply(workload("strict", { ...inOrder, each: slow }));
  await ns.readyPods(10);
  await ns.eventually(() => {
    expect(readyAtStart(seen, /-b$/, /-a$/)).toEqual([2, 2]);
    expect(readyAtStart(seen, /-c$/, /-b$/)).toEqual([2, 2, 2, 2, 2, 2]);
  }, 10);
});

test("declared order: minimums suffice, and a scaled gang waits too", async ({ ns }) => {
  await ns.apply(workload("elastic", { ...chain, each: stuck }));
  await expectRunning(ns, 10, ["w-0-a"]);
  await release(ns, "w-0-a", 1);
  await expectRunning(ns, 10, ["w-0-a", "w-0-x-0-b", "w-0-x-1-b"]);
  await release(ns, "w-0-x-1-b");
  await expectRunning(ns, 10, ["w-0-a", "w-0-x-0-b", "w-0-x-1-b", "w-0-x-1-c"]);
  for (const name of ["a", "x-0-b", "x-0-c", "x-1-c"]) await release(ns, `w-0-${name}`);
  await ns.readyPods(10);
});

test("names that begin or end alike are told apart", async ({ ns }) => {
  const cliques = [
    clique("db2", 3),
    clique("my-db", 2),
    clique("db", 1, stuck),
    clique("app", 1, { startsAfter: ["db", "my-db"] }),
  ];
  await ns.apply(setOf("w", { ...explicit, cliques }));
  await expectRunning(ns, 7, ["w-0-db", "w-0-db2", "w-0-my-db"]);
  const [app] = await ns.pods(`${Label.clique}=w-0-app`);
  expect(waiterOf(app).args).toEqual(["--podcliques=w-0-db:1", "--podcliques=w-0-my-db:2"]);
  await release(ns, "w-0-db");
  await ns.readyPods(7);
});

test("a dependency that shrinks below its minimum, or to nothing, blocks nobody", async ({
  ns,
}) => {
  const cliques = [
    clique("idle", 0),
    clique("few", 3, stuck),
    clique("none", 1, stuck),
    clique("app", 1, { startsAfter: ["idle", "few", "none"] }),
  ];
  await ns.apply(setOf("w", { ...explicit, cliques }));
  await expectRunning(ns, 5, ["w-0-few", "w-0-none"]);
  await release(ns, "w-0-few", 1);
  await ns.readyPods(1, 5);
  await ns.scale(podCliques, "w-0-few", 1);
  await ns.scale(podCliques, "w-0-none", 0);
  await ns.readyPods(2);
});

test("a pod that waits for a scaling group starts once that is scaled to nothing", async ({
  ns,
}) => {
  const set = workload("strict", { ...explicit, a: { startsAfter: ["b"] }, b: stuck });
  await ns.apply(set);
  await expectRunning(ns, 10, ["w-0-x-0-b", "w-0-x-0-c", "w-0-x-1-b", "w-0-x-1-c"]);
  await ns.scale(podCliqueScalingGroups, "w-0-x", 0);
  await ns.readyPods(2);
});

test("a deleted dependency holds its pods back for as long as a finalizer holds it", async ({
  ns,
}) => {
  await ns.apply(setOf("w", { ...inOrder, cliques: [clique("db", 1, stuck), clique("app")] }));
  await expectRunning(ns, 2, ["w-0-db"]);
  await ns.patch(podCliques, "w-0-db", { metadata: { finalizers: ["example.com/hold"] } });
  await ns.delete(podCliques, "w-0-db");
  // Its last status is no longer kept true.
  await ns.patch(podCliques, "w-0-db", { status: { readyReplicas: 1 } }, { subresource: "status" });
  const held = async () => !(await ns.pods(`${Label.clique}=w-0-app`)).some(isRunning);
  await ns.stays(held, 1);

  await ns.patch(podCliques, "w-0-db", { metadata: { finalizers: null } });
  await ns.eventually(async () => {
    await release(ns, "w-0-db");
    expect((await ns.pods()).filter(isReady)).toHaveLength(2);
  });
});

test("the order holds again after a gang termination", async ({ ns }) => {
  await ns.apply(workload("strict", { ...inOrder, each: slow, terminationDelay: "1s" }));
  const first = await ns.readyPods(10);
  await ns.ready("w");
  const seen = await ns.record(pods);
  const victim = first.find((pod) => cliqueOf(pod) === "w-0-a");
  const annotations = { [SandboxAnnotation.fail]: "crash" };
  await ns.patch(pods, victim.metadata.name, { metadata: { annotations } });

  const isNew = (pod) => !uidsOf(first).includes(pod.metadata.uid);
  await ns.eventually(() => expect(seen.current().filter(isNew).filter(isReady)).toHaveLength(10));
  const changes = seen.changes
    .filter(({ object }) => isNew(object))
    .map(({ object, all }) => ({ object, all: all.filter(isNew) }));
  expect(readyAtStart({ changes }, /-b$/, /-a$/)).toEqual([2, 2]);
  expect(readyAtStart({ changes }, /-c$/, /-b$/)).toEqual([2, 2, 2, 2, 2, 2]);
});

test("the order holds within each group replica that an update restarts", async ({ ns }) => {
  const set = (rev) =>
    workload("mixed", { ...chain, b: { ...chain.b, annotations: { ...slow.annotations, rev } } });
  await ns.apply(set("1"));
  const first = await ns.readyPods(10);
  const seen = await ns.record(pods);
  await ns.apply(set("2"));
  await ns.ready("w");

  const isNew = (pod) => !uidsOf(first).includes(pod.metadata.uid);
  await ns.eventually(() => expect(seen.current().filter(isNew).filter(isReady)).toHaveLength(8));
  const changes = seen.changes
    .filter(({ object }) => isNew(object))
    .map(({ object, all }) => ({ object, all: all.filter(isNew) }));
  expect(readyAtStart({ changes }, /0-c$/, /0-b$/)).toEqual([1, 1, 1]);
  expect(readyAtStart({ changes }, /1-c$/, /1-b$/)).toEqual([1, 1, 1]);
});

test("waiting pods pass restricted Pod Security and a quota, and stay Guaranteed", async ({
  ns,
  cluster,
}) => {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await cluster.api.patch(namespaces, { name: ns.name }, { metadata: { labels } });
  const hard = { "limits.cpu": "10", "limits.memory": "10Gi", "requests.cpu": "10" };
  await ns.create(resourceQuotas, { metadata: { name: "team" }, spec: { hard } });
  await ns.eventually(
    async () => (await ns.get(resourceQuotas, "team")).status?.used !== undefined,
  );
  const lax = { metadata: { name: "lax" }, spec: { containers: [{ name: "c", image: "app" }] } };
  await expect(ns.create(pods, lax)).rejects.toThrow("violates PodSecurity");

  // Nothing at the level of the pod, which the init container could lean on.
  const securityContext = {
    runAsNonRoot: true,
    allowPrivilegeEscalation: false,
    capabilities: { drop: ["ALL"] },
    seccompProfile: { type: "RuntimeDefault" },
  };
  const resources = { limits: { cpu: "1", memory: "1Gi" } };
  const podSpec = { containers: [{ name: "main", image: "app", securityContext, resources }] };
  const cliques = [clique("a", 1, { podSpec }), clique("b", 1, { podSpec })];
  await ns.apply(setOf("w", { ...inOrder, cliques }));
  const all = await ns.readyPods(2);
  expect(all.filter(waiterOf).map((pod) => pod.status.qosClass)).toEqual(["Guaranteed"]);
});

test("the init container's token reads the namespace's PodCliques, and nothing else", async ({
  ns,
  cluster,
}) => {
  await ns.apply(setOf("w", { ...inOrder, cliques: [clique("a"), clique("b")] }));
  const waiting = (await ns.readyPods(2)).find(waiterOf);
  expect(waiting.spec.serviceAccountName).toBe("default");
  const volume = waiting.spec.volumes.find(({ secret }) => secret);
  const mounts = waiting.spec.containers[0].volumeMounts.map(({ name }) => name);
  expect(mounts).not.toContain(volume.name);

  const token = await ns.eventually(async () => {
    const { data } = await ns.get(secrets, volume.secret.secretName);
    return Buffer.from(data.token, "base64").toString();
  });
  const { api, close } = connectAs({ ...cluster.admin, token }, "test");
  const here = { namespace: ns.name };
  try {
    await ns.eventually(async () => expect(await api.list(podCliques, here)).toHaveLength(2));
    for (const refused of [
      () => api.list(pods, here),
      () => api.list(secrets, here),
      () => api.list(podCliques, { namespace: "default" }),
      () => api.patch(podCliques, { ...here, name: "w-0-a" }, { spec: { replicas: 2 } }),
    ]) {
      await expect(refused()).rejects.toThrow("forbidden");
    }
  } finally {
    await close();
  }
});

test.for([
  {
    why: "any order",
    template: { cliques: [clique("a"), clique("b", 1, { startsAfter: ["a"] })] },
  },
  { why: "no startsAfter", template: { ...explicit, cliques: [clique("a"), clique("b")] } },
  { why: "one clique in order", template: { ...inOrder, cliques: [clique("a", 2)] } },
])("a set with $why gets no identity and no init container", async ({ template }, { ns }) => {
  await ns.apply(setOf("w", template));
  await ns.ready("w");
  expect((await ns.readyPods(2)).filter(waiterOf)).toEqual([]);
  for (const kind of [serviceAccounts, roles, roleBindings, secrets]) {
    expect(namesOf(await ns.list(kind, managedSelector))).toEqual([]);
  }
});

test("a deleted ServiceAccount comes back, with a token that is its own", async ({ ns }) => {
  await ns.apply(setOf("w", { ...inOrder, cliques: [clique("a"), clique("b")] }));
  await ns.ready("w");
  const { uid } = (await ns.get(serviceAccounts, "w")).metadata;
  await ns.delete(serviceAccounts, "w");
  await ns.eventually(async () => {
    const account = await ns.get(serviceAccounts, "w");
    expect(account.metadata.uid).not.toBe(uid);
    const { annotations } = (await ns.get(secrets, "w-ic-sat")).metadata;
    expect(annotations["kubernetes.io/service-account.uid"]).toBe(account.metadata.uid);
  }, 30);
});

test("someone else's ServiceAccount of the set's name is left alone, and reported", async ({
  ns,
}) => {
  const theirs = await ns.create(serviceAccounts, { metadata: { name: "w" } });
  await ns.apply(setOf("w", { ...inOrder, cliques: [clique("a"), clique("b")] }));
  await ns.eventually(async () => {
    const errors = await ns.kubectl(["get", "pcs", "w", "-o", "jsonpath={.status.lastErrors}"]);
    expect(errors).toMatch(/ServiceAccount w.*the name is taken/);
  }, 30);
  expect(await ns.get(serviceAccounts, "w")).toEqual(theirs);
  // Either would hand that account's rights, or the set's, to the other.
  expect(await ns.find(secrets, "w-ic-sat")).toBeUndefined();
  expect(await ns.find(roleBindings, "grove.io:pcs:w")).toBeUndefined();
});
