import fc from "fast-check";
import { expect, test } from "vitest";
import { withDefaults } from "../../../src/api/defaults.ts";
import { canonicalJson } from "../../../src/api/json.ts";
import { PodSpec } from "../../../src/api/kubernetes/schemas.generated.ts";
import { normalisePodSpec } from "../../../src/api/normalise.ts";
import { C, manifest } from "./fixtures.ts";

const text = (spec) => canonicalJson(normalisePodSpec(spec));
const pod = (fields) => ({ containers: [{ name: "c" }], ...fields });
const container = (fields) => ({ containers: [{ name: "c", ...fields }] });
const volume = (fields) => pod({ volumes: [{ name: "v", ...fields }] });
const fromField = (fields) =>
  container({
    env: [{ name: "A", valueFrom: { resourceFieldRef: { resource: "limits.cpu", ...fields } } }],
  });
const term = (fields) =>
  pod({
    affinity: {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: "k", ...fields }],
      },
    },
  });
const claim = (spec) =>
  volume({ ephemeral: { volumeClaimTemplate: { metadata: { creationTimestamp: null }, spec } } });

test.each([
  [
    "fractions",
    container({ resources: { limits: { cpu: 0.5 } } }),
    container({ resources: { limits: { cpu: "500m" } } }),
  ],
  [
    "bytes",
    volume({ emptyDir: { sizeLimit: 1073741824 } }),
    volume({ emptyDir: { sizeLimit: "1024Mi" } }),
  ],
  [
    "storage",
    claim({ resources: { requests: { storage: "1Ti" } } }),
    claim({ resources: { requests: { storage: "1024Gi" } } }),
  ],
  ["empty resources", container({ resources: { limits: {} } }), container({})],
  ["empty lists and strings", container({ args: [], workingDir: "", env: null }), container({})],
  [
    "an empty variable",
    container({ env: [{ name: "A", value: "" }] }),
    container({ env: [{ name: "A" }] }),
  ],
  ["zero values", pod({ hostNetwork: false, nodeSelector: {}, securityContext: {} }), pod({})],
  ["Go's zero divisor", fromField({ divisor: "0" }), fromField({})],
  [
    "the protocol",
    container({ ports: [{ containerPort: 1, protocol: "TCP" }] }),
    container({ ports: [{ containerPort: 1 }] }),
  ],
  [
    "probe defaults",
    container({
      livenessProbe: { periodSeconds: 10, timeoutSeconds: 0, grpc: { port: 1, service: "" } },
    }),
    container({ livenessProbe: { grpc: { port: 1 } } }),
  ],
  [
    "admission's defaults",
    pod({ restartPolicy: "Always", terminationGracePeriodSeconds: 30 }),
    pod({}),
  ],
])("%s: the same", (_, a, b) => {
  expect(text(a)).toBe(text(b));
});

test.each([
  ["an emptyDir", volume({ emptyDir: {} }), volume({})],
  ["a selector of everything", term({ namespaceSelector: { matchLabels: {} } }), term({})],
  ["root", pod({ securityContext: { runAsUser: 0 } }), pod({})],
  ["a false pointer", pod({ automountServiceAccountToken: false }), pod({})],
  ["no grace", pod({ terminationGracePeriodSeconds: 0 }), pod({})],
  ["an empty label value", pod({ nodeSelector: { gpu: "" } }), pod({})],
  ["a label named like a field", pod({ nodeSelector: { divisor: "0" } }), pod({})],
  ["no storage class", claim({ storageClassName: "" }), claim({})],
  ["an empty argument", container({ args: [""] }), container({})],
  ["a sidecar", container({ restartPolicy: "Always" }), container({})],
  ["a zero request", container({ resources: { requests: { cpu: 0 } } }), container({})],
  [
    "the order of variables",
    container({ env: [{ name: "A" }, { name: "B" }] }),
    container({ env: [{ name: "B" }, { name: "A" }] }),
  ],
  ["a field of a later Kubernetes", pod({ future: false }), pod({})],
])("%s: different", (_, a, b) => {
  expect(text(a)).not.toBe(text(b));
});

test("no default in the CRD's schema changes the text", () => {
  const everyObject = (schema) => {
    if (schema.items) return schema.items.properties ? [everyObject(schema.items)] : undefined;
    if (!schema.properties) return undefined;
    return Object.fromEntries(
      Object.entries(schema.properties).map(([name, field]) => [name, everyObject(field)]),
    );
  };
  const spec = everyObject(PodSpec);
  const defaulted = withDefaults(manifest({ [`${C}[0].spec.podSpec`]: spec })).spec.template
    .cliques[0].spec.podSpec;
  expect(canonicalJson(defaulted)).toContain('"protocol":"TCP"');
  expect(text(defaulted)).toBe(text(spec));
});

// If this fails, upgrading the operator would roll running pods.
test("the text is pinned", () => {
  const spec = {
    restartPolicy: "Always",
    dnsPolicy: "ClusterFirst",
    schedulerName: "default-scheduler",
    hostIPC: true,
    hostPID: false,
    tolerations: [{ operator: "Exists", effect: "", tolerationSeconds: 0 }],
    volumes: [{ name: "shm", emptyDir: { medium: "Memory", sizeLimit: "2048Mi" } }],
    containers: [
      {
        name: "c",
        image: "app",
        terminationMessagePolicy: "File",
        ports: [{ containerPort: 80, protocol: "TCP", hostPort: 0 }],
        env: [
          { name: "N", valueFrom: { fieldRef: { apiVersion: "v1", fieldPath: "spec.nodeName" } } },
        ],
        resources: { limits: { "nvidia.com/gpu": 8, cpu: 1.5, memory: "1e9" }, requests: {} },
        volumeMounts: [{ name: "shm", mountPath: "/dev/shm", readOnly: false }],
        startupProbe: {
          httpGet: { port: 80, scheme: "HTTP", httpHeaders: [{ name: "h", value: "" }] },
          failureThreshold: 60,
        },
      },
    ],
  };
  expect(text(spec)).toBe(
    [
      '{"containers":[{"env":[{"name":"N","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}}],',
      '"image":"app","name":"c","ports":[{"containerPort":80}],',
      '"resources":{"limits":{"cpu":"1500m","memory":"1G","nvidia.com/gpu":"8"}},',
      '"startupProbe":{"failureThreshold":60,"httpGet":{"httpHeaders":[{"name":"h","value":""}],"port":80}},',
      '"volumeMounts":[{"mountPath":"/dev/shm","name":"shm"}]}],',
      '"hostIPC":true,"schedulerName":"default-scheduler",',
      '"tolerations":[{"operator":"Exists","tolerationSeconds":0}],',
      '"volumes":[{"emptyDir":{"medium":"Memory","sizeLimit":"2Gi"},"name":"shm"}]}',
    ].join(""),
  );
});

test("junk never throws, and a second pass changes nothing", () => {
  const key = fc.constantFrom(
    "containers",
    "resources",
    "limits",
    "divisor",
    "labels",
    "value",
    "constructor",
    "__proto__",
  );
  const leaves = [fc.constantFrom(null, "", "0", "1024Mi", 0, 0.5, false, true)];
  fc.assert(
    fc.property(fc.anything({ key, values: leaves, maxDepth: 5 }), (junk) => {
      expect(text(normalisePodSpec(junk))).toBe(text(junk));
    }),
    { numRuns: 500 },
  );
});

test("junk nested as deep as the API server allows never throws", () => {
  const deep = JSON.parse(`${'{"a":'.repeat(9000)}1${"}".repeat(9000)}`);
  const spec = { deep, labels: { deep }, limits: { deep }, list: [[deep]] };
  expect(text(spec)).toContain('"containers":[]');
});
