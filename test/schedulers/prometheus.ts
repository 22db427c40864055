/** A real Prometheus, to which each simulated pod reports its share of the sandbox's load. */
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import type { KubeApi } from "../../src/kube/api.ts";
import { findProgram, pathDirectories } from "../../src/sandbox/binaries/binaries.ts";
import { loadsIn, podLoads } from "../../src/sandbox/metrics/load.ts";
import { loopback } from "../../src/sandbox/ports.ts";
import { supervise } from "../../src/sandbox/processes.ts";
import type { OwnCluster } from "../support/cluster.ts";

const address = `${loopback}:9090`;
export const prometheusUrl = `http://${address}`;

/** Resolves to what stops it. */
export async function startPrometheus({ api, sandbox }: OwnCluster): Promise<() => Promise<void>> {
  const command = findProgram("prometheus", pathDirectories(process.env));
  if (!command) throw new Error("The test of KEDA needs prometheus on the PATH.");
  const exporter = createServer(async (_request, response) => {
    const text = await exposition(api).catch(() => undefined);
    response.writeHead(text === undefined ? 500 : 200, { "content-type": "text/plain" }).end(text);
  });
  await once(exporter.listen(0, loopback), "listening");
  const targets = [`${loopback}:${(exporter.address() as AddressInfo).port}`];
  const job = { job_name: "pods", scrape_interval: "1s", static_configs: [{ targets }] };
  const { directory } = sandbox;
  writeFileSync(join(directory.state, "prometheus.yml"), JSON.stringify({ scrape_configs: [job] }));
  const prometheus = await supervise({
    name: "Prometheus",
    command,
    args: [
      "--config.file=prometheus.yml",
      "--storage.tsdb.path=prometheus",
      `--web.listen-address=${address}`,
    ],
    cwd: directory.state,
    logFile: directory.logFile("prometheus"),
  });
  return async () => {
    await prometheus.stop("SIGKILL");
    exporter.close().closeAllConnections();
  };
}

async function exposition(api: KubeApi): Promise<string> {
  const loads = await loadsIn(api, undefined, console.error);
  const samples = (await podLoads(api, loads, undefined)).flatMap(({ pod, amounts }) => {
    const labels = `namespace="${pod.metadata.namespace}",pod="${pod.metadata.name}"`;
    return [...amounts].map(([metric, amount]) => `${metric}{${labels}} ${amount}\n`);
  });
  return samples.join("");
}
