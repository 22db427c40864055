import {
  type PodCliqueSet,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../src/api/index.ts";
import { pods, services } from "../src/api/kubernetes/index.ts";
import type { KubeObject, Resource } from "../src/api/kubernetes/resource.ts";
import type { KubeApi } from "../src/kube/api.ts";
import { ConnectionError, isNotFound, outcomeUnknown } from "../src/kube/errors.ts";
import { SandboxAnnotation } from "../src/sandbox/nodes/annotations.ts";
import { createRandom } from "../test/sim/model/random.ts";
import { namespace } from "./rig/rig.ts";
import { cliqueOf, setOf } from "./shapes.ts";

const population = 8;

/** No name comes twice, so whatever the operator keeps by name or UID shows as growth. */
function newSet(serial: number): PodCliqueSet {
  const set = setOf(`soak-${serial}`, 2, {
    terminationDelay: "5s",
    cliques: [cliqueOf("router", 1), cliqueOf("leader", 1), cliqueOf("worker", 2)],
    podCliqueScalingGroups: [{ name: "model", cliqueNames: ["leader", "worker"], replicas: 2 }],
  });
  return { ...set, metadata: { ...set.metadata, namespace } };
}

/** The kinds of which there are more or fewer than the sets and groups call for, by `newSet`. */
export async function findSurplus(api: KubeApi): Promise<string[]> {
  const replicasOf = async (
    resource: typeof podCliqueSets | typeof podCliqueScalingGroups,
  ): Promise<number> => {
    const all = await api.list<KubeObject & { spec: { replicas?: number } }>(resource, {
      namespace,
    });
    return all.reduce((sum, { spec }) => sum + (spec.replicas ?? 0), 0);
  };
  const [replicas, models] = [
    await replicasOf(podCliqueSets),
    await replicasOf(podCliqueScalingGroups),
  ];
  const declared: [Resource, number][] = [
    [services, replicas],
    [podCliqueScalingGroups, replicas],
    [podCliques, replicas + 2 * models],
    [podGangs, models],
    [pods, replicas + 3 * models],
  ];
  const surplus: string[] = [];
  for (const [resource, wanted] of declared) {
    const { length } = await api.list(resource, { namespace });
    if (length !== wanted) surplus.push(`${length} ${resource.plural}, not ${wanted}`);
  }
  return surplus;
}

/** Makes one change a step, and yields whether the cluster took it. */
export async function* churn(api: KubeApi): AsyncGenerator<boolean, never> {
  const random = createRandom(1, "soak");
  let serial = 0;

  const toAny =
    <T extends KubeObject>(resource: Resource<T>, change: (object: T) => Promise<unknown>) =>
    async (): Promise<unknown> => {
      const { items } = await api.page(resource, { namespace });
      return items.length > 0 ? change(random.pick(items)) : undefined;
    };
  const scale = (resource: Resource): (() => Promise<unknown>) =>
    toAny(resource, ({ metadata }) =>
      api.patch(resource, metadata, { spec: { replicas: random.int(1, 3) } }),
    );
  const changes = [
    toAny(podCliqueSets, ({ metadata }) => api.delete(podCliqueSets, metadata)),
    toAny(podCliqueSets, ({ metadata, spec }) => {
      const annotations = { revision: String(++serial) };
      const cliques = spec.template.cliques.map((clique) => ({ ...clique, annotations }));
      return api.patch(podCliqueSets, metadata, { spec: { template: { cliques } } });
    }),
    scale(podCliqueSets),
    scale(podCliqueScalingGroups),
    toAny(pods, ({ metadata }) => api.delete(pods, metadata)),
    // Its gang is terminated for this, which brings healthy pods.
    toAny(pods, ({ metadata }) =>
      api.patch(pods, metadata, {
        metadata: { annotations: { [SandboxAnnotation.fail]: "crash" } },
      }),
    ),
  ];

  for (;;) {
    try {
      const { items } = await api.page(podCliqueSets, { namespace });
      if (items.length < population) await api.create(podCliqueSets, newSet(++serial));
      else await random.pick(changes)();
      yield true;
    } catch (error) {
      if (!(isNotFound(error) || error instanceof ConnectionError || outcomeUnknown(error)))
        throw error;
      yield false;
    }
  }
}
