import { expect, test } from "vitest";
import { withDefaults } from "../../../src/api/defaults.ts";
import { podWarnings } from "../../../src/views/forecast/takeover-warnings.ts";
import { C, manifest } from "../api/fixtures.ts";

const warningsOf = (edits) => podWarnings(withDefaults(manifest(edits)).spec.template);

test("a set whose pods come out as Grove's draws no warning", () => {
  expect(warningsOf({ [`${C}[0].name`]: "gpu-worker" })).toEqual([]);
});

test.each([
  [
    "spec.template.priorityClassName",
    "high",
    { code: "PriorityClassApplied", priorityClassName: "high" },
  ],
  [
    `${C}[1].spec.podSpec.schedulingGates`,
    [{ name: "a" }],
    { code: "GatesKept", clique: "leader" },
  ],
  [
    `${C}[2].name`,
    "gpu-front",
    { code: "TemplateMistaken", clique: "gpu-front", mistakenFor: "front" },
  ],
])("%s changes the next pods", (path, value, warning) => {
  expect(warningsOf({ [path]: value })).toEqual([warning]);
});
