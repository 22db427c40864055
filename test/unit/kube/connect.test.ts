import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { configMaps } from "../../../src/api/kubernetes/index.ts";
import { inClusterAccess } from "../../../src/kube/access.ts";
import { steadyTime, systemClock } from "../../../src/kube/clock.ts";
import { type Connection, connect, connectTo } from "../../../src/kube/connect.ts";
import { outcomeUnknown } from "../../../src/kube/errors.ts";
import { kubeconfigAccess } from "../../../src/kube/kubeconfig.ts";
import { createLogger } from "../../../src/kube/log.ts";
import { configMap, named } from "./fixture.ts";

vi.setConfig({ testTimeout: 60_000 });

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function closing(connection: Connection) {
  onTestFinished(connection.close);
  return connection.api;
}

function folder(files: Record<string, string>): string {
  const directory = mkdtempSync(join(tmpdir(), "coppice-kube-"));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return directory;
}

function kubeconfig(server: string, user: object, name = "main"): string {
  return JSON.stringify({
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: `${name}-space` } }],
    clusters: [{ name, cluster: { server, "insecure-skip-tls-verify": true } }],
    users: [{ name, user }],
  });
}

test("a pod's token is read again each minute, and at once when it is refused", async () => {
  const seen: (string | undefined)[] = [];
  const server = await serve(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(seen.length === 3 ? 401 : 200).end("{}");
  });
  const directory = folder({ token: "one\n", "ca.crt": "", namespace: "ops" });
  const env = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "443" };
  const access = await inClusterAccess(directory, env);
  expect(access).toMatchObject({ server: "https://[::1]:443", namespace: "ops" });

  let now = 0;
  const api = closing(
    connectTo({ ...access, server }, { clock: { ...systemClock, now: () => now } }),
  );
  writeFileSync(join(directory, "token"), "two");
  await api.get(configMaps, named("a"));
  now += 60_000;
  await api.get(configMaps, named("a"));
  writeFileSync(join(directory, "token"), "three");
  await api.create(configMaps, configMap("a"));
  expect(seen).toEqual(["Bearer one", "Bearer two", "Bearer two", "Bearer three"]);
});

test("open watches never starve requests, and events may be split anywhere", async () => {
  const line = Buffer.from(`${JSON.stringify({ type: "ADDED", object: configMap("a", "né") })}\n`);
  const middleOfLetter = line.indexOf("é") + 1;
  const rests: (() => void)[] = [];
  const server = await serve(({ url }, response) => {
    if (!url?.includes("watch=true")) return void response.end("{}");
    response.write(line.subarray(0, middleOfLetter));
    rests.push(() => response.write(line.subarray(middleOfLetter)));
  });
  const api = closing(connectTo({ server }));
  const values: unknown[] = [];
  const watches = Array.from({ length: 80 }, () =>
    api.watch(configMaps, { resourceVersion: "1" }, ({ object }) =>
      values.push(object.data?.value),
    ),
  );
  await expect.poll(() => rests.length, { timeout: 30_000 }).toBe(80);
  await api.get(configMaps, named("a"));
  for (const rest of rests) rest();
  await expect.poll(() => values, { timeout: 30_000 }).toEqual(Array(80).fill("né"));
  for (const watch of watches) watch.cancel();
  await Promise.all(watches.map(({ done }) => done));
});

test("deletes keep their connection", async () => {
  const sockets = new Set();
  const server = await serve((request, response) => {
    sockets.add(request.socket);
    request.resume().on("end", () => response.end("{}"));
  });
  const api = closing(connectTo({ server }));
  for (let count = 0; count < 20; count++) await api.delete(configMaps, named("a"));
  expect(sockets.size).toBeLessThan(4);
});

test("a reload that hangs holds up no request for good", async () => {
  const server = await serve((_request, response) => response.end("{}"));
  let now = 0;
  const access = { server, reload: () => new Promise<never>(() => {}) };
  const api = closing(connectTo(access, { clock: { ...systemClock, now: () => now } }));
  now += 60_000;
  expect(await api.get(configMaps, named("a"))).toEqual({});
});

test("the clock runs on when the time of day is set back, and follows it forward", () => {
  let [timeOfDay, uptime] = [100_000, 0];
  const now = steadyTime(
    () => timeOfDay,
    () => uptime,
  );
  [timeOfDay, uptime] = [91_000, 1_000];
  expect(now()).toBe(100_990);
  [timeOfDay, uptime] = [200_000, 2_000];
  expect(now()).toBe(200_000);
});

test("a write whose connection breaks is sent once", async () => {
  let requests = 0;
  const server = await serve(({ socket }) => {
    requests++;
    socket.destroy();
  });
  const write = closing(connectTo({ server })).update(configMaps, configMap("a"));
  expect([outcomeUnknown(await write.catch((error) => error)), requests]).toEqual([true, 1]);
});

test("warnings reach the caller, and a server's path prefix is kept", async () => {
  const server = await serve(({ url }, response) => {
    response
      .setHeader("warning", ['299 - "unknown field \\"x\\", dropped"', `299 - "${url}"`])
      .end("{}");
  });
  const warnings: string[] = [];
  const api = closing(connectTo({ server: `${server}/proxy/` }));
  await api.create(configMaps, configMap("a"), {
    dryRun: true,
    onWarning: (w) => warnings.push(w),
  });
  expect(warnings).toEqual([
    'unknown field "x", dropped',
    "/proxy/api/v1/namespaces/ns/configmaps?dryRun=All",
  ]);
});

const credential = JSON.stringify({ status: { token: "secret" } });
const plugin = { command: process.execPath, args: ["-p", JSON.stringify(credential)] };

test.each([{ token: "secret" }, { tokenFile: "token" }, { exec: plugin }])(
  "a kubeconfig's user signs requests (%#)",
  async (user) => {
    const server = await serve(({ headers }, response) => response.end(JSON.stringify(headers)));
    const directory = folder({ config: kubeconfig(server, user), token: "secret\n" });
    const connection = await connect({ kubeconfig: join(directory, "config") });
    expect(connection.namespace).toBe("main-space");
    const echoed = await closing(connection).get(configMaps, named("a"));
    expect(echoed).toMatchObject({ authorization: "Bearer secret" });
  },
);

test("kubeconfigs merge as for kubectl: the first wins, and missing ones are skipped", async () => {
  const directory = folder({
    a: kubeconfig("https://127.0.0.1:1", {}),
    b: kubeconfig("https://127.0.0.1:2", {}),
    c: kubeconfig("https://127.0.0.1:3", {}, "other"),
    empty: "",
  });
  const files = ["missing", "empty", "a", "b", "c"].map((name) => join(directory, name));
  expect((await kubeconfigAccess(files)).server).toBe("https://127.0.0.1:1");
  expect((await kubeconfigAccess(files, "other")).server).toBe("https://127.0.0.1:3");
  await expect(kubeconfigAccess(files, "typo")).rejects.toThrow(/no context "typo".*main.*other/);
});

test("a kubeconfig's files are found beside it, and its other fields take effect", async () => {
  const user = { "client-certificate": "crt", "client-key-data": btoa("key"), as: "someone" };
  const config = kubeconfig("https://127.0.0.1:1", { ...user, username: "a", password: "b" });
  expect(await kubeconfigAccess([join(folder({ config, crt: "cert" }), "config")])).toMatchObject({
    tls: { cert: Buffer.from("cert"), key: Buffer.from("key") },
    headers: { "impersonate-user": "someone", authorization: `Basic ${btoa("a:b")}` },
  });
});

test("a kubeconfig may hold unused stubs, and name kubectl's proxy", async () => {
  const config = JSON.stringify({
    "current-context": "proxy",
    contexts: [
      { name: "stub", context: { cluster: "" } },
      { name: "proxy", context: { cluster: "proxy" } },
    ],
    clusters: [
      { name: "stub", cluster: { server: "" } },
      { name: "proxy", cluster: { server: "http://127.0.0.1:1" } },
    ],
  });
  const { server } = await kubeconfigAccess([join(folder({ config }), "config")]);
  expect(server).toBe("http://127.0.0.1:1");
});

test("a plugin is found beside its kubeconfig, and told what is asked of it", async () => {
  const login = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" | grep -q ExecCredential && echo '${credential}'`;
  const config = kubeconfig("https://127.0.0.1:1", { exec: { command: "./login" } });
  const directory = folder({ config, login });
  chmodSync(join(directory, "login"), 0o755);
  const { headers } = await kubeconfigAccess([join(directory, "config")]);
  expect(headers).toEqual({ authorization: "Bearer secret" });
});

test("impersonating a group is refused, not ignored", async () => {
  const config = kubeconfig("https://127.0.0.1:1", { as: "a", "as-groups": ["b"] });
  await expect(kubeconfigAccess([join(folder({ config }), "config")])).rejects.toThrow(/as-groups/);
});

test("a file that is no kubeconfig is given up at a limit", async () => {
  const file = join(folder({ config: "[".repeat(1000) }), "config");
  await expect(kubeconfigAccess([file])).rejects.toThrow(/config: line 1: .*200 levels/);
});

test("a broken kubeconfig is named, and not quoted", async () => {
  const file = join(folder({ config: "users:\n  - token: hunter2\n bad: [" }), "config");
  const { message } = await kubeconfigAccess([file]).catch((error) => error);
  expect(message).toContain(file);
  expect(message).not.toContain("hunter2");
});

test("a text log line can't be broken by what it quotes", () => {
  const lines: string[] = [];
  const log = createLogger({ format: "text", write: (line) => lines.push(line) });
  log.debug("hidden");
  log.child({ set: "a b" }).warn({ err: new Error("no") }, "one\n\u001b[2Jtwo");
  expect(lines).toEqual([
    expect.stringMatching(/^\S+ WARN {2}one {2}\[2Jtwo set="a b" error=no\n$/),
  ]);
});
