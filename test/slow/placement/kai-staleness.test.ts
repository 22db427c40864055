import { describe, expect } from "vitest";
import { podCliqueSets } from "../../../src/api/index.ts";
import type {
  CustomResourceDefinition,
  KubeObject,
  Resource,
  StringMap,
} from "../../../src/api/kubernetes/index.ts";
import { kaiPodGroups } from "../../../src/backends/kai.ts";
import { schedulingShards } from "../../../src/operator/engine/kai-installation.ts";
import { installDefinitions } from "../../../src/sandbox/install.ts";
import { cliIn } from "../../support/cli.ts";
import {
  type Cluster,
  conditionOf,
  ownClusterTest,
  type TestNamespace,
  uidsOf,
} from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";

const config = { scheduler: { profiles: [{ name: "kai-scheduler" }] } };
const test = ownClusterTest({ nodes: { count: 0 }, operator: false });
const podGroups: Resource<KubeObject & { spec?: Record<string, unknown> }> = kaiPodGroups;

/** A CRD that keeps these fields of `spec`, and prunes any other. */
function definitionOf(resource: Resource, fields: readonly string[]): CustomResourceDefinition {
  const { apiVersion, kind, plural, namespaced } = resource;
  const [group, name] = apiVersion.split("/");
  const anything = { "x-kubernetes-preserve-unknown-fields": true };
  const spec = {
    type: "object",
    properties: Object.fromEntries(fields.map((it) => [it, anything])),
  };
  const schema = { openAPIV3Schema: { type: "object", properties: { spec } } };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: namespaced ? "Namespaced" : "Cluster",
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, schema }],
    },
  };
}

function installKai({ api }: Cluster, ...more: string[]): Promise<void> {
  return installDefinitions(api, [
    definitionOf(podGroups, ["minMember", "queue", "subGroups", ...more]),
    definitionOf(schedulingShards, ["args"]),
  ]);
}

function onKai(annotations: StringMap = {}) {
  const podSpec = { schedulerName: "kai-scheduler", containers: [{ name: "main", image: "app" }] };
  const metadata = { name: "w", labels: { "kai.scheduler/queue": "q" }, annotations };
  return { ...setOf("w", { cliques: [clique("a", 2, { podSpec })] }), metadata };
}

/** Waits until the pods are released with this in their PodGroup and in the set's status. */
function reaches(ns: TestNamespace, period: string | undefined, warning: string | undefined) {
  return ns.eventually(async () => {
    const set = await ns.get(podCliqueSets, "w");
    expect(set.status?.observedGeneration).toBe(set.metadata.generation);
    expect(set.status?.lastErrors).toBeUndefined();
    expect(conditionOf(set, "StaleGangEviction")?.reason).toBe(warning);
    expect((await ns.get(podGroups, "w-0")).spec?.stalenessGracePeriod).toBe(period);
    const pods = await ns.pods();
    expect(pods.map((pod) => pod.spec?.schedulingGates)).toEqual([undefined, undefined]);
    return uidsOf(pods);
  });
}

describe.sequential("KAI's eviction of stale gangs", () => {
  test("is followed as KAI is configured, upgraded and downgraded", async ({ cluster, ns }) => {
    await installKai(cluster);
    const { metricsUrl } = await cluster.startOperator({ config });
    await ns.apply(onKai());
    const pods = await reaches(ns, undefined, "GracePeriodUnsupported");
    expect(await (await fetch(metricsUrl)).text()).not.toContain('"patch",resource="podgroups"');
    expect((await cliIn(cluster, ns)("status")).stdout).toMatch(
      /Warning: set --default-staleness-grace-period=-1s/,
    );

    const shard = (name: string, period?: string) =>
      cluster.api.apply(schedulingShards, {
        metadata: { name },
        spec: { args: period ? { "default-staleness-grace-period": period } : {} },
      });
    await shard("default", "-1s");
    await reaches(ns, undefined, undefined);
    await shard("other");
    await reaches(ns, undefined, "GracePeriodUnsupported");

    await installKai(cluster, "stalenessGracePeriod");
    await reaches(ns, "-1s", undefined);
    await ns.apply(onKai({ "kai.scheduler/staleness-grace-period": "90s" }));
    await reaches(ns, "1m30s", undefined);
    await ns.apply(onKai());
    await reaches(ns, "-1s", undefined);

    await installKai(cluster);
    expect(await reaches(ns, undefined, "GracePeriodUnsupported")).toEqual(pods);
  });

  test("stops nothing under a role that may not look, and is seen once it may", async ({
    cluster,
    ns,
  }) => {
    const { kubectl } = cluster;
    await installKai(cluster, "stalenessGracePeriod");
    await cluster.operator.stop();
    const role = JSON.parse(await kubectl(["get", "clusterrole", "grove-operator", "-o=json"]));
    const setRules = (rules: object[]) =>
      kubectl(["patch", "clusterrole", "grove-operator", "-p", JSON.stringify({ rules })]);
    const looks = /schedulingshards|podgroups\.scheduling\.run\.ai/;
    await setRules(role.rules.filter((rule: object) => !looks.test(JSON.stringify(rule))));
    const token = (await kubectl(["create", "token", "grove-operator"])).trim();
    const user = "system:serviceaccount:default:grove-operator";
    await cluster.startOperator({ config, access: { ...cluster.admin, user, token } });

    await ns.apply(onKai());
    await reaches(ns, undefined, "Forbidden");
    await setRules(role.rules);
    await reaches(ns, "-1s", undefined);
  });
});
