import { expect, test, vi } from "vitest";
import { leases } from "../../../src/api/kubernetes/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { electLeader } from "../../../src/kube/lease.ts";
import { silentLogger } from "../../../src/kube/log.ts";
import { failureOf } from "../../../src/kube/transport.ts";
import type { Fate } from "../../sim/model/network.ts";
import { createRandom } from "../../sim/model/random.ts";
import { modelCluster, named } from "./fixture.ts";

function candidates() {
  const cluster = modelCluster();
  const join = (identity: string) => {
    const client = cluster.client();
    const { clock } = cluster;
    const options = { api: client.api, clock, log: silentLogger, ...named("lock"), identity };
    return { ...client, ...electLeader(options) };
  };
  const lease = () => cluster.server.storage.get(leases, named("lock"));
  return { ...cluster, join, lease, a: join("a"), b: join("b") };
}

test("one leads for as long as it renews, at one write each time", async () => {
  const { clock, a, b } = candidates();
  await clock.advance(600_000);
  expect([a.leading(), b.leading()]).toEqual([true, false]);
  expect(new Set(a.verbs().slice(2))).toEqual(new Set(["update"]));
});

test("a leader that is cut off stops well before another starts", async () => {
  const { clock, finish, lease, a, b } = candidates();
  await clock.advance(5_000);
  a.network.sever();
  await finish(a.lost);
  const lostAt = clock.now();
  await finish(b.elected);
  expect(clock.now() - lostAt).toBeGreaterThanOrEqual(5_000);
  expect(lease()?.spec).toMatchObject({ holderIdentity: "b", leaseTransitions: 1 });
});

test("a paused leader is fenced as it wakes, before any timer has fired, and for good", async () => {
  const { clock, a } = candidates();
  await clock.advance(5_000);
  clock.jump(10_000);
  expect(a.leading()).toBe(false);
  const sent = a.sent.length;
  await clock.advance(60_000);
  expect([a.leading(), a.sent.length]).toEqual([false, sent]);
});

test.each([5_000, 5_700, 6_400])("a leader that stops at %i ms hands over at once", async (at) => {
  const { clock, finish, a, b } = candidates();
  await clock.advance(at);
  await finish(a.stop());
  await clock.advance(100);
  expect([a.leading(), b.leading()]).toEqual([false, true]);

  b.sent.length = 0;
  await clock.advance(120_000);
  expect(new Set(b.verbs())).toEqual(new Set(["update"]));
  expect(b.sent.length).toBeLessThanOrEqual(60);
});

test("a candidate that may not watch asks once, and takes over at its next retry", async () => {
  const { clock, client, finish, a, b } = candidates();
  await clock.advance(1_000);
  await finish(b.stop());
  const page = vi.fn(() => Promise.reject(failureOf({ status: 403, body: "forbidden" })));
  const { api: allowed } = client();
  const api: KubeApi = { ...allowed, fenced: (fence) => ({ ...allowed.fenced(fence), page }) };
  const c = electLeader({ api, clock, log: silentLogger, ...named("lock"), identity: "c" });
  await clock.advance(60_000);
  await finish(a.stop());
  await clock.advance(2_500);
  expect([c.leading(), page.mock.calls.length]).toEqual([true, 1]);
});

test("a candidate that stops leaves the Lease alone", async () => {
  const { clock, finish, lease, b } = candidates();
  await clock.advance(5_000);
  await finish(b.stop());
  expect(lease()?.spec?.holderIdentity).toBe("a");
});

test("a renewal whose answer is lost doesn't end the term", async () => {
  const { clock, a } = candidates();
  await clock.advance(5_000);
  a.fates.next.push("committed-then-cut");
  await clock.advance(60_000);
  expect(a.leading()).toBe(true);
});

test("no two ever lead at once, whatever fails, and even if the Lease is deleted", async () => {
  const fates: Fate[] = [
    "answered",
    "refused",
    "throttled",
    "committed-then-cut",
    "timeout-then-committed",
  ];
  let terms = 0;
  for (let seed = 0; seed < 30; seed++) {
    const random = createRandom(seed);
    const { clock, server, join, a, b } = candidates();
    const all = [a, b];
    for (let turn = 0; turn < 300; turn++) {
      await clock.advance(500);
      expect(all.filter((one) => one.leading()).length).toBeLessThan(2);
      if (random.chance(0.1)) random.pick(all).fates.after = random.pick(fates);
      // Only those who have seen the Lease can know that it had a holder.
      if (turn === 20)
        server.handle({ verb: "delete", resource: leases, ...named("lock") }, "user");
      if (turn > 60 && turn % 40 === 0) all.push(join(`late-${turn}`));
    }
    terms += server.storage.get(leases, named("lock"))?.spec?.leaseTransitions ?? 0;
  }
  expect(terms).toBeGreaterThan(30);
});
