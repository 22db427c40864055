import { createHash } from "node:crypto";
import { createWriteStream } from "node:fs";
import { basename, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type Dispatcher, EnvHttpProxyAgent, interceptors, request } from "undici";
import { messageOf } from "../../kube/errors.ts";
import { kubernetesVersion, serverNames } from "./binaries.ts";
import { type Fetch, run, type Source } from "./source.ts";

export const etcdVersion = "3.6.5";

const architectures: Readonly<Partial<Record<NodeJS.Architecture, string>>> = {
  x64: "amd64",
  arm64: "arm64",
  ppc64: "ppc64le",
  s390x: "s390x",
};

type Download = Fetch & { readonly dispatcher: Dispatcher };

/** The official releases of Kubernetes and etcd, or mirrors of them. */
export function releaseSource(env: NodeJS.ProcessEnv): Source {
  const base = (url: string): string => url.replace(/\/+$/, "");
  const kubernetes = base(env.COPPICE_KUBERNETES_MIRROR || "https://dl.k8s.io/release");
  const etcd = base(env.COPPICE_ETCD_MIRROR || "https://github.com/etcd-io/etcd/releases/download");
  return {
    name: "official releases",
    async fetch(fetch) {
      const architecture = architectures[process.arch];
      if (process.platform !== "linux" || architecture === undefined) {
        throw new Error(`Kubernetes publishes no servers for ${process.platform}/${process.arch}`);
      }
      const agent = new EnvHttpProxyAgent({
        httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
        httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
        noProxy: env.no_proxy ?? env.NO_PROXY ?? "",
        headersTimeout: 30_000,
        bodyTimeout: 30_000,
      });
      const dispatcher = agent.compose(interceptors.redirect({ maxRedirections: 5 }));
      try {
        const download = { ...fetch, dispatcher };
        const programs = `${kubernetes}/v${kubernetesVersion}/bin/linux/${architecture}`;
        await fetchKubernetes(programs, download);
        await fetchEtcd(`${etcd}/v${etcdVersion}`, architecture, download);
      } finally {
        await agent.destroy();
      }
    },
  };
}

async function fetchKubernetes(base: string, download: Download): Promise<void> {
  for (const name of [...serverNames.filter((server) => server !== "etcd"), "kubectl"]) {
    const checksum = await readText(`${base}/${name}.sha256`, download);
    await save(`${base}/${name}`, join(download.target, name), checksum, download);
  }
}

async function fetchEtcd(base: string, architecture: string, download: Download): Promise<void> {
  const { target, scratch, signal } = download;
  const release = `etcd-v${etcdVersion}-linux-${architecture}`;
  const archive = `${release}.tar.gz`;
  const checksums = (await readText(`${base}/SHA256SUMS`, download)).split("\n");
  const checksum = checksums.find((line) => line.trimEnd().endsWith(archive)) ?? "";
  await save(`${base}/${archive}`, join(scratch, archive), checksum, download);
  const args = ["-xzf", archive, "-C", target, "--strip-components=1", "-o", `${release}/etcd`];
  await run(
    { name: "tar", command: "tar", args, cwd: scratch, logFile: join(scratch, "log") },
    signal,
  );
}

async function get(url: string, download: Download): Promise<Dispatcher.ResponseData> {
  const { dispatcher, signal } = download;
  const response = await request(url, { dispatcher, signal }).catch((cause: unknown) => {
    throw new Error(`${url}: ${messageOf(cause)}`, { cause });
  });
  if (response.statusCode === 200) return response;
  await response.body.dump();
  throw new Error(`${url} answered ${response.statusCode}`);
}

async function readText(url: string, download: Download): Promise<string> {
  return (await get(url, download)).body.text();
}

/** `checksumLine` is in the form that `sha256sum` prints. */
async function save(
  url: string,
  file: string,
  checksumLine: string,
  download: Download,
): Promise<void> {
  const expected = /^[0-9a-f]{64}\b/.exec(checksumLine.trim().toLowerCase())?.[0];
  if (expected === undefined) throw new Error(`no SHA-256 checksum is published for ${url}`);
  const { body, headers } = await get(url, download);
  const size = Number(headers["content-length"]);
  const hash = createHash("sha256");
  let received = 0;
  async function* measure(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      hash.update(chunk);
      received += chunk.length;
      download.progress(`Downloading ${basename(file)}`, size > 0 ? received / size : undefined);
      yield chunk;
    }
  }
  await pipeline(body, measure, createWriteStream(file, { mode: 0o755 }));
  const actual = hash.digest("hex");
  if (actual !== expected) {
    throw new Error(`${url} has the checksum ${actual}, not the published ${expected}`);
  }
}
