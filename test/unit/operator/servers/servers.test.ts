import { Agent, request } from "undici";
import { afterAll, expect, test, vi } from "vitest";
import { limits } from "../../../../src/api/limits.ts";
import { silentLogger } from "../../../../src/kube/log.ts";
import type { AdmissionRoute } from "../../../../src/operator/admission/index.ts";
import { issueAuthority, issueServerPair } from "../../../../src/operator/certificates/issue.ts";
import { servePages } from "../../../../src/operator/servers/listen.ts";
import { profilingPages } from "../../../../src/operator/servers/profiling.ts";
import { serveWebhooks } from "../../../../src/operator/servers/webhooks.ts";

const at = { host: "127.0.0.1", port: 0 };
const authority = await issueAuthority(Date.now());
const onReview = vi.fn();
const webhooks = await serveWebhooks({
  at,
  certificate: await issueServerPair(authority, [at.host], Date.now()),
  routes: new Map<string, AdmissionRoute>([
    ["/webhooks/allow", async () => ({ response: { uid: "u", allowed: true } })],
    ["/webhooks/break", () => Promise.reject(new Error("no look-up"))],
  ]),
  log: silentLogger,
  onReview,
});
const profiling = await servePages(profilingPages(), at, "a.port");
afterAll(() => Promise.all([webhooks.close(), profiling.close()]));

const review = JSON.stringify({ request: { uid: "u" } });

async function post(webhook: string, body: string) {
  const dispatcher = new Agent({ connect: { ca: authority.cert } });
  const url = `https://${at.host}:${webhooks.port}/webhooks/${webhook}?timeout=10s`;
  const answer = await request(url, { method: "POST", body, dispatcher });
  await answer.body.dump();
  return answer.statusCode;
}

test.each([
  ["an unknown path", "other", review, 404],
  ["no JSON", "allow", "{", 400],
  ["no review", "allow", "null", 400],
  ["a review at the limit", "allow", review.padEnd(limits.reviewBytes), 200],
  ["a review past the limit", "allow", review.padEnd(limits.reviewBytes + 1), 413],
])("the webhook server, given %s", async (_, webhook, body, status) => {
  expect(await post(webhook, body)).toBe(status);
});

test("a review that fails is a 500, and is counted", async () => {
  expect(await post("break", review)).toBe(500);
  expect(onReview).toHaveBeenLastCalledWith("break", "failed", expect.any(Number));
});

test("a port in use names its field", async () => {
  await expect(servePages({}, { ...at, port: profiling.port }, "b.port")).rejects.toMatchObject({
    exitCode: 4,
    message: expect.stringMatching(/EADDRINUSE.*Change b\.port/),
  });
});

test("profiles are in V8's formats, and their length is bounded", async () => {
  const get = (page: string) => fetch(`http://${at.host}:${profiling.port}/debug/pprof/${page}`);
  expect(await (await get("profile?seconds=0.05")).json()).toHaveProperty("nodes");
  expect(await (await get("heap?seconds=0.05")).json()).toHaveProperty("head");
  expect((await get("profile?seconds=1e9")).status).toBe(400);
});
