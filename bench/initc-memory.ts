/**
 * `npx tsx bench/initc-memory.ts [NODE...]`, on Linux: the peak resident memory of the bundled
 * grove-initc, beside an idle Node's, while it follows 8 cliques through 2,000 changes and an outage.
 */
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { bundle } from "../scripts/bundle.ts";
import { podCliques } from "../src/api/index.ts";
import { startSandbox } from "../src/sandbox/sandbox.ts";
import { type Running, run } from "../test/support/cluster-commands.ts";
import { clique } from "../test/support/cluster-sets.ts";
import { eventually } from "../test/support/cluster-waits.ts";

const [namespace, changes] = ["default", 2000];
const names = Array.from({ length: 8 }, (_, index) => `c${index}`);
const { api, controlPlane, directory, stop } = await startSandbox({ nodes: { count: 1 } });
const { server, ca, token } = controlPlane.admin;
const home = directory.state;

await bundle(join(home, "bundle"));
for (const [file, content] of Object.entries({ token, "ca.crt": ca, namespace })) {
  await writeFile(join(home, file), content);
}
for (const name of names) {
  await api.create(podCliques, { metadata: { namespace, name }, spec: clique(name, 9999).spec });
}

const { hostname, port } = new URL(server);
const args = [
  ...names.map((name) => `-p${name}:9999`),
  `--service-account-dir=${home}`,
  `--pod-info-dir=${home}`,
];
const subjects = (process.argv.length > 2 ? process.argv.slice(2) : [process.execPath]).map(
  (node) => {
    const PATH = `${dirname(node)}:${process.env.PATH}`;
    const env = { PATH, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
    return {
      idle: run(node, ["-e", "console.log(process.version); setInterval(() => {}, 1e6)"]),
      initc: run(join(home, "bundle/bin/grove-initc"), args, { env }),
    };
  },
);

for (let readyReplicas = 1; readyReplicas <= changes; readyReplicas++) {
  if (readyReplicas === changes / 2) await controlPlane.restartApiServer();
  const name = { namespace, name: names[readyReplicas % names.length] };
  const status = { readyReplicas };
  await eventually(() => api.patch(podCliques, name, { status }, { subresource: "status" }));
}

async function peakMegabytes({ child }: Running): Promise<number> {
  const status = await readFile(`/proc/${child.pid}/status`, "utf8");
  child.kill();
  return Math.round(Number(/VmHWM:\s+(\d+)/.exec(status)?.[1]) / 1024);
}

for (const { idle, initc } of subjects) {
  await eventually(() => initc.output.stdout.includes(`${changes} Ready`));
  const [floor, peak] = [await peakMegabytes(idle), await peakMegabytes(initc)];
  console.log(`Node ${idle.output.stdout.trim()}: grove-initc ${peak} MiB, idle ${floor} MiB`);
}
await stop();
