import { expect, test } from "vitest";
import { isGpuContainer, mnnvlGroupOf } from "../../../src/api/mnnvl.ts";
import { C, G, manifest } from "./fixtures.ts";

test.each([
  [["set", undefined, undefined], "set"],
  [["set", "group", undefined], "group"],
  [["set", "group", "clique"], "clique"],
  [["set", "none", undefined], undefined],
  [[undefined, undefined, undefined], undefined],
])("of the MNNVL annotations %j, a GPU clique follows %s", (values, expected) => {
  const [ofSet, ofGroup, ofClique] = values.map(
    (value) => value && { "grove.io/mnnvl-group": value },
  );
  const set = manifest({
    "metadata.annotations": ofSet,
    [`${G}[0].annotations`]: ofGroup,
    [`${C}[2].annotations`]: ofClique,
    [`${C}[2].spec.podSpec.initContainers`]: [
      { name: "i", resources: { limits: { "nvidia.com/gpu": 1 } } },
    ],
  });
  expect(set.spec.template.cliques.map((clique) => mnnvlGroupOf(set, clique))).toEqual([
    undefined,
    undefined,
    expected,
  ]);
});

test("no GPUs is not a GPU request", () => {
  expect(isGpuContainer({ name: "c", resources: { requests: { "nvidia.com/gpu": "0" } } })).toBe(
    false,
  );
});
