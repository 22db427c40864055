import { readFile } from "node:fs/promises";
import {
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../src/api/index.ts";
import {
  events,
  type KubeObject,
  type Pod,
  pods,
  type Resource,
} from "../../src/api/kubernetes/index.ts";
import type { Cluster } from "./cluster-launch.ts";

interface Conditioned extends KubeObject {
  readonly status?: {
    readonly conditions?: readonly {
      type: string;
      status: string;
      reason?: string;
      message?: string;
    }[];
  };
}

const mostLines = 30;

/** What a person would look at first when a wait in this namespace runs out. */
export async function dumpNamespace(
  { api, operatorLog }: Cluster,
  namespace: string,
): Promise<string> {
  const kinds: Resource<Conditioned>[] = [
    podCliqueSets,
    podCliqueScalingGroups,
    podCliques,
    podGangs,
  ];
  const sections: [string, string[]][] = [];
  for (const kind of kinds) {
    sections.push([kind.kind, (await api.list(kind, { namespace })).map(describeObject)]);
  }
  sections.push(["Pod", (await api.list(pods, { namespace })).map(describePod)]);
  const warnings = await api.list(events, { namespace, fieldSelector: "type=Warning" });
  sections.push([
    "Warnings",
    warnings.map((event) => `${event.involvedObject.name} ${event.reason}: ${event.message}`),
  ]);
  const log = (await readFile(operatorLog, "utf8").catch(() => "")).split("\n");
  const ours = (line: string): boolean =>
    line.includes(namespace) || !line.includes('"level":"info"');
  sections.push(["Operator log", log.filter((line) => line && ours(line)).slice(-15)]);
  return sections
    .filter(([, lines]) => lines.length > 0)
    .flatMap(([title, lines]) => [
      `${title} (${lines.length})`,
      ...lines.slice(0, mostLines).map((line) => `  ${line.slice(0, 600)}`),
    ])
    .join("\n");
}

function describeObject({
  metadata,
  status: { conditions = [], ...rest } = {},
}: Conditioned): string {
  const counts = Object.entries(rest).filter(([, value]) => typeof value === "number");
  return [
    metadata.name,
    ...(metadata.deletionTimestamp ? [`terminating[${metadata.finalizers}]`] : []),
    ...counts.map(([name, value]) => `${name}=${value}`),
    ...conditions.map(({ type, status, reason, message }) =>
      status === "True" ? type : `${type}=${status}(${reason}: ${message})`,
    ),
  ].join(" ");
}

function describePod({ metadata, spec, status }: Pod): string {
  const unmet = status?.conditions?.find((condition) => condition.status !== "True");
  return [
    metadata.name,
    spec?.hostname,
    metadata.deletionTimestamp && "terminating",
    status?.phase,
    spec?.nodeName,
    unmet && `${unmet.type}: ${unmet.reason} ${unmet.message ?? ""}`,
  ]
    .filter(Boolean)
    .join(" ");
}
