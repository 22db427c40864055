import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { configMaps } from "../../../src/api/kubernetes/index.ts";
import { createClient } from "../../../src/kube/client.ts";
import { systemClock } from "../../../src/kube/clock.ts";
import { createHttpTransport } from "../../../src/kube/http-transport.ts";

test("large objects are listed in small pages, and none is lost", async () => {
  const data = { text: "x".repeat(2 ** 20) };
  const all = Array.from({ length: 18 }, (_, index) => ({ metadata: { name: `c${index}` }, data }));
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const start = Number(query.get("continue"));
    const end = start + Number(query.get("limit"));
    const metadata = { continue: end < all.length ? String(end) : "" };
    response.end(JSON.stringify({ items: all.slice(start, end), metadata }));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const transport = createHttpTransport(
    { server: `http://127.0.0.1:${port}` },
    systemClock,
    "test",
  );
  onTestFinished(() => transport.close().then(() => void server.close()));

  const api = createClient(transport, systemClock);
  expect((await api.page(configMaps))?.items.length).toBeLessThan(16);
  const listed = await api.list(configMaps);
  expect(listed.map((it) => it.metadata)).toEqual(all.map((it) => it.metadata));
});
