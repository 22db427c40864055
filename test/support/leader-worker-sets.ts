/** LeaderWorkerSets to import, and what a container of the result sees. */
import type { Pod } from "../../src/api/kubernetes/index.ts";
import { parseManifests } from "../../src/cli/manifests/manifests.ts";
import { cli, fileOf } from "./cli.ts";

export const lwsKey = (name: string) => `leaderworkerset.sigs.k8s.io/${name}`;

export const templateOf = (container: object = {}, spec: object = {}, metadata?: object) => ({
  metadata,
  spec: { containers: [{ name: "main", image: "engine", ...container }], ...spec },
});

interface Parts {
  readonly metadata?: object;
  readonly spec?: object;
  readonly template?: object;
}

export const lwsSpec = ({ spec, template }: Parts = {}) => ({
  ...spec,
  leaderWorkerTemplate: { size: 3, workerTemplate: templateOf(), ...template },
});

/** `llm`, with groups of three. */
export const lwsOf = (parts: Parts = {}) => ({
  apiVersion: "leaderworkerset.x-k8s.io/v1",
  kind: "LeaderWorkerSet",
  metadata: { name: "llm", ...parts.metadata },
  spec: lwsSpec(parts),
});

/** `pd`, with the roles `prefill` and `decode`. */
export const disaggregatedOf = (spec: object = {}, prefill: object = {}) => ({
  apiVersion: "disaggregatedset.x-k8s.io/v1",
  kind: "DisaggregatedSet",
  metadata: { name: "pd" },
  spec: {
    roles: [
      { name: "prefill", spec: lwsSpec(), ...prefill },
      { name: "decode", spec: lwsSpec({ template: { size: 1 } }) },
    ],
    ...spec,
  },
});

export const objectsIn = (text: string) =>
  parseManifests(Buffer.from(text), "stdout").map(({ object }) => object);

/** Imports one file of these objects, or of this text. */
export async function importOf(...input: readonly (object | string)[]) {
  const text = input.map((it) => (typeof it === "string" ? it : JSON.stringify(it))).join("\n");
  const result = await cli("import", "-f", fileOf(text));
  const objects = objectsIn(result.stdout);
  return { ...result, objects, set: objects.find(({ kind }) => kind === "PodCliqueSet") };
}

/** The first container's variables, as a kubelet expands them. */
export function variablesOf({ metadata, spec }: Pod): Record<string, string> {
  const values: Record<string, string> = {};
  for (const { name, value = "", valueFrom } of spec?.containers[0]?.env ?? []) {
    const [, field, key] =
      /^metadata\.(\w+)(?:\['(.*)'\])?$/.exec(valueFrom?.fieldRef?.fieldPath ?? "") ?? [];
    values[name] = field
      ? ((key ? metadata[field][key] : metadata[field]) ?? "")
      : value.replace(/\$\((\w+)\)/g, (whole, other) => values[other] ?? whole);
  }
  return values;
}
