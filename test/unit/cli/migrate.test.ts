import { expect, test } from "vitest";
import { withDefaults } from "../../../src/api/defaults.ts";
import { podCautions } from "../../../src/views/forecast/takeover-warnings.ts";
import { C, manifest } from "../api/fixtures.ts";

const cautionsOf = (edits) => podCautions(withDefaults(manifest(edits)).spec.template);

test("a set whose pods come out as Grove's draws no caution", () => {
  expect(cautionsOf({ [`${C}[0].name`]: "gpu-worker" })).toEqual([]);
});

test.each([
  ["spec.template.priorityClassName", "high", "get the PriorityClass high"],
  [`${C}[1].spec.podSpec.schedulingGates`, [{ name: "a" }], "of leader keep their schedulingGates"],
  [`${C}[2].name`, "gpu-front", "built gpu-front from front"],
])("%s changes the next pods, and migrate says so", (path, value, caution) => {
  expect(cautionsOf({ [path]: value })).toEqual([expect.stringContaining(caution)]);
});
