/**
 * Regenerates src/api/kubernetes/*.generated.ts from the OpenAPI of a running API server:
 *
 *   npm run generate -- [KUBECONFIG]
 */
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

interface Definition {
  readonly type?: string;
  readonly format?: string;
  readonly $ref?: string;
  readonly allOf?: readonly Definition[];
  readonly items?: Definition;
  readonly properties?: Readonly<Record<string, Definition>>;
  readonly additionalProperties?: Definition;
  readonly required?: readonly string[];
  readonly enum?: readonly string[];
  readonly default?: unknown;
  readonly [extension: `x-${string}`]: unknown;
}

/** The kinds that get a type and a `Resource` constant, by API version. */
const kinds: Readonly<Record<string, string>> = {
  v1: "Event LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod Secret Service ServiceAccount",
  "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
  "apps/v1": "ControllerRevision",
  "authorization.k8s.io/v1": "SubjectAccessReview",
  "autoscaling/v2": "HorizontalPodAutoscaler",
  "coordination.k8s.io/v1": "Lease",
  "policy/v1": "PodDisruptionBudget",
  "rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
  "resource.k8s.io/v1": "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice",
  "scheduling.k8s.io/v1": "PriorityClass",
  "storage.k8s.io/v1": "StorageClass",
};

/** Kinds whose status Coppice never reads, and so needs no types for. */
const withoutStatus = ["HorizontalPodAutoscaler", "Namespace", "PersistentVolume", "Service"];

/** The definitions that our CRDs embed. */
const embedded = [
  "Condition",
  "MetricSpec",
  "PersistentVolumeClaimSpec",
  "PodSpec",
  "ResourceClaimTemplateSpec",
];

/** Definitions whose JSON form OpenAPI does not describe: their type, and their schema's name. */
const special: Readonly<Record<string, { type: string; schema: string }>> = {
  IntOrString: { type: "number | string", schema: "intOrString" },
  MicroTime: { type: "string", schema: "timestamp" },
  ObjectMeta: { type: "Partial<ObjectMeta>", schema: "embeddedMetadata" },
  Quantity: { type: "Quantity", schema: "quantity" },
  RawExtension: { type: "unknown", schema: "opaqueObject" },
  Time: { type: "string", schema: "timestamp" },
};

/** Definitions whose own name another API group has too. */
const renamed: Readonly<Record<string, string>> = {
  "io.k8s.api.core.v1.ResourceClaim": "ContainerClaim",
};

const text: Definition = { type: "string" };

/** Fields of Kubernetes 1.35, which Grove's CRDs have or fit reads. A server's own definition of one wins. */
const laterFields: Readonly<Record<string, Definition["properties"]>> = {
  "io.k8s.api.core.v1.PodCertificateProjection": {
    userAnnotations: { type: "object", additionalProperties: text },
  },
  "io.k8s.api.core.v1.PodStatus": {
    allocatedResources: {
      additionalProperties: { $ref: "io.k8s.apimachinery.pkg.api.resource.Quantity" },
    },
    resources: { $ref: "io.k8s.api.core.v1.ResourceRequirements" },
  },
  "io.k8s.api.core.v1.PodSpec": {
    workloadRef: {
      type: "object",
      required: ["name", "podGroup"],
      properties: { name: text, podGroup: text, podGroupReplicaKey: text },
    },
  },
};

const mergeHints = [
  "x-kubernetes-list-type",
  "x-kubernetes-list-map-keys",
  "x-kubernetes-map-type",
];

function fetchJson<T>(path: string): T {
  const bin = process.env.COPPICE_KUBE_BIN;
  const kubeconfig = process.argv[2] ? ["--kubeconfig", process.argv[2]] : [];
  const args = [...kubeconfig, "get", "--raw", path];
  const options = { encoding: "utf8", maxBuffer: 2 ** 26 } as const;
  return JSON.parse(execFileSync(bin ? join(bin, "kubectl") : "kubectl", args, options));
}

const definitions = new Map<string, Definition>();

function shortName(id: string): string {
  return renamed[id] ?? id.slice(id.lastIndexOf(".") + 1);
}

function referenceOf(node: Definition): string | undefined {
  return (node.$ref ?? node.allOf?.[0]?.$ref)?.split("/").at(-1);
}

/** Everything that the roots refer to, each definition after those it needs. */
function closure(roots: readonly string[]): ReadonlyMap<string, Definition> {
  const found = new Map<string, Definition>();
  const visit = (node: Definition | undefined): void => {
    if (!node) return;
    const id = referenceOf(node);
    if (id && !special[shortName(id)] && !found.has(id)) {
      const definition = definitions.get(id);
      if (!definition) throw new Error(`The API server does not define ${id}`);
      visit(definition);
      found.set(id, definition);
    }
    visit(node.items);
    visit(node.additionalProperties);
    Object.values(node.properties ?? {}).forEach(visit);
  };
  for (const $ref of roots) visit({ $ref });
  return found;
}

function typeOf(node: Definition): string {
  const id = referenceOf(node);
  if (id) return special[shortName(id)]?.type ?? shortName(id);
  if (node.enum) return node.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (node.items) {
    const item = typeOf(node.items);
    return item.includes(" ") ? `readonly (${item})[]` : `readonly ${item}[]`;
  }
  if (node.additionalProperties) {
    return `Readonly<Record<string, ${typeOf(node.additionalProperties)}>>`;
  }
  if (node.properties) return `{ ${fieldsOf(node).join(" ")} }`;
  return node.type === "integer" ? "number" : (node.type ?? "unknown");
}

function fieldsOf({ properties = {}, required = [] }: Definition): string[] {
  const isKind = "apiVersion" in properties && "metadata" in properties;
  return Object.entries(properties).map(([name, node]) =>
    isKind && name === "metadata"
      ? "readonly metadata: ObjectMeta;"
      : `readonly ${name}${required.includes(name) ? "" : "?"}: ${typeOf(node)};`,
  );
}

function declareType(id: string, definition: Definition): string {
  return `export interface ${shortName(id)} {\n  ${fieldsOf(definition).join("\n  ")}\n}`;
}

/** Enums are left out, so that the values of a newer Kubernetes pass. */
function schemaOf(node: Definition, keepDefault = false): string {
  const id = referenceOf(node);
  const own: Record<string, unknown> = { type: node.type, format: node.format };
  if (keepDefault && typeof node.default !== "object") own.default = node.default;
  own.required = node.required;
  for (const hint of mergeHints) own[hint] = node[hint as `x-${string}`];
  const parts = Object.entries(own)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key.includes("-") ? `"${key}"` : key}: ${JSON.stringify(value)}`);
  if (id) {
    const name = special[shortName(id)]?.schema ?? shortName(id);
    return parts.length === 0 ? name : `{ ...${name}, ${parts.join(", ")} }`;
  }
  if (node.items) parts.push(`items: ${schemaOf(node.items)}`);
  if (node.additionalProperties) {
    parts.push(`additionalProperties: ${schemaOf(node.additionalProperties)}`);
  }
  if (node.properties) {
    // OpenAPI gives required fields Go's zero value as a default, which would hide their absence.
    const fields = Object.entries(node.properties).map(
      ([name, field]) => `  ${name}: ${schemaOf(field, !node.required?.includes(name))},\n`,
    );
    parts.push(`properties: {\n${fields.join("")}}`);
  }
  return `{ ${parts.join(", ")} }`;
}

function declareSchema(id: string, definition: Definition): string {
  const name = shortName(id);
  return `${embedded.includes(name) ? "export " : ""}const ${name}: Schema = ${schemaOf(definition)};`;
}

interface Served {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

const roots: string[] = [];
const constants: string[] = [];
for (const [apiVersion, names] of Object.entries(kinds)) {
  const path = `${apiVersion === "v1" ? "/api" : "/apis"}/${apiVersion}`;
  const { schemas } = fetchJson<{ components: { schemas: Record<string, Definition> } }>(
    `/openapi/v3${path}`,
  ).components;
  for (const [id, definition] of Object.entries(schemas)) {
    const properties = definition.properties && { ...laterFields[id], ...definition.properties };
    if (withoutStatus.includes(shortName(id))) delete properties?.status;
    definitions.set(id, { ...definition, properties });
  }
  const { resources } = fetchJson<{ resources: readonly Served[] }>(path);
  for (const kind of names.split(" ")) {
    const served = resources.find((each) => each.kind === kind && !each.name.includes("/"));
    const id = Object.keys(schemas).find((each) => shortName(each) === kind);
    if (!served || !id) throw new Error(`The API server does not serve ${apiVersion} ${kind}`);
    const constant = served.name[0] + kind.slice(1) + served.name.slice(kind.length);
    roots.push(id);
    constants.push(
      `export const ${constant}: Resource<kinds.${kind}> = { apiVersion: "${apiVersion}", ` +
        `kind: "${kind}", plural: "${served.name}", namespaced: ${served.namespaced} };`,
    );
  }
}

const embeddedIds = [...definitions.keys()].filter((id) => embedded.includes(shortName(id)));
const types = [...closure([...roots, ...embeddedIds])];
const typeNames = types.map(([id]) => shortName(id));
const clash = typeNames.find((name, index) => typeNames.indexOf(name) !== index);
if (clash) throw new Error(`Two API groups define ${clash}`);
const schemas = closure(types.map(([id]) => id).filter((id) => embedded.includes(shortName(id))));
const { gitVersion } = fetchJson<{ gitVersion: string }>("/version");

function write(name: string, imports: readonly string[], declarations: readonly string[]): void {
  const header = `// Generated from Kubernetes ${gitVersion} by \`npm run generate\`. Do not edit.`;
  const file = new URL(`../src/api/kubernetes/${name}.generated.ts`, import.meta.url);
  writeFileSync(file, `${[[header, ...imports].join("\n"), ...declarations].join("\n\n")}\n`);
}

write(
  "types",
  [
    'import type { Quantity } from "./quantity.ts";',
    'import type { ObjectMeta } from "./resource.ts";',
  ],
  types.map(([id, definition]) => declareType(id, definition)),
);
write(
  "resources",
  [
    'import type { Resource } from "./resource.ts";',
    'import type * as kinds from "./types.generated.ts";',
  ],
  constants,
);
write(
  "schemas",
  [
    'import { embeddedMetadata, intOrString, opaqueObject, quantity, type Schema, timestamp } from "./schema.ts";',
  ],
  [...schemas].map(([id, definition]) => declareSchema(id, definition)),
);
