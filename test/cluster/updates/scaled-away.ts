import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import type { KubeApi } from "../../../src/kube/api.ts";
import { isConflict } from "../../../src/kube/errors.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { workload } from "../../support/cluster-sets.ts";
import {
  type Edit,
  startsIn,
  toVersion,
  withCliques,
  withSpec,
} from "../../support/scenario/edits.ts";
import type { Scenario } from "../../support/scenario/scenario.ts";
import { replicaOf } from "../../support/scenario/world.ts";

/** As client-go's default retry: get, modify and update, with five tries 10 ms apart. */
export async function editWithRetries(api: KubeApi, w: Scenario, edit: Edit): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await w.update((set) => api.update(podCliqueSets, edit(set)));
    } catch (error) {
      if (!isConflict(error) || tries === 5) throw error;
    }
    await sleep(10);
  }
}

/** Grove's scenario RU12: the set replica that is being updated is scaled away. */
export async function scaleAwayTheUpdatingReplica(api: KubeApi, w: Scenario, graceSeconds: number) {
  const ignoresSigterm = { ...startsIn(2), [SandboxAnnotation.stopSeconds]: "3600" };
  const withGrace = withCliques("a b c", (clique) => {
    const podSpec = { ...clique.spec.podSpec, terminationGracePeriodSeconds: graceSeconds };
    return { ...clique, spec: { ...clique.spec, podSpec } };
  });
  await w.start(workload("strict"), 10, withGrace);
  await w.edit(toVersion("a b c", "v2", ignoresSigterm));
  await w.finished(10);
  await editWithRetries(api, w, withSpec({ replicas: 2 }));
  await w.running(20);

  for (const role of ["a", "b", "c"]) {
    await editWithRetries(api, w, toVersion(role, "v3", ignoresSigterm));
  }
  const turn = () => w.now.sets[0]?.status?.updateProgress?.currentlyUpdating?.[0]?.replicaIndex;
  await w.observed();
  await w.until(() => turn() === 1);
  await editWithRetries(api, w, withSpec({ replicas: 1 }));
  await w.finished(10);
  expect(w.pods().map(replicaOf)).toEqual(Array(10).fill(0));
}
