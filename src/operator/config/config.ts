import { limits } from "../../api/limits.ts";
import type { Settings } from "../../api/settings.ts";
import type { LogLevel } from "../../kube/log.ts";
import { ConfigError } from "../exit.ts";
import { dnsLabel, dnsName } from "./formats.ts";
import { type Report, Section } from "./section.ts";
import { readServers, type Servers } from "./servers.ts";
import { readSettings } from "./settings.ts";

export interface OperatorConfig extends Servers {
  readonly settings: Settings;
  /** A negative `qps` means no limit. */
  readonly client: { readonly qps: number; readonly burst: number };
  readonly leaderElection?: LeaderElectionConfig;
  readonly authorizer: { readonly enabled: boolean; readonly exemptUsers: readonly string[] };
  readonly log: { readonly level: LogLevel; readonly format: "json" | "text" };
}

export interface LeaderElectionConfig {
  readonly name: string;
  /** Without one, the operator's own. */
  readonly namespace: string | undefined;
  readonly leaseMilliseconds: number;
  readonly renewDeadlineMilliseconds: number;
  readonly retryMilliseconds: number;
}

export interface Environment {
  /** Whether the operator runs as a pod, on its service account. */
  readonly inCluster: boolean;
  readonly env: Readonly<Record<string, string | undefined>>;
}

export interface ReadConfig {
  readonly config: OperatorConfig;
  /** Each field that was given and has no effect, with the reason. */
  readonly ignored: readonly string[];
}

export const defaultLeaseName = "grove-operator-leader-election";

/** The versions have the same fields. */
const apiVersions = [
  "operator.config.grove.io/v1beta1",
  "operator.config.grove.io/v1alpha1",
] as const;

const header = { apiVersion: apiVersions[0], kind: "OperatorConfiguration" };

/** Reads a parsed OperatorConfiguration. Without one, it gives the defaults. */
export function configFrom(
  document: unknown,
  { inCluster, env }: Environment,
  source = "The configuration",
): ReadConfig {
  const report: Report = { faults: [], ignored: [] };
  const root = new Section("", document ?? header, report);
  for (const [name, value] of Object.entries(header)) {
    root.oneOf(name, name === "apiVersion" ? apiVersions : [value]);
    if (!root.has(name)) root.fault(name, `missing; add "${name}: ${value}"`);
  }
  const config: OperatorConfig = {
    client: readClient(root.section("runtimeClientConnection")),
    leaderElection: readLeaderElection(root.section("leaderElection")),
    ...readServers(root, inCluster),
    settings: readSettings(root, env.GROVE_INIT_CONTAINER_IMAGE),
    authorizer: readAuthorizer(root.section("authorizer")),
    log: {
      level: root.oneOf("logLevel", ["debug", "info", "warn", "error"]) ?? "info",
      format: root.oneOf("logFormat", ["json", "text"]) ?? "json",
    },
  };
  checkControllers(root.section("controllers"));
  if (config.authorizer.enabled && config.webhooks === undefined) {
    report.ignored.push("authorizer.enabled: it is a webhook, and server.webhooks has no port");
  }
  root.reportUnread();
  if (report.faults.length > 0) throw new ConfigError(source, firstOf(report.faults, "faults"));
  return { config, ignored: firstOf(report.ignored, "fields") };
}

function firstOf(lines: readonly string[], noun: string): readonly string[] {
  const more = lines.length - limits.faultsListed;
  return more > 1 ? [...lines.slice(0, limits.faultsListed), `${more} more ${noun}`] : lines;
}

function readClient(from: Section): OperatorConfig["client"] {
  from.ignore("contentType", "Coppice speaks JSON");
  from.ignore("acceptContentTypes", "Coppice speaks JSON");
  return { qps: from.number("qps") || -1, burst: from.integer("burst", 0) || 120 };
}

function readLeaderElection(from: Section): LeaderElectionConfig | undefined {
  if (!from.boolean("enabled")) {
    const timing = ["leaseDuration", "renewDeadline", "retryPeriod"];
    for (const name of [...timing, "resourceLock", "resourceName", "resourceNamespace"]) {
      from.ignore(name, "leaderElection.enabled is false");
    }
    return undefined;
  }
  const lease = from.duration("leaseDuration") || 15_000;
  const renewDeadline = from.duration("renewDeadline") || 10_000;
  const retry = from.duration("retryPeriod") || 2_000;
  if (lease <= renewDeadline) {
    from.fault("leaseDuration", `must be longer than renewDeadline (${renewDeadline / 1000}s)`);
  }
  if (renewDeadline <= retry) {
    from.fault("renewDeadline", `must be longer than retryPeriod (${retry / 1000}s)`);
  }
  from.oneOf("resourceLock", ["leases"]);
  return {
    name: from.string("resourceName", dnsName) ?? defaultLeaseName,
    namespace: from.string("resourceNamespace", dnsLabel),
    leaseMilliseconds: lease,
    renewDeadlineMilliseconds: renewDeadline,
    retryMilliseconds: retry,
  };
}

function readAuthorizer(from: Section): OperatorConfig["authorizer"] {
  from.ignore("reconcilerServiceAccountUserName", "the operator asks the API server who it is");
  return {
    enabled: from.boolean("enabled") ?? false,
    exemptUsers: from.strings("exemptServiceAccountUserNames") ?? [],
  };
}

function checkControllers(from: Section): void {
  for (const name of ["podCliqueSet", "podClique", "podCliqueScalingGroup", "podGang"]) {
    const controller = from.section(name);
    controller.integer("concurrentSyncs", 1);
    controller.ignore(
      "concurrentSyncs",
      "there are no workers to count; to slow the operator down, set runtimeClientConnection.qps",
    );
  }
}
