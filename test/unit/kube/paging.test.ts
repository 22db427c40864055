import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { createClient } from "../../../src/kube/client.ts";
import { systemClock } from "../../../src/kube/clock.ts";
import { createHttpTransport } from "../../../src/kube/http-transport.ts";
import { configMaps } from "../../support/kinds.ts";

/** Lists objects of these sizes. Gives each answer's bytes, read or not. */
async function listOf(sizes: readonly number[]): Promise<number[]> {
  const names = sizes.map((_, index) => `c${index}`);
  const pages: number[] = [];
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split("?")[1]);
    const start = Number(query.get("continue"));
    const end = start + Number(query.get("limit"));
    const items = sizes.slice(start, end).map((size, index) => ({
      metadata: { name: names[start + index] },
      data: { text: "x".repeat(size) },
    }));
    const metadata = { continue: end < sizes.length ? String(end) : "" };
    const text = JSON.stringify({ items, metadata });
    pages.push(text.length);
    response.end(text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  const transport = createHttpTransport(
    { server: `http://127.0.0.1:${port}` },
    systemClock,
    "test",
  );
  onTestFinished(() => transport.close().then(() => void server.close()));

  const listed = await createClient(transport, systemClock).list(configMaps);
  expect(listed.map((it) => it.metadata.name)).toEqual(names);
  return pages;
}

const objects = (count: number, bytes: number): number[] => Array(count).fill(bytes);
const discarded = (pages: number[]): number[] => pages.filter((bytes) => bytes > 16 * 2 ** 20);

test.for([
  [700, 70_000],
  [150, 400_000],
  [40, 1_400_000],
])("a list of %i objects of %i bytes discards one page, and loses none", async ([count, bytes]) => {
  expect(discarded(await listOf(objects(count, bytes)))).toHaveLength(1);
});

test("pages grow again once the large objects are past", async () => {
  const pages = await listOf([...objects(20, 2 ** 20), ...objects(2500, 100)]);
  expect(discarded(pages)).toHaveLength(1);
  expect(pages.length).toBeLessThan(30);
});

test("an object larger than a page is read alone", async () => {
  await listOf([100, 17 * 2 ** 20, 100]);
});
