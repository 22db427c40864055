import { expect, test } from "vitest";
import { withDefaults } from "../../../src/api/defaults.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { C, G, manifest } from "./fixtures.ts";

const templateOf = (edits, previous) => withDefaults(manifest(edits), previous).spec.template;

test("a bare manifest gets every default, and none for rollouts", () => {
  const bare = {
    cliques: [
      {
        name: "a",
        spec: { podSpec: { containers: [{ name: "c", ports: [{ containerPort: 80 }] }] } },
      },
    ],
    podCliqueScalingGroups: [{ name: "g", cliqueNames: ["a"] }],
  };
  expect(withDefaults(manifest({ spec: { template: bare } })).spec).toStrictEqual({
    replicas: 0,
    template: {
      cliqueStartupType: "CliqueStartupTypeAnyOrder",
      terminationDelay: "4h0m0s",
      headlessServiceConfig: { publishNotReadyAddresses: true },
      podCliqueScalingGroups: [{ name: "g", cliqueNames: ["a"], replicas: 1, minAvailable: 1 }],
      cliques: [
        {
          name: "a",
          spec: {
            roleName: "",
            replicas: 1,
            minAvailable: 1,
            podSpec: {
              restartPolicy: "Always",
              terminationGracePeriodSeconds: 30,
              containers: [
                { name: "c", resources: {}, ports: [{ containerPort: 80, protocol: "TCP" }] },
              ],
            },
          },
        },
      ],
    },
  });
});

test.each([
  [undefined, 1, 1, 1],
  [0, 0, 1, 1],
  [4, 4, 4, 4],
])(
  "a clique with replicas %s has %i, minAvailable %i and minReplicas %i",
  (given, replicas, minAvailable, minReplicas) => {
    const { cliques } = templateOf({
      [`${C}[0].spec.replicas`]: given,
      [`${C}[0].spec.autoScalingConfig`]: { maxReplicas: 9 },
    });
    expect(cliques[0].spec).toMatchObject({
      replicas,
      minAvailable,
      autoScalingConfig: { minReplicas },
    });
  },
);

test("an idle group stays idle, and its autoscaler starts from minAvailable", () => {
  const edits = {
    [`${G}[0].replicas`]: 0,
    [`${G}[0].minAvailable`]: 2,
    [`${G}[0].scaleConfig`]: { maxReplicas: 9 },
  };
  expect(templateOf(edits).podCliqueScalingGroups[0]).toMatchObject({
    replicas: 0,
    scaleConfig: { minReplicas: 2 },
  });
});

test("an omitted minAvailable keeps the stored value when replicas change", () => {
  const stored = withDefaults(manifest());
  expect(templateOf({ [`${C}[0].spec.replicas`]: 5 }, stored).cliques[0].spec.minAvailable).toBe(2);
});

test("an omitted spec.replicas keeps the stored value", () => {
  const stored = manifest({ "spec.replicas": 3 });
  expect(withDefaults(manifest({ "spec.replicas": undefined }), stored).spec.replicas).toBe(3);
});

test.each([
  [6, 6],
  [1, 1],
  [0, 1],
  [4, 2],
])("a member of 4 that needs 2, given %i replicas and no minimum, needs %i", (size, minimum) => {
  const stored = manifest({ [`${C}[2].spec.replicas`]: 4, [`${C}[2].spec.minAvailable`]: 2 });
  const { cliques } = templateOf({ [`${C}[2].spec.replicas`]: size }, stored);
  expect(cliques[2].spec.minAvailable).toBe(minimum);
});

test("an omitted restart mark keeps the stored value, and a new one replaces it", () => {
  const marked = (mark) => ({ [`${C}[0].annotations`]: { [Annotation.restartedAt]: mark } });
  const stored = withDefaults(manifest(marked("1")));
  const marks = (edits) =>
    templateOf(edits, stored).cliques.map((it) => it.annotations?.[Annotation.restartedAt]);
  expect([marks({}), marks(marked("2"))[0]]).toEqual([["1", undefined, undefined], "2"]);
});

test("durations and quantities become canonical, once, without touching the input", () => {
  const edits = {
    "spec.template.terminationDelay": "90s",
    [`${C}[0].spec.podSpec.containers[0].resources`]: { limits: { cpu: 0.5, memory: "1024Mi" } },
    [`${C}[0].spec.podSpec.nodeSelector`]: { limits: "0.5" },
    [`${G}[0].scaleConfig`]: {
      maxReplicas: 3,
      metrics: [{ type: "Pods", pods: { target: { averageValue: 0.25 } } }],
    },
  };
  const given = manifest(edits);
  const once = withDefaults(given);
  const { terminationDelay, cliques, podCliqueScalingGroups } = once.spec.template;
  expect(terminationDelay).toBe("1m30s");
  expect(cliques[0].spec.podSpec).toMatchObject({
    nodeSelector: { limits: "0.5" },
    containers: [{ resources: { limits: { cpu: "500m", memory: "1Gi" } } }],
  });
  expect(podCliqueScalingGroups[0].scaleConfig.metrics[0].pods.target.averageValue).toBe("250m");
  expect(withDefaults(once, once)).toStrictEqual(once);
  expect(given).toStrictEqual(manifest(edits));
});
