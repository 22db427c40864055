import { readFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { podCliqueSets, podCliques } from "../../src/api/index.ts";
import { pods } from "../../src/api/kubernetes/index.ts";
import { limits } from "../../src/api/limits.ts";
import { type OwnCluster, ownClusterTest, uidsOf } from "../support/cluster.ts";
import { TestNamespace } from "../support/cluster-namespace.ts";
import { clique, setOf } from "../support/cluster-sets.ts";
import { limitTrials, setAt } from "../support/limit-pairs.ts";

const test = ownClusterTest({
  nodes: { count: 4 },
  operator: { env: { NODE_OPTIONS: "--max-old-space-size=1024" } },
}).extend<{ neighbour: TestNamespace }>({
  neighbour: [
    async ({ cluster }, use) => {
      const neighbour = new TestNamespace(cluster);
      await neighbour.open();
      await neighbour.apply(setOf("n", { cliques: [clique("a")] }));
      await neighbour.ready("n");
      await use(neighbour);
    },
    { scope: "file" },
  ],
});

/** The neighbour's lost pod is replaced, and our webhook answers it. Says how long each took. */
async function expectServed(neighbour: TestNamespace): Promise<string> {
  const [lost] = await neighbour.pods();
  const start = performance.now();
  await neighbour.delete(pods, lost?.metadata.name ?? "", { gracePeriodSeconds: 0 });
  await neighbour.eventually(async () => {
    const uids = uidsOf(await neighbour.pods());
    return uids.length === 1 && uids[0] !== lost?.metadata.uid;
  });
  const repaired = performance.now();
  const invalid = setOf("m", { cliques: [clique("a", 1, { minAvailable: 2 })] });
  await expect(neighbour.apply(invalid)).rejects.toThrow("more than the 1 of replicas");
  const [repair, webhook] = [repaired - start, performance.now() - repaired].map(Math.round);
  return `repair ${repair} ms, webhook ${webhook} ms`;
}

/** Within the chart's limit, which counts more than the heap. */
function expectSmall({ operator }: OwnCluster): string {
  const status = readFileSync(`/proc/${operator.process.pid}/status`, "utf8");
  const peak = Math.round(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1024);
  expect(peak).toBeLessThan(1024);
  return `peak ${peak} MiB`;
}

async function hasClique({ api }: OwnCluster, namespace: string): Promise<boolean> {
  return ((await api.page(podCliques, { namespace, limit: 1 }))?.items.length ?? 0) > 0;
}

describe.sequential("under a heap of 1 GiB", () => {
  test.for(limitTrials())("$name", async ({ name, shape, fitted }, { cluster, ns, neighbour }) => {
    // Unlike an apply, a create keeps no list of the fields, which would double the set's size.
    const create = (at: typeof shape) => ns.create(podCliqueSets, setAt(at));
    if (fitted !== shape) await expect(create(shape)).rejects.toThrow(/the limit (of|is) \d+/);
    const set = (await create(fitted)).metadata.name;
    await ns.eventually(() => hasClique(cluster, ns.name));
    if (fitted !== shape && shape.setReplicas > 1) {
      await ns.scale(podCliqueSets, set, limits.setReplicas);
      await ns.eventually(async () =>
        expect(JSON.stringify((await ns.get(podCliqueSets, set)).status)).toMatch(/limit of \d+/),
      );
    }
    console.log(`${name}: ${await expectServed(neighbour)}, ${expectSmall(cluster)}`);
    await ns.delete(podCliqueSets, set);
    await ns.eventually(async () => !(await hasClique(cluster, ns.name)));
  });

  test("a restart among hundreds of the largest objects", async ({ cluster, ns, neighbour }) => {
    const count = 260;
    // Idle cliques hold the whole pod spec too. One long text is quickest for the server to store.
    const args = ["x".repeat(limits.templateBytes - 1000)];
    const podSpec = { containers: [{ name: "main", image: "app", args }] };
    await ns.create(podCliqueSets, setOf("w", { cliques: [clique("a", 0, { podSpec })] }, count));
    await ns.eventually(
      async () => (await ns.get(podCliqueSets, "w")).status?.availableReplicas === count,
      120,
    );
    await cluster.operator.stop("SIGKILL");
    await cluster.operator.start();
    console.log(`restart: ${await expectServed(neighbour)}, ${expectSmall(cluster)}`);
  });
});
