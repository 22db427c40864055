import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { valuesSchema } from "../../../scripts/chart-values.ts";
import { schedulerNames } from "../../../src/api/settings.ts";
import { configFrom } from "../../../src/operator/config/config.ts";
import { chartDirectory, helm, renderChart } from "../../support/chart.ts";
import { scratch } from "../../support/scratch.ts";

const inPod = { inCluster: true, env: {} };
const ofKind = (objects, kind: string) => objects.find((it) => it.kind === kind);
const configIn = (objects) =>
  configFrom(parse(ofKind(objects, "ConfigMap").data["config.yaml"]), inPod).config;

test("the schema is current (if not: npm run generate:api)", () => {
  const copy = readFileSync(join(chartDirectory, "values.schema.json"), "utf8");
  expect(JSON.parse(copy)).toEqual(valuesSchema);
});

test("the schema has every field that the operator reads", () => {
  const header = { apiVersion: "operator.config.grove.io/v1alpha1", kind: "OperatorConfiguration" };
  /** The operator answers an unknown field with those that it knows in that place. */
  function knownIn(place: (probe: object) => object): string[] {
    let answer: string;
    try {
      answer = configFrom({ ...header, ...place({ unknown: 1 }) }, inPod).ignored.join("\n");
    } catch (error) {
      answer = String(error);
    }
    return /the fields here are (.*)/.exec(answer)?.[1]?.split(", ") ?? [];
  }
  const [read, missing]: string[][] = [[], []];
  function compare({ properties }, place: (probe: object) => object): void {
    if (!properties) return;
    for (const key of knownIn(place)) (key in properties ? read : missing).push(key);
    for (const key in properties) compare(properties[key], (probe) => place({ [key]: probe }));
  }
  const { config } = valuesSchema.properties;
  compare(config, (probe) => probe);
  const profile = config.properties.scheduler.properties.profiles.items;
  for (const name of schedulerNames) {
    const own = profile.allOf.find((it) => it.if.properties.name.const === name)?.then;
    const properties = { ...profile.properties, ...own?.properties };
    compare({ properties }, (probe) => ({ scheduler: { profiles: [{ name, ...probe }] } }));
  }
  expect(missing).toEqual([]);
  expect(read).toEqual(expect.arrayContaining(["logLevel", "secretName", "queueLabelKey"]));
});

/** Every value of Grove's chart, as `helm get values --all` would give it. */
const labels = { team: "ml" };
const hook = { annotations: {}, labels };
const groveValues = {
  replicaCount: 1,
  image: { repository: "example.com/coppice", tag: "v0.2.0", pullPolicy: "IfNotPresent" },
  imagePullSecrets: [{ name: "registry" }],
  crdInstaller: { enabled: false, image: { repository: "a", tag: "b", pullPolicy: "Always" } },
  deployment: { labels, env: [{ name: "GROVE_INIT_CONTAINER_IMAGE", value: "grove-initc" }] },
  resources: { requests: { cpu: "50m", memory: "128Mi" }, limits: { memory: "1Gi" } },
  podSecurityContext: { runAsNonRoot: true },
  securityContext: { allowPrivilegeEscalation: false },
  nodeSelector: {},
  tolerations: [],
  affinity: {},
  podAnnotations: {},
  priorityClass: { enabled: false, name: "high", value: 1_000_000_000, labels },
  config: {
    runtimeClientConnection: { qps: -1, burst: 150 },
    leaderElection: {
      enabled: true,
      leaseDuration: "15s",
      renewDeadline: "10s",
      retryPeriod: "2s",
      resourceLock: "leases",
      resourceName: "grove-operator-leader-election",
    },
    server: {
      webhooks: { port: 9443, serverCertDir: "/c", secretName: "s", certProvisionMode: "auto" },
      healthProbes: { enable: true, port: 9444 },
      metrics: { port: 9445 },
    },
    debugging: { enableProfiling: false, pprofBindHost: "127.0.0.1", pprofBindPort: 2753 },
    controllers: {
      podCliqueSet: { concurrentSyncs: 3 },
      podClique: { concurrentSyncs: 3 },
      podCliqueScalingGroup: { concurrentSyncs: 3 },
    },
    logLevel: "info",
    logFormat: "",
    authorizer: { enabled: true, exemptServiceAccountUserNames: ["a"] },
    topologyAwareScheduling: { enabled: false },
    network: { autoMNNVLEnabled: false },
    scheduler: { defaultProfileName: "", profiles: [{ name: "default-scheduler", config: {} }] },
  },
  service: { name: "hooks", type: "ClusterIP", port: 9443, annotations: {}, labels },
  serviceAccount: { name: "a", labels },
  clusterRole: { name: "b", labels },
  clusterRoleBinding: { name: "c", labels },
  leaseRole: { name: "d", labels },
  leaseRoleBinding: { name: "e", labels },
  configMap: { labels },
  metrics: { serviceMonitor: { enabled: false, name: "m", labels } },
  webhooks: {
    caBundle: "",
    podCliqueSetDefaultingWebhook: hook,
    podCliqueSetValidationWebhook: hook,
    clusterTopologyValidationWebhook: hook,
    authorizerWebhook: hook,
  },
  webhookServerSecret: { enabled: true, labels },
};

describe.skipIf(!helm)("with helm installed", () => {
  test("the values of Grove 0.1 are taken, under the heading that helm get values prints", () => {
    const objects = renderChart({ "USER-SUPPLIED VALUES": null, ...groveValues });
    expect(ofKind(objects, "Deployment").spec.replicas).toBe(1);
    expect(configIn(objects).authorizer.enabled).toBe(true);
  });

  test("the values of Grove 0.2 reach their places", () => {
    const kai = { schedulerName: "runai-scheduler", queueLabelKey: "runai/queue" };
    const objects = renderChart({
      crds: { enabled: true },
      crdInstaller: { upgradeCRDs: true },
      service: { name: "hooks" },
      webhooks: { podCliqueValidationWebhook: hook, podCliqueScalingGroupValidationWebhook: hook },
      config: { scheduler: { profiles: [{ name: "kai-scheduler", config: kai }] } },
    });
    expect(ofKind(objects, "CustomResourceDefinition")).toBeUndefined();
    expect(ofKind(objects, "Deployment").spec.template.spec.initContainers).toMatchObject([
      { name: "crd-installer" },
    ]);
    expect(ofKind(objects, "Service").metadata.name).toBe("hooks");
    const [{ clientConfig }] = ofKind(objects, "MutatingWebhookConfiguration").webhooks;
    expect(clientConfig.service.name).toBe("hooks");
    expect(configIn(objects)).toMatchObject({
      settings: { kai },
      webhooks: { certificates: { serviceName: "hooks" } },
    });
  });

  test("a field of config that the operator does not know is left for it to log", () => {
    const config = {
      topologyAwareScheduling: { levels: [{ domain: "rack", key: "rack" }] },
      scaleIn: { costSource: "none" },
      scheduler: { profiles: [{ name: "volcano", config: { queue: "a" } }] },
    };
    const text = ofKind(renderChart({ config }), "ConfigMap").data["config.yaml"];
    expect(configFrom(parse(text), inPod).ignored).toEqual(
      expect.arrayContaining(
        ["levels", "scaleIn", "queue"].map((it) => expect.stringContaining(`${it}: no such field`)),
      ),
    );
  });

  test("--reuse-values, which puts Grove's values in place of the chart's, renders", () => {
    const chart = scratch({});
    cpSync(chartDirectory, chart, { recursive: true });
    writeFileSync(join(chart, "values.yaml"), JSON.stringify(groveValues));
    const options = { encoding: "utf8", maxBuffer: 2 ** 24 } as const;
    const text = execFileSync(helm ?? "helm", ["template", chart], options);
    expect(text).toContain("kind: CustomResourceDefinition");
    expect(text).toContain('kind: Deployment\nmetadata:\n  name: "grove-operator"');
  });

  test("whatever the schema does not require may be null", () => {
    const nulls = ({ properties, required = [] }) =>
      Object.fromEntries(
        Object.entries(properties).flatMap(([key, child]) => {
          if (!required.includes(key)) return [[key, null]];
          return child.properties ? [[key, nulls(child)]] : [];
        }),
      );
    const objects = renderChart({ ...nulls(valuesSchema), crds: { enabled: false } });
    expect(ofKind(objects, "Deployment").spec.replicas).toBe(1);
    expect(configIn(objects).leaderElection).toBeUndefined();
  });

  test("a parent chart may add global and enabled", () => {
    const dependencies = [{ name: "coppice", version: "*", alias: "g", condition: "g.enabled" }];
    const parent = scratch({
      "Chart.yaml": JSON.stringify({ apiVersion: "v2", name: "p", version: "1.0.0", dependencies }),
      "values.yaml": "{global: {a: b}, g: {enabled: true, crds: {enabled: false}}}",
    });
    cpSync(chartDirectory, join(parent, "charts/coppice"), { recursive: true });
    const text = execFileSync(helm ?? "helm", ["template", parent], { encoding: "utf8" });
    expect(text).toContain("replicas: 2");
  });

  test("typos and wrong types are refused, each by name", () => {
    const values = {
      replicas: 3,
      replicaCount: -1,
      image: { pullPolicy: "Sometimes" },
      resources: { limit: {} },
      podAnnotations: { scrape: true },
      serviceAccount: { name: null },
      config: {
        leaderElection: { enabled: "false" },
        scheduler: {
          profiles: [{ name: "kai" }, { name: "kai-scheduler", config: { queuelabelkey: "a" } }],
        },
      },
    };
    const faults = [
      /'?replicas'? (is )?not allowed/,
      /replicaCount/,
      /image.pullPolicy/,
      /'?limit'? (is )?not allowed/,
      /podAnnotations.scrape/,
      /serviceAccount.*name/,
      /leaderElection.enabled/,
      /profiles.0.name/,
      /queuelabelkey/,
    ];
    let message = "";
    try {
      renderChart(values);
    } catch (error) {
      message = String(error);
    }
    expect(faults.filter((fault) => !fault.test(message))).toEqual([]);
  });
});
