import { expect, test } from "vitest";
import { parseSelector } from "./label-selector.ts";

test.each([
  ["", true],
  ["app=web,tier", true],
  ["app==db", false],
  ["app!=db,zone!=a", true],
  ["!tier", false],
  ["app in (db, web),tier notin (gpu)", false],
  ["constructor", false],
])("the selector %j gives %s", (selector, matches) => {
  expect(parseSelector(selector)({ app: "web", tier: "gpu" })).toBe(matches);
});
