import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { defaultSettings } from "../../../src/api/settings.ts";
import { configFrom } from "../../../src/operator/config/config.ts";
import { loadConfig } from "../../../src/operator/config/file.ts";
import { version } from "../../../src/operator/version.ts";
import { scratch } from "../../support/scratch.ts";

const header = "apiVersion: operator.config.grove.io/v1alpha1\nkind: OperatorConfiguration\n";
const pod = { inCluster: true, env: {} };
const laptop = { inCluster: false, env: {} };
const read = (yaml: string, where = pod) => configFrom(parse(header + yaml), where);

test("in a pod, the defaults are Grove's", () => {
  expect(configFrom(undefined, pod)).toEqual({
    ignored: [],
    config: {
      client: { qps: 100, burst: 120 },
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
  ["runtimeClientConnection: {qps: 0, burst: 0}", { client: { qps: 100, burst: 120 } }],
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
    "topologyAwareScheduling: {enabled: true}\nnetwork: {autoMNNVLEnabled: true, clusterDomain: a.b}",
    { settings: { topologyAware: true, autoMnnvl: true, clusterDomain: "a.b" } },
  ],
  [
    "scheduler: {defaultProfileName: volcano, profiles: [{name: volcano}]}",
    { settings: { schedulers: ["volcano", "default-scheduler"], defaultScheduler: "volcano" } },
  ],
  [
    "scheduler: {profiles: [{name: default-scheduler, config: {gangScheduling: true}}]}",
    { settings: { gangPlacement: true } },
  ],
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
    /^scheduler.profiles\[0\].config.gangScheduling: no such field/,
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
  const page = readFileSync(new URL("../../../docs/configuration.md", import.meta.url), "utf8");
  const example = /```yaml\n(.*?)```/s.exec(page)?.[1] ?? "";
  expect(configFrom(parse(example), laptop)).toMatchObject({
    ignored: [],
    config: { settings: { gangPlacement: true } },
  });
});

describe("files", () => {
  const load = (content: string | Uint8Array) =>
    loadConfig(join(scratch({ c: content }), "c"), pod);
  const text = `${header}authorizer:\n  enabled: yes\n`;
  const unknownFields = (count: number) =>
    Array.from({ length: count }, (_, index) => `k${index}: 1\n`).join("");

  test("names the first unknown fields, and counts the rest", async () => {
    const { config, ignored } = await load(text + unknownFields(1000));
    expect(config.authorizer.enabled).toBe(true);
    expect(ignored.slice(99)).toEqual([expect.stringMatching(/^k99: /), "900 more fields"]);
  });

  test.each([
    ["YAML 1.1", text],
    ["a mark and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
    ["CR alone", text.replaceAll("\n", "\r")],
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["big-endian UTF-16", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["separators around it", `---\n${text}---\n# the end\n`],
    ["JSON with tabs", JSON.stringify(parse(text, { version: "1.1" }), null, "\t")],
  ])("reads %s", async (_, content) => {
    expect((await load(content)).config.authorizer.enabled).toBe(true);
  });

  test.each([
    ["an empty file", "", "has 0 documents"],
    ["two documents", `${text}---\n${text}`, "has 2 documents"],
    ["a repeated key", `${text}kind: x`, 'line 5: "kind" is repeated'],
    ["a no-break space", text.replace(": ", ":\u00a0"), "line 1: this line has a no-break space"],
    ["a code fence", `\`\`\`yaml\n${text}\`\`\``, "line 1: this is a Markdown code fence"],
    ["a comment in JSON", '// mine\n{"kind": "x"}', "line 1: JSON has no comments"],
    ["a huge file", "#".repeat(2 ** 21), "larger than 1 MiB"],
    ["80,000 keys", header + unknownFields(80_000), "line 20001: more than 100,000 tokens"],
    ["deep nesting", "[".repeat(1000), "the limit is 200 levels"],
    [
      "many faults",
      `${header}scheduler: {profiles: [${"{},".repeat(500)}]}`,
      "\n  400 more faults",
    ],
  ])("refuses %s", async (_, content, why) => {
    await expect(load(content)).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(why),
    });
  });
});
