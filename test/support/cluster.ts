import { createConnection } from "node:net";
import { json } from "node:stream/consumers";
import { inject, test } from "vitest";
import { connectAs } from "../../src/sandbox/sandbox.ts";
import { kubectlFor } from "./cluster-commands.ts";
import {
  type Cluster,
  type ClusterAddress,
  type ClusterOptions,
  launchCluster,
} from "./cluster-launch.ts";
import { TestNamespace } from "./cluster-namespace.ts";
import type { SharedKind } from "./cluster-setup.ts";

export { coppice, run } from "./cluster-commands.ts";
export type { Cluster, OwnCluster } from "./cluster-launch.ts";
export { conditionOf, isReady, namesOf, type TestNamespace, uidsOf } from "./cluster-namespace.ts";
export { sharedPath } from "./cluster-shared.ts";
export { eventually, stays } from "./cluster-waits.ts";

/** On the sandbox that the whole run shares, with the operator, webhooks and gang placement. */
export const clusterTest = testOn(() => join("operator"));

/** On a shared sandbox with the CRDs and nodes, but no operator and no webhooks. */
export const bareClusterTest = testOn(() => join("bare"));

/** On a sandbox of this file's own, for tests that configure it or stop parts of it. */
export function ownClusterTest(options: ClusterOptions = {}) {
  return testOn(async () => {
    const cluster = await launchCluster(options);
    return [cluster, cluster.sandbox.stop];
  });
}

type Opened<C> = Promise<[cluster: C, close: () => Promise<void>]>;

function testOn<C extends Cluster>(open: () => Opened<C>) {
  return test.extend<{ cluster: C; ns: TestNamespace }>({
    cluster: [
      // biome-ignore lint/correctness/noEmptyPattern: Vitest reads a fixture's needs from it.
      async ({}, use) => {
        const [cluster, close] = await open();
        await use(cluster);
        await close();
      },
      { scope: "file" },
    ],
    async ns({ cluster }, use) {
      const ns = new TestNamespace(cluster);
      await ns.open();
      await use(ns);
      await ns.close();
    },
  });
}

async function join(kind: SharedKind): Opened<Cluster> {
  const answer = await json(createConnection(inject("sharedClusters")[kind]));
  const { address, failure } = answer as { address?: ClusterAddress; failure?: string };
  if (address === undefined) throw new Error(`the shared sandbox did not start: ${failure}`);
  const { api, close } = connectAs(address.admin, "coppice-test");
  return [{ ...address, api, kubectl: kubectlFor(address.kubectlPath, address.kubeconfig) }, close];
}
