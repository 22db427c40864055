import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import {
  clusterTopologyBindings,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import {
  customResourceDefinitions as crds,
  horizontalPodAutoscalers,
  pods,
  services,
  validatingWebhookConfigurations,
} from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { setDefinition } from "../../../src/operator/takeover/conversion.ts";
import { topologyBinding } from "../../../src/sandbox/nodes/fleet.ts";
import { coppice, eventually, isReady, namesOf, run, uidsOf } from "../../support/cluster.ts";
import { childrenIn } from "../../support/cluster-children.ts";
import { launchCluster, type OwnCluster } from "../../support/cluster-launch.ts";
import { TestNamespace } from "../../support/cluster-namespace.ts";
import { passProbes, resourceOf, restore } from "../../support/grove-objects.ts";
import { withoutCaptures } from "../../support/grove-takeover.ts";
import {
  applyDefinitions,
  atBeta,
  childWebhooks,
  definitions,
  earlierDefinitions,
  startConversion,
} from "./grove-0.2.ts";
import { reconstructions } from "./grove-0.2-sets.ts";

const gangMaps = resourceOf({ apiVersion: "grove.io/v1beta1", kind: "PodGangMap" });
const hostnamesOf = (all) => all.map((pod) => pod.spec.hostname).sort();

describe.skipIf(withoutCaptures).sequential("on a cluster that was upgraded to Grove 0.2", () => {
  let cluster: OwnCluster;
  let stopGrove: () => void;
  const inherited = {};

  async function inherit(name: string): Promise<void> {
    const ns = new TestNamespace(cluster);
    await ns.open();
    await restore(cluster, ns, reconstructions[name](), { applied: name === "sparse" });
    inherited[name] = { ns, old: await ns.pods(), gangs: await ns.list(podGangs) };
  }

  async function migrate() {
    const { stdout, stderr } = await coppice([
      "migrate",
      "--kubeconfig",
      cluster.kubeconfig,
      "-o=json",
    ]).done;
    expect(stderr).toBe("");
    const report = JSON.parse(stdout);
    const sets = Object.entries(inherited).map(([name, { ns }]) => [
      name,
      report.sets.find(({ namespace }) => namespace === ns.name),
    ]);
    return { ...report, sets: Object.fromEntries(sets) };
  }

  beforeAll(async () => {
    cluster = await launchCluster({ operator: false, crds: false });
    const earlier = earlierDefinitions();
    // Only an older Grove still took `packDomain` in a new set.
    const lenient = (key: string, value: unknown) =>
      key === "x-kubernetes-validations" ? undefined : value;
    await applyDefinitions(cluster, JSON.parse(JSON.stringify(earlier, lenient)));
    await cluster.api.create(clusterTopologyBindings, topologyBinding);
    await inherit("packDomain");
    await applyDefinitions(cluster, definitions());
    stopGrove = await startConversion(cluster);
    const { ns } = inherited.packDomain;
    await ns.eventually(async () => {
      const { spec } = await ns.get(atBeta(podCliqueSets), "demo");
      expect(spec.template.topologyConstraint).toEqual({ pack: { required: "block" } });
    });
    const others = Object.keys(reconstructions).filter((name) => !(name in inherited));
    await Promise.all(others.map(inherit));
    for (const it of childWebhooks) await cluster.api.create(validatingWebhookConfigurations, it);
  });
  afterAll(async () => {
    stopGrove?.();
    await cluster?.sandbox.stop();
  });

  let forecast: Record<string, { replaced: { pod: string }[] }>;

  test("migrate says the same while Grove converts sets, and once no list works", async () => {
    const running = await migrate();
    forecast = running.sets;
    expect(running.notes).toMatchObject([{ reason: "ConversionWebhook" }]);
    expect(running.obstacles).toMatchObject([
      { message: expect.stringContaining("/podcliquescalinggroup-validating-webhook") },
    ]);
    for (const name of ["packDomain", "converted", "sparse", "coherent"]) {
      const untouched = { pods: 26, replaced: [], deleted: [], problems: [], cautions: [] };
      expect(running.sets[name], name).toMatchObject(untouched);
    }

    stopGrove();
    // A change of the CRD empties the API server's caches, as its restart would.
    await cluster.api.patch(crds, setDefinition, { spec: { names: { categories: ["grove"] } } });
    for (const resource of [podCliqueSets, atBeta(podCliqueSets)]) {
      await eventually(() => expect(cluster.api.list(resource)).rejects.toThrow("conversion"));
    }
    expect(await migrate()).toEqual(running);
  });

  test("after a server-side apply of our CRDs, the operator clears what Grove left", async () => {
    const { stdout } = await coppice(["crds"]).done;
    await cluster.kubectl(["apply", "--server-side", "--force-conflicts", "-f", "-"], stdout);
    await cluster.startOperator();
    await eventually(async () => {
      const { spec, status } = await cluster.api.get(crds, setDefinition);
      expect(spec.conversion).toEqual({ strategy: "None" });
      expect(status.storedVersions).toEqual(["v1alpha1", "v1beta1"]);
      expect(await cluster.api.list(gangMaps)).toEqual([]);
      const left = namesOf(await cluster.api.list(validatingWebhookConfigurations));
      expect(left.filter((name) => namesOf(childWebhooks).includes(name))).toEqual([]);
    });
  });

  /** Ready, and with a status of ours. */
  async function takenOver(name: string) {
    const { ns } = inherited[name];
    await ns.eventually(async () => !!(await ns.get(podCliqueSets, "demo")).status.updateRevision);
    await ns.ready("demo");
    return inherited[name];
  }

  describe("the takeover", () => {
    test.concurrent.for(["packDomain", "converted", "sparse", "coherent"])(
      "of %s keeps every pod and gang, and gives Dynamo owners that it follows",
      async (name) => {
        const { ns, old, gangs } = await takenOver(name);
        await ns.eventually(async () => {
          const children = [podCliques, podCliqueScalingGroups].map((it) => ns.list(it));
          const owners = (await Promise.all(children))
            .flat()
            .flatMap((it) => it.metadata.ownerReferences);
          expect(new Set(owners.map((it) => it.apiVersion))).toEqual(
            new Set(["grove.io/v1alpha1"]),
          );
        });
        expect(uidsOf(await ns.pods())).toEqual(uidsOf(old));
        expect(uidsOf(await ns.list(podGangs))).toEqual(expect.arrayContaining(uidsOf(gangs)));
        // The base gang has a group's lowest replicas, so a higher one leaves it.
        const leaves = (pod) => name === "coherent" && pod.metadata.name.startsWith("demo-0-pf-2");
        const gangOf = (pod) => pod.metadata.labels[Label.gang];
        const expected = old.map((pod) => (leaves(pod) ? "demo-0-pf-0" : gangOf(pod)));
        await ns.eventually(async () => expect((await ns.pods()).map(gangOf)).toEqual(expected));
      },
    );

    test.concurrent.for([
      ["packDomain", "block"],
      ["converted", "rack"],
    ])("of %s keeps its constraint", async ([name, level]) => {
      const { ns } = await takenOver(name);
      await ns.eventually(async () => {
        const required = (await ns.list(podGangs)).map(
          ({ spec }) => spec.topologyConstraint?.packConstraint.required,
        );
        expect(new Set(required)).toEqual(new Set([`sandbox.coppice.dev/${level}`]));
      });
    });

    test.concurrent("keeps the minimums of 1, also when the manifest is applied again", async () => {
      const { ns, old } = await takenOver("sparse");
      const [{ kind, spec }] = reconstructions.sparse();
      for (const apiVersion of ["grove.io/v1alpha1", "grove.io/v1beta1"]) {
        const manifest = JSON.stringify(
          { apiVersion, kind, metadata: { name: "demo" }, spec },
          (key, value) => (key === "minReplicas" ? undefined : value),
        );
        await ns.kubectl(["apply", "--server-side", "-f", "-"], manifest);
        await ns.ready("demo");
        const minimums = (await ns.list(podCliques)).map(({ spec }) => spec.minAvailable);
        expect(new Set(minimums), apiVersion).toEqual(new Set([1]));
        const floors = (await ns.list(horizontalPodAutoscalers)).map(
          ({ spec }) => spec.minReplicas,
        );
        expect(floors, apiVersion).toEqual([1, 2, 1, 2]);
      }
      expect(uidsOf(await ns.pods())).toEqual(uidsOf(old));
    });

    test.concurrent("in a scale-in keeps the replica that serves", async () => {
      const { ns, old } = await takenOver("scalingIn");
      const serving = old.filter(({ metadata }) => metadata.name.startsWith("demo-1-"));
      expect(uidsOf(await ns.readyPods(serving.length))).toEqual(uidsOf(serving));
      expect((await ns.ready("demo")).status.scalingProgress).toBeUndefined();
    });

    test.concurrent.for(["midRollout", "midCoherent"])(
      "of %s replaces only what migrate foretold",
      async (name) => {
        const { ns, old } = inherited[name];
        await passProbes(ns);
        await takenOver(name);
        const now = uidsOf(await ns.readyPods(old.length));
        const replaced = old.filter(({ metadata }) => !now.includes(metadata.uid));
        const owed = hostnamesOf(old).filter((it) => !/^demo-0-(fe-0|pf-0-)/.test(it));
        expect(hostnamesOf(replaced)).toEqual(owed);
        expect(namesOf(replaced)).toEqual(forecast[name].replaced.map(({ pod }) => pod).sort());
      },
    );
  });

  describe("life goes on", () => {
    test.concurrent("Kubernetes' garbage collector follows owners at both versions", async () => {
      const { ns } = inherited.scalingIn;
      await ns.delete(podCliqueSets, "demo", { propagation: "Foreground" });
      await ns.eventually(async () => {
        expect(namesOf([...(await ns.list(podCliqueSets)), ...(await childrenIn(ns))])).toEqual([]);
      });
      delete inherited.scalingIn;
    });

    test.concurrent.for([
      ["packDomain", 1],
      ["converted", 1],
      ["sparse", 2],
      ["coherent", 1],
    ])("for %s: repair, scale, edit", async ([name, last]) => {
      const { ns, old } = inherited[name];
      const lost = old.filter(({ spec }) => /-(fe|pf-[03]-wrk)-1$/.test(spec.hostname));
      for (const { metadata } of lost) await ns.delete(pods, metadata.name);
      await ns.eventually(async () => {
        const now = await ns.pods();
        expect(hostnamesOf(now.filter(isReady))).toEqual(hostnamesOf(old));
        expect(uidsOf(now).filter((uid) => !uidsOf(old).includes(uid))).toHaveLength(lost.length);
      });

      const before = await ns.readyPods(26);
      await ns.scale(podCliqueSets, "demo", 3);
      expect(uidsOf(await ns.readyPods(37))).toEqual(expect.arrayContaining(uidsOf(before)));
      await ns.scale(podCliqueScalingGroups, `demo-${last}-pf`, 2);
      await ns.readyPods(31);
      await ns.scale(podCliqueSets, "demo", 2);
      await ns.readyPods(name === "sparse" ? 23 : 20);

      const image = "/spec/template/cliques/2/spec/podSpec/containers/0/image";
      const edit = JSON.stringify([{ op: "replace", path: image, value: "app:2" }]);
      const frontends = (all) => uidsOf(all.filter((pod) => pod.spec.hostname.includes("fe")));
      const kept = frontends(await ns.pods());
      await ns.kubectl(["patch", "pcs", "demo", "--type=json", "-p", edit]);
      await ns.ready("demo");
      const workers = (await ns.pods("tier=gpu")).filter(isReady);
      expect(new Set(workers.map(({ spec }) => spec.containers[0].image))).toEqual(
        new Set(["app:2"]),
      );
      expect(frontends(await ns.pods())).toEqual(kept);
    });
  });

  test("the way back restarts no pod, and Grove's CRDs read every set", async () => {
    const serving = async () => uidsOf((await cluster.api.list(pods)).filter(isReady));
    const before = await serving();
    const { ns } = inherited.packDomain;
    const constraint = { topologyName: "grove-topology", pack: { required: "block" } };
    const template = { topologyConstraint: { ...constraint, packDomain: null } };
    await ns.patch(podCliqueSets, "demo", { spec: { template } });
    await ns.ready("demo");

    await cluster.operator.stop();
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: definitions() });
    await cluster.kubectl(["apply", "--server-side", "--force-conflicts", "-f", "-"], list);
    stopGrove = await startConversion(cluster);
    await ns.eventually(async () => {
      expect(await cluster.api.list(atBeta(podCliqueSets))).toHaveLength(
        Object.keys(inherited).length,
      );
      const { spec } = await ns.get(atBeta(podCliqueSets), "demo");
      expect(spec.template.topologyConstraint).toEqual(constraint);
    });
    expect(await serving()).toEqual(expect.arrayContaining(before));
  });

  test("the manual's command leaves no owner that an earlier Grove's CRDs lack", async () => {
    const manual = readFileSync("docs/migration.md", "utf8");
    const [command] = /kubectl get pods,services.*?kubectl replace -f -/s.exec(manual);
    const children = async () =>
      (await Promise.all([pods, services, podGangs].map((it) => cluster.api.list(it)))).flat();
    const atV1beta1 = ({ metadata }) =>
      metadata.ownerReferences?.some(({ apiVersion }) => apiVersion === "grove.io/v1beta1");
    const before = await children();
    expect(before.filter(atV1beta1)).not.toEqual([]);

    const PATH = `${dirname(cluster.kubectlPath)}:${process.env.PATH}`;
    const KUBECACHEDIR = join(dirname(cluster.kubeconfig), "kubectl-cache");
    const env = { KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR, PATH };
    await eventually(async () => {
      const { code, stderr } = await run("sh", ["-c", command], { env }).done;
      expect(code, stderr).toBe(0);
    });
    const after = await children();
    expect(after.filter(atV1beta1)).toEqual([]);
    expect(uidsOf(after.filter(isReady))).toEqual(
      expect.arrayContaining(uidsOf(before.filter(isReady))),
    );
  });
});
