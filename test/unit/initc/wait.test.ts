import { describe, expect, test } from "vitest";
import { type PodClique, podCliques } from "../../../src/api/index.ts";
import { parseNeeds } from "../../../src/initc/flags.ts";
import { watchCluster, watchEach } from "../../../src/initc/follow.ts";
import { waitForCliques } from "../../../src/initc/wait.ts";
import { silentLogger as log } from "../../../src/kube/log.ts";
import { modelCluster, named } from "../kube/fixture.ts";

describe.each([
  ["a watch for each clique", watchEach],
  ["one watch for all", (access) => watchCluster(access).follow],
])("with %s", (_, following) => {
  function world() {
    const { clock, finish, client } = modelCluster();
    const [{ api: admin }, pod] = [client(), client()];
    const access = { api: pod.api, clock, log };
    const follow = following(access);
    const settled = async (write: Promise<unknown>) => {
      await finish(write);
      await clock.advance(100);
    };
    async function put(name: string, readyReplicas: number, replicas: number) {
      const spec = { replicas };
      await ((await admin.get(podCliques, named(name)))
        ? admin.patch(podCliques, named(name), { spec })
        : admin.create(podCliques, { metadata: named(name), spec } as PodClique));
      const status = { readyReplicas };
      await admin.patch(podCliques, named(name), { status }, { subresource: "status" });
    }
    return {
      clock,
      pod,
      has: (name: string, ready: number, replicas = 3) => settled(put(name, ready, replicas)),
      remove: (name: string) => settled(admin.delete(podCliques, named(name))),
      edit: (name: string, patch: object) => settled(admin.patch(podCliques, named(name), patch)),
      async wait(flag: string) {
        const needs = parseNeeds(["-p", flag]);
        const { done, cancel } = waitForCliques({
          ...access,
          follow,
          namespace: "ns",
          clique: "app",
          needs,
        });
        const waiter = { over: false, cancel };
        void done.then(() => Object.assign(waiter, { over: true }));
        await clock.advance(100);
        return waiter;
      },
    };
  }

  test("it waits for the count, in the clique of exactly that name", async () => {
    const { has, wait } = world();
    await has("db", 1);
    await has("db2", 3);
    const waiter = await wait("db:2");
    expect(waiter.over).toBe(false);
    await has("db", 2);
    expect([waiter.over, (await wait("db:2")).over]).toEqual([true, true]);
  });

  test("all cliques must be up at the same time", async () => {
    const { has, wait } = world();
    await has("a", 1);
    await has("b", 0);
    const waiter = await wait("a:1,b:1");
    await has("a", 0);
    await has("b", 1);
    expect(waiter.over).toBe(false);
    await has("a", 1);
    expect(waiter.over).toBe(true);
  });

  test.each([0, 1])("a clique scaled to %i blocks nobody", async (replicas) => {
    const { has, wait } = world();
    await has("db", replicas);
    const waiter = await wait("db:2");
    expect(waiter.over).toBe(false);
    await has("db", replicas, replicas);
    expect(waiter.over).toBe(true);
  });

  test.for([
    { how: "deleted", finalizers: [] },
    { how: "held by a finalizer", finalizers: ["example.com/hold"] },
  ])("a clique that is $how is waited for until it is scaled away", async ({ finalizers }) => {
    const { clock, has, edit, remove, wait } = world();
    await has("app", 0);
    await edit("app", { spec: { startsAfter: ["db"] } });
    await has("db", 1);
    await edit("db", { metadata: { finalizers } });
    await remove("db");
    const waiter = await wait("db:1");
    await clock.advance(600_000);
    expect(waiter.over).toBe(false);
    await edit("app", { spec: { startsAfter: null } });
    expect([waiter.over, (await wait("db:1")).over]).toEqual([true, true]);
  });

  test.each(["gone", "still there"])(
    "the clique that takes the place of one that is %s is waited for",
    async (fate) => {
      const { clock, has, edit, remove, wait } = world();
      await has("app", 0);
      await has("db-0", 0);
      await has("db-1", 1);
      await edit("db-1", { spec: { minAvailable: 2 } });
      await edit("app", { spec: { startsAfter: ["db-0"] } });
      const waiter = await wait("db-0:2");
      await edit("app", { spec: { startsAfter: ["db-1"] } });
      if (fate === "gone") await remove("db-0");
      await clock.advance(600_000);
      expect(waiter.over).toBe(false);
      await has("db-1", 2);
      expect(waiter.over).toBe(true);
    },
  );

  test("a lower minAvailable ends the wait", async () => {
    const { has, edit, wait } = world();
    await has("db", 1);
    const waiter = await wait("db:3");
    expect(waiter.over).toBe(false);
    await edit("db", { spec: { minAvailable: 1 } });
    expect(waiter.over).toBe(true);
  });

  test("a clique that is put back is waited for, though the pod's own is absent too", async () => {
    const { clock, has, wait } = world();
    const waiter = await wait("db:1");
    await clock.advance(600_000);
    await has("db", 0);
    expect(waiter.over).toBe(false);
    await has("db", 1);
    expect(waiter.over).toBe(true);
  });

  test("an API server that does not answer is no sign that the clique is gone", async () => {
    const { clock, pod, has, wait } = world();
    await has("db", 1);
    pod.fates.after = "refused";
    const waiter = await wait("db:1");
    await clock.advance(600_000);
    expect(waiter.over).toBe(false);
    pod.fates.after = "answered";
    await clock.advance(10_000);
    expect(waiter.over).toBe(true);
  });

  test("a cancelled wait never ends, and leaves the others alone", async () => {
    const { has, wait } = world();
    await has("db", 0);
    const [cancelled, other] = [await wait("db:1"), await wait("db:1")];
    cancelled.cancel();
    await has("db", 1);
    expect([cancelled.over, other.over]).toEqual([false, true]);
  });
});
