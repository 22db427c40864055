import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { type PodClique, podCliqueSets, podCliques } from "../../../src/api/index.ts";
import { nodes, type Pod, pods, secrets } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { simulatedNode } from "../../../src/sandbox/nodes/fleet.ts";
import { conditionOf, isReady, uidsOf } from "../../support/cluster.ts";
import { launchCluster, type OwnCluster } from "../../support/cluster-launch.ts";
import { TestNamespace } from "../../support/cluster-namespace.ts";
import type { Recording } from "../../support/cluster-recorder.ts";
import { passProbes } from "../../support/grove-objects.ts";
import { isPlaceholder } from "../../support/placeholders.ts";
import { fixtureNames, restoreFixture } from "../../support/release-fixtures.ts";

const release = "f48e4aa";
const names = fixtureNames(release);

interface Inherited {
  readonly ns: TestNamespace;
  readonly before: readonly Pod[];
  readonly sizes: Readonly<Record<string, number>>;
  readonly podHistory: Recording<Pod>;
  readonly cliqueHistory: Recording<PodClique>;
}

let cluster: OwnCluster;
const inherited = new Map<string, Inherited>();

const hostnamesOf = (all: readonly Pod[]) => all.map((pod) => pod.spec?.hostname ?? "").sort();
const imageOf = (pod: Pod) => pod.spec?.containers[0]?.image;
const roleOf = (pod: Pod) => pod.spec?.hostname?.split("-").at(-2);
/** A pod of the standalone clique, or the group replica that the pod is in. */
const unitOf = (pod: Pod) => pod.spec?.hostname?.replace(/-(ldr|wrk)-\d+$/, "");

async function inherit(name: string): Promise<void> {
  const ns = new TestNamespace(cluster);
  await ns.open();
  await restoreFixture(cluster, ns, release, name);
  const cliques = await ns.list(podCliques);
  inherited.set(name, {
    ns,
    before: await ns.pods(),
    sizes: Object.fromEntries(cliques.map((it) => [it.metadata.name, it.spec.replicas])),
    podHistory: await ns.record(pods),
    cliqueHistory: await ns.record(podCliques),
  });
}

function inheritedAs(name: string): Inherited {
  const found = inherited.get(name);
  if (!found) throw new Error(`${name} was not restored`);
  return found;
}

/** The pods that an update to the set's template must replace: whole units with an old image. */
async function owed(ns: TestNamespace, all: readonly Pod[]): Promise<Pod[]> {
  const { cliques } = (await ns.get(podCliqueSets, "w")).spec.template;
  const wanted = new Map(cliques.map((it) => [it.name, it.spec.podSpec.containers[0]?.image]));
  const behind = all.filter((pod) => imageOf(pod) !== wanted.get(roleOf(pod) ?? "")).map(unitOf);
  return all.filter((pod) => behind.includes(unitOf(pod)));
}

/** Waits for the rollout to end, and expects it to have replaced what it owed, once. */
async function expectRollout({ ns, podHistory }: Inherited, before: readonly Pod[], from = 0) {
  await ns.eventually(async () => {
    await passProbes(ns);
    const [set, now] = [await ns.get(podCliqueSets, "w"), await ns.pods()];
    expect(hostnamesOf(await owed(ns, now))).toEqual([]);
    expect(hostnamesOf(now.filter(isReady))).toEqual(hostnamesOf(before));
    expect(now).toHaveLength(before.length);
    expect(conditionOf(set, "Ready")?.status).toBe("True");
    expect(conditionOf(set, "UpdateInProgress")?.status ?? "False").toBe("False");
    expect(set.status).toMatchObject({
      observedGeneration: set.metadata.generation,
      updatedReplicas: set.spec.replicas,
    });
  });
  const due = hostnamesOf(await owed(ns, before));
  await ns.eventually(() => {
    const added = podHistory.changes
      .slice(from)
      .filter(({ type, object }) => type === "ADDED" && !isPlaceholder(object));
    expect(hostnamesOf(added.map(({ object }) => object))).toEqual(due);
  }, 5);
}

async function expectSizesKept({ sizes, cliqueHistory }: Inherited): Promise<void> {
  const resized = (await cliqueHistory.caughtUp()).filter(
    ({ type, object }) =>
      type !== "MODIFIED" || object.spec.replicas !== sizes[object.metadata.name],
  );
  expect(resized.map(({ type, object }) => [type, object.metadata.name])).toEqual([]);
}

beforeAll(async () => {
  // The fixtures name the same nodes, and must not take each other's room.
  const roomy = { resources: { "nvidia.com/gpu": String(8 * names.length) } };
  cluster = await launchCluster({ operator: false, nodes: roomy });
  await Promise.all(names.map(inherit));
  await cluster.startOperator();
});
afterAll(() => cluster?.sandbox.stop());

/** Each fixture stood still under its own release, but for the pods that awaited their pins. */
function testNothingRestarts(): void {
  test.concurrent.for(names)("restarts and resizes nothing of %s", async (name) => {
    const set = inheritedAs(name);
    const { ns, before } = set;
    // Fixtures hold no Secret, so this one shows that the operator has planned the set.
    await ns.eventually(() => ns.get(secrets, "w-ic-sat"));
    await ns.stays(async () => {
      const live = (await ns.pods()).filter((pod) => !pod.metadata.deletionTimestamp);
      expect(uidsOf(live)).toEqual(uidsOf(before));
      await expectSizesKept(set);
    });
  });
}

describe.sequential("the upgrade", () => {
  testNothingRestarts();
  test.for(names)("gives each running pod of %s its routing revision", async (name) => {
    const { ns } = inheritedAs(name);
    const unlabelled = `${Label.clique},!${Label.routingRevision}`;
    await ns.eventually(async () => expect(hostnamesOf(await ns.pods(unlabelled))).toEqual([]), 20);
  });
});

describe.sequential("a restart after it", () => {
  beforeAll(async () => {
    await cluster.operator.stop("SIGKILL");
    await Promise.all([...inherited.values()].map(({ ns }) => ns.delete(secrets, "w-ic-sat")));
    await cluster.operator.start();
  });
  testNothingRestarts();
});

describe.sequential("once nothing holds it back", () => {
  beforeAll(async () => {
    for (const index of [0, 1, 2]) {
      await cluster.api.create(nodes, simulatedNode("late", index, { labels: { pool: "late" } }));
    }
  });

  test.concurrent.for(names)("%s finishes, and then takes an edit", async (name) => {
    const set = inheritedAs(name);
    const { ns, before, podHistory } = set;
    if (/paused|partitioned/.test(name)) {
      await ns.patch(podCliqueSets, "w", {
        spec: { updateStrategy: { paused: null, partition: null } },
      });
    }
    await expectRollout(set, before);

    const [settled, from] = [await ns.pods(), (await podHistory.caughtUp()).length];
    const path = "/spec/template/cliques/0/spec/podSpec/containers/0/image";
    const edit = JSON.stringify([{ op: "replace", path, value: "app:3" }]);
    await ns.kubectl(["patch", "pcs", "w", "--type=json", "-p", edit]);
    await expectRollout(set, settled, from);
    await expectSizesKept(set);
  });
});
