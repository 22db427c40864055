import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { defaultSettings } from "../../../../src/api/settings.ts";
import { configFrom } from "../../../../src/operator/config/config.ts";
import { version } from "../../../../src/operator/version.ts";

const header = "apiVersion: operator.config.grove.io/v1alpha1\nkind: OperatorConfiguration\n";
const pod = { inCluster: true, env: {} };
const laptop = { inCluster: false, env: {} };
const read = (yaml: string, where = pod) => configFrom(parse(header + yaml), where);

test("in a pod, the defaults are Grove's", () => {
  expect(configFrom(undefined, pod)).toEqual({
    ignored: [],
    config: {
      client: { qps: -1, burst: 120 },
      webhooks: {
        port: 2750,
        certificates: {
          mode: "auto",
          secretName: "grove-webhook-server-cert",
          serviceName: "grove-operator",
        },
      },
      health: { port: 2751 },
      metrics: { port: 2752 },
      settings: { ...defaultSettings, initImage: `coppice:${version}` },
      authorizer: { enabled: false, exemptUsers: [] },
      log: { level: "info", format: "json" },
    },
  });
});

test("elsewhere, only a server whose port is given runs, and on loopback", () => {
  const { config } = read("server: {metrics: {port: 9000}}", laptop);
  expect([config.webhooks, config.health, config.metrics]).toEqual([
    undefined,
    undefined,
    { host: "127.0.0.1", port: 9000 },
  ]);
});

test.each([
  ["runtimeClientConnection: {qps: 0.5, burst: 7}", { client: { qps: 0.5, burst: 7 } }],
  ["runtimeClientConnection: {qps: 0, burst: 0}", { client: { qps: -1, burst: 120 } }],
  ['logLevel: ""\nlogFormat: text\nserver:', { log: { level: "info", format: "text" } }],
  [
    "leaderElection: {enabled: true, leaseDuration: 1m, renewDeadline: 0s, retryPeriod: 500ms, resourceLock: leases, resourceName: a, resourceNamespace: b}",
    {
      leaderElection: {
        name: "a",
        namespace: "b",
        leaseMilliseconds: 60_000,
        renewDeadlineMilliseconds: 10_000,
        retryMilliseconds: 500,
      },
    },
  ],
  [
    'server: {webhooks: {bindAddress: "::1", port: 1, certProvisionMode: manual, serverCertDir: /c}}',
    { webhooks: { host: "::1", port: 1, certificates: { mode: "manual", directory: "/c" } } },
  ],
  ["debugging: {enableProfiling: true}", { profiling: { host: "127.0.0.1", port: 2753 } }],
  [
    "authorizer: {enabled: true, exemptServiceAccountUserNames: [a]}",
    { authorizer: { enabled: true, exemptUsers: ["a"] } },
  ],
  [
    "topologyAwareScheduling: {enabled: false}\nnetwork: {autoMNNVLEnabled: true, clusterDomain: a.b}",
    { settings: { topologyAware: false, autoMnnvl: true, clusterDomain: "a.b" } },
  ],
  [
    "scheduler: {defaultProfileName: volcano, profiles: [{name: volcano}]}",
    { settings: { schedulers: ["volcano", "default-scheduler"], defaultScheduler: "volcano" } },
  ],
  [
    "scheduler: {profiles: [{name: default-scheduler, config: {gangScheduling: false}}]}",
    { settings: { gangPlacement: false } },
  ],
  [
    "scheduler: {profiles: [{name: kai-scheduler, config: {schedulerName: a, queueLabelKey: b/c, nodePoolLabelKey: d}}]}",
    { settings: { kai: { schedulerName: "a", queueLabelKey: "b/c", nodePoolLabelKey: "d" } } },
  ],
  ...["{}", "{profiles: [{name: default-scheduler}]}", "{profiles: [{name: volcano}]}"].map(
    (it) => [`scheduler: ${it}`, { settings: { gangPlacement: true, topologyAware: true } }],
  ),
])("takes effect: %s", (yaml, config) => {
  expect(read(yaml)).toMatchObject({ config, ignored: [] });
});

test.each([
  ["loglevel: debug", /^loglevel: no such field; .*logLevel/],
  ["controllers: {podGang: {concurrentSyncs: 5}}", /^controllers.podGang.concurrentSyncs: /],
  ["runtimeClientConnection: {contentType: x}", /^runtimeClientConnection.contentType: /],
  ["authorizer: {reconcilerServiceAccountUserName: x}", /^authorizer.reconcilerService/],
  ["leaderElection: {leaseDuration: 1s}", /^leaderElection.leaseDuration: .*enabled is false/],
  ["server: {webhooks: {serverCertDir: /c}}", /^server.webhooks.serverCertDir: /],
  [
    "scheduler: {profiles: [{name: kai-scheduler, config: {gangScheduling: true}}]}",
    /^scheduler.profiles\[0\].config.gangScheduling: KAI always/,
  ],
  [
    "scheduler: {profiles: [{name: volcano, config: {queue: a}}]}",
    /^scheduler.profiles\[0\].config.queue: no such field/,
  ],
])("is reported as ignored: %s", (yaml, report) => {
  expect(read(yaml).ignored).toEqual([expect.stringMatching(report)]);
});

test.each([
  ["logLevel: loud", 'logLevel: must be one of debug, info, warn, error, not "loud"'],
  ["server: []", "server: must be a mapping, not a list"],
  ["server: {metrics: {port: 70000}}", "server.metrics.port: must be a whole number, from 0"],
  ["server: {metrics: {bindAddress: '0.0.0.0:80'}}", "server.metrics.bindAddress: must be an IP"],
  ["server: {webhooks: {certProvisionMode: magic}}", "server.webhooks.certProvisionMode: "],
  ["runtimeClientConnection: {burst: -1}", "runtimeClientConnection.burst: "],
  ["controllers: {podClique: {concurrentSyncs: 0}}", "controllers.podClique.concurrentSyncs: "],
  ['leaderElection: {enabled: "true"}', "leaderElection.enabled: must be true or false"],
  ["leaderElection: {enabled: true, leaseDuration: 15}", "leaseDuration: must be a positive dur"],
  ["leaderElection: {enabled: true, leaseDuration: 10s}", "leaseDuration: must be longer than"],
  ["leaderElection: {enabled: true, retryPeriod: 10s}", "renewDeadline: must be longer than"],
  ["scheduler: {defaultProfileName: volcano}", "scheduler.defaultProfileName: add volcano"],
  ["scheduler: {profiles: [{name: volcano}, {name: volcano}]}", "profiles[1].name: volcano is"],
  ["scheduler: {profiles: [{}]}", "scheduler.profiles[0].name: give one of"],
  ...[
    [
      "queueKey: a",
      "no such field; the fields here are schedulerName, queueLabelKey, nodePoolLabelKey",
    ],
    ["queueLabelKey: a b", "config.queueLabelKey: must be a label key"],
    ["schedulerName: volcano", "config.schedulerName: volcano is another profile"],
  ].map(([config, fault]) => [
    `scheduler: {profiles: [{name: kai-scheduler, config: {${config}}}]}`,
    fault,
  ]),
])("is refused: %s", (yaml, fault) => {
  expect(() => read(yaml)).toThrow(fault);
});

test("a refusal lists every fault", () => {
  expect(() => configFrom({ kind: "Pod", logFormat: 1 }, pod)).toThrow(
    /apiVersion: missing.*\n.*kind: must be OperatorConfiguration.*\n.*logFormat: /,
  );
});

test.each([
  ["registry:5000/coppice", `registry:5000/coppice:${version}`],
  ["registry:5000/coppice:v2", "registry:5000/coppice:v2"],
  ["coppice@sha256:abc", "coppice@sha256:abc"],
])("the init image %s", (given, used) => {
  const { config } = configFrom(undefined, { ...pod, env: { GROVE_INIT_CONTAINER_IMAGE: given } });
  expect(config.settings.initImage).toBe(used);
});

test("the manual's example is read in full", () => {
  const page = readFileSync(new URL("../../../../docs/configuration.md", import.meta.url), "utf8");
  const example = /```yaml\n(.*?)```/s.exec(page)?.[1] ?? "";
  expect(configFrom(parse(example), laptop)).toMatchObject({
    ignored: [],
    config: { settings: { gangPlacement: true } },
  });
});

test("v1beta1 has the same fields, and no other version is read", () => {
  const inVersion = (version: string) =>
    configFrom(parse(`${header.replace("v1alpha1", version)}logLevel: debug`), pod);
  expect(inVersion("v1beta1")).toEqual(read("logLevel: debug"));
  expect(() => inVersion("v1")).toThrow("operator.config.grove.io/v1beta1");
});
