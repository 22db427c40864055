import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { serverNames } from "../../../src/sandbox/binaries/binaries.ts";
import { cacheDirectory, locateBinaries } from "../../../src/sandbox/binaries/locate.ts";
import { etcdVersion } from "../../../src/sandbox/binaries/releases.ts";

const sha256 = (content: string | Buffer) => createHash("sha256").update(content).digest("hex");

function programs(directory: string, names: readonly string[], script = ""): string {
  mkdirSync(directory, { recursive: true });
  for (const name of names)
    writeFileSync(join(directory, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return directory;
}

/** A machine with an empty PATH and cache, whose release mirrors are a local server. */
async function machine(tamper = (_name: string, body: string | Buffer) => body) {
  const home = mkdtempSync(join(tmpdir(), "coppice-test-"));
  const release = `etcd-v${etcdVersion}-linux-${process.arch === "x64" ? "amd64" : process.arch}`;
  programs(join(home, release), ["etcd"], "# released");
  const archive = execFileSync("tar", ["-czf", "-", "-C", home, release]);
  const requests: string[] = [];
  const contentOf = (name: string) => {
    if (name === "SHA256SUMS")
      return `${sha256("")}  other.zip\n${sha256(archive)}  ${release}.tar.gz\n`;
    if (name.endsWith(".sha256")) return sha256(basename(name, ".sha256"));
    return name.endsWith(".tar.gz") ? archive : name;
  };
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    if (!url.startsWith("/cdn")) return response.writeHead(302, { location: `/cdn${url}` }).end();
    return response.end(tamper(basename(url), contentOf(basename(url))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    rmSync(home, { recursive: true });
  });
  const mirror = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const env = {
    HOME: home,
    PATH: join(home, "path"),
    COPPICE_KUBERNETES_MIRROR: mirror,
    COPPICE_ETCD_MIRROR: mirror,
  };
  return { home, env, requests, cache: cacheDirectory(env) };
}

test("COPPICE_KUBE_BIN comes before PATH, and PATH before any download", async () => {
  const { home, env, requests } = await machine();
  programs(env.PATH, [...serverNames, "kubectl"]);
  const named = programs(join(home, "named"), serverNames);
  expect((await locateBinaries({ env })).etcd).toBe(join(env.PATH, "etcd"));
  expect(await locateBinaries({ env: { ...env, COPPICE_KUBE_BIN: named } })).toMatchObject({
    etcd: join(named, "etcd"),
    kubectl: join(env.PATH, "kubectl"),
  });
  expect(requests).toEqual([]);
});

test("an incomplete COPPICE_KUBE_BIN is an error that names what is missing", async () => {
  const { home, env } = await machine();
  const COPPICE_KUBE_BIN = programs(join(home, "named"), serverNames.slice(0, -1));
  await expect(locateBinaries({ env: { ...env, COPPICE_KUBE_BIN } })).rejects.toThrow(
    "no executable kube-scheduler",
  );
});

test("a conda client fills the cache, and one that fails gives way to the next", async () => {
  const { home, env, requests, cache } = await machine();
  const installed = programs(join(home, "installed"), [...serverNames, "kubectl"], "# conda");
  programs(env.PATH, ["micromamba"], "exit 1");
  programs(env.PATH, ["conda"], `PATH=/usr/bin:/bin; mkdir "$5"; cp -r '${installed}' "$5/bin"`);
  const { etcd } = await locateBinaries({ env });
  expect(etcd).toBe(join(cache, "etcd"));
  expect(readFileSync(etcd, "utf8")).toContain("# conda");
  expect(requests).toEqual([]);
});

describe.runIf(process.platform === "linux")("the official releases", () => {
  test("are downloaded once, with progress, also by two sandboxes at a time", async () => {
    const { env, requests, cache } = await machine();
    const steps: [string, number?][] = [];
    const [found] = await Promise.all([
      locateBinaries({ env, progress: (...step) => steps.push(step) }),
      locateBinaries({ env }),
    ]);
    expect(readFileSync(found["kube-apiserver"], "utf8")).toBe("kube-apiserver");
    expect(readFileSync(found.etcd, "utf8")).toContain("# released");
    expect(steps).toContainEqual(["Downloading kube-apiserver", 1]);
    expect(readdirSync(dirname(cache))).toEqual([basename(cache)]);
    requests.length = 0;
    expect(await locateBinaries({ env })).toEqual(found);
    expect(requests).toEqual([]);
  });

  test.for([
    ["kube-scheduler", "not the published"],
    [".tar.gz", "not the published"],
    ["SHA256SUMS", "no SHA-256 checksum"],
  ])(
    "are not kept if %s is corrupt, and the error says what to install",
    async ([file = "", why]) => {
      const { env, cache } = await machine((name, body) =>
        name.endsWith(file) ? "corrupt" : body,
      );
      await expect(locateBinaries({ env })).rejects.toThrow(
        new RegExp(`${why}.*Install micromamba`, "s"),
      );
      expect(readdirSync(dirname(cache))).toEqual([]);
    },
  );
});
