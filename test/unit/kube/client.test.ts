import { expect, test } from "vitest";
import { leases } from "../../../src/api/kubernetes/index.ts";
import { createClient } from "../../../src/kube/client.ts";
import { FencedError, outcomeUnknown } from "../../../src/kube/errors.ts";
import { failure } from "../../sim/model/server.ts";
import { configMaps } from "../../support/kinds.ts";
import { configMap, modelCluster, named } from "./fixture.ts";

test.each(["error", "timeout", "timeout-then-committed", "committed-then-cut"] as const)(
  "a write that ends in %s is not repeated, and its outcome is unknown",
  async (fate) => {
    const { client, finish } = modelCluster();
    const { api, fates, sent } = client();
    fates.next.push(fate);
    const error = await finish(api.create(configMaps, configMap("a"))).catch((error) => error);
    expect(outcomeUnknown(error)).toBe(true);
    expect(sent).toHaveLength(1);
  },
);

test("a write that certainly had no effect is repeated, no sooner than Retry-After", async () => {
  const { client, finish } = modelCluster();
  const statuses: number[] = [];
  const { api, fates, sent } = client({ onRequest: ({ status }) => statuses.push(status) });
  fates.next.push("throttled", "refused");
  await finish(api.create(configMaps, configMap("a")));
  expect(statuses).toEqual([429, 0, 201]);
  expect(sent[1].at).toBeGreaterThanOrEqual(1_000);
});

test("retries end", async () => {
  const { client, finish } = modelCluster();
  const { api, fates, sent } = client();
  fates.after = "throttled";
  await expect(finish(api.get(configMaps, named("a")))).rejects.toThrow("Too many requests");
  expect(sent).toHaveLength(11);
});

test("a read is repeated after a broken connection", async () => {
  const { client, finish, put } = modelCluster();
  const { api, fates } = client();
  put(configMap("a"));
  fates.next.push("committed-then-cut");
  expect(await finish(api.get(configMaps, named("a")))).toMatchObject({ data: { value: "1" } });
});

test("the rate limit paces requests after the burst, but never the Lease", async () => {
  const { client, finish } = modelCluster();
  const { api, sent } = client({ qps: 10, burst: 2 });
  const reads = ["a", "b", "c", "d"].map((name) => api.get(configMaps, named(name)));
  await finish(Promise.all([...reads, api.get(leases, named("lease"))]));
  const times = Object.fromEntries(sent.map(({ name, at }) => [name, at]));
  expect(times).toEqual({ a: 0, b: 0, c: 100, d: 200, lease: 0 });
});

test("the fence stops writes that were waiting their turn or a retry, and lets reads pass", async () => {
  const { client, finish } = modelCluster();
  const { api, verbs, fates } = client({ qps: 1, burst: 1 });
  let leading = true;
  const fenced = api.fenced(() => leading);
  fates.next.push("throttled");
  const writes = [fenced.create(configMaps, configMap("a")), fenced.delete(configMaps, named("b"))];
  leading = false;
  const fencedOff = { status: "rejected", reason: expect.any(FencedError) };
  expect(await finish(Promise.allSettled(writes))).toEqual([fencedOff, fencedOff]);
  await finish(fenced.get(configMaps, named("a")));
  expect(verbs()).toEqual(["create", "get"]);
});

test("a list goes on past an empty page, and starts over when its snapshot expires", async () => {
  const { clock } = modelCluster();
  const page = (names: string[], next: string) => ({
    status: 200,
    body: { items: names.map((name) => configMap(name)), metadata: { continue: next } },
  });
  const expired = failure(410, "Expired", "too old");
  const answers = [page(["old"], "1"), expired, page(["a"], "2"), page([], "3"), page(["b"], "")];
  const api = createClient({ send: async () => answers.shift() } as never, clock);
  const listed = await api.list(configMaps);
  expect(listed.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([
    "ConfigMap a",
    "ConfigMap b",
  ]);
});
