/** How a member's minimum follows its size, with the webhooks and without them. */
import { expect } from "vitest";
import { type PodCliqueSet, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import type { clusterTest, TestNamespace } from "../../support/cluster.ts";
import { createFor, send } from "../../support/cluster-edits.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

/** The set `w`, whose group `x` has one replica of the member `b`. */
export function sized(replicas: number, minAvailable?: number): PodCliqueSet {
  const { apiVersion, kind } = podCliqueSets;
  const cliques = [clique("b", replicas, { minAvailable })];
  const podCliqueScalingGroups = [{ name: "x", cliqueNames: ["b"] }];
  return { apiVersion, kind, ...setOf("w", { cliques, podCliqueScalingGroups }) };
}

/** A manifest without `minAvailable`, or for `patch`, a JSON patch of `replicas` alone. */
export async function resize(ns: TestNamespace, command: string, replicas: number): Promise<void> {
  const path = "/spec/template/cliques/0/spec/replicas";
  if (command !== "patch") await send(ns, command, sized(replicas));
  else await ns.patch(podCliqueSets, "w", [{ op: "replace", path, value: replicas }]);
}

export async function runsAt(
  ns: TestNamespace,
  replicas: number,
  minAvailable: number,
): Promise<PodCliqueSet> {
  const set = await ns.ready("w");
  expect((await ns.get(podCliques, "w-0-x-0-b")).spec).toMatchObject({ replicas, minAvailable });
  return set;
}

export function memberSizeTests(test: typeof clusterTest, commands: readonly string[]): void {
  test.for(commands)(
    "a member resized by kubectl %s needs all its pods",
    async (command, { ns }) => {
      await createFor(ns, command, sized(2));
      await runsAt(ns, 2, 2);
      for (const replicas of [3, 1]) {
        await resize(ns, command, replicas);
        const { metadata, spec } = await runsAt(ns, replicas, replicas);
        expect(spec.template.cliques[0]?.spec.minAvailable ?? replicas).toBe(replicas);
        await resize(ns, command, replicas);
        expect((await ns.get(podCliqueSets, "w")).metadata.generation).toBe(metadata.generation);
      }
    },
  );

  test("a stated minimum stays through a patch of replicas, even if it was all", async ({ ns }) => {
    await ns.apply(sized(2, 2));
    await runsAt(ns, 2, 2);
    await resize(ns, "patch", 3);
    await runsAt(ns, 3, 2);
  });
}
