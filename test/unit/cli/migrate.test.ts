import { expect, test } from "vitest";
import { describeWarning } from "../../../src/cli/migrate/render.ts";

test.for([
  [{ code: "PriorityClassApplied", priorityClassName: "high" }, "get the PriorityClass high"],
  [{ code: "GatesKept", clique: "leader" }, "of leader keep their schedulingGates"],
  [
    { code: "TemplateMistaken", clique: "gpu-front", mistakenFor: "front" },
    "built gpu-front from front",
  ],
] as const)("a warning is put in words: $1", ([warning, words]) => {
  expect(describeWarning(warning)).toContain(words);
});
