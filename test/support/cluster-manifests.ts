import { expect } from "vitest";
import { podCliqueSets, podCliques } from "../../src/api/index.ts";
import { readManifests } from "../../src/cli/manifests/manifests.ts";
import { applyManifests } from "../../src/cli/sandbox/apply.ts";
import type { Cluster, TestNamespace } from "./cluster.ts";

/** Applies a file as `coppice sandbox -f` does, but into the test's namespace. */
export async function expectAllReady(
  file: string,
  cluster: Cluster,
  ns: TestNamespace,
): Promise<void> {
  const manifests = (await readManifests([file])).map(({ object, locate }) => ({
    locate,
    object: { ...object, metadata: { ...object.metadata, namespace: ns.name } },
  }));
  await applyManifests(cluster.api, manifests, () => undefined, new AbortController().signal);
  const sets = await ns.list(podCliqueSets);
  expect(sets).not.toEqual([]);
  for (const { metadata } of sets) await ns.ready(metadata.name, 200);
  await ns.eventually(async () => {
    for (const { metadata, spec, status } of await ns.list(podCliques)) {
      expect(status?.readyReplicas, metadata.name).toBe(spec.replicas);
    }
  });
}
