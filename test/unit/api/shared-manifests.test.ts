import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse, parseAllDocuments } from "yaml";
import { withDefaults } from "../../../src/api/defaults.ts";
import { checkSet } from "../../../src/api/validation/index.ts";
import { settings } from "./fixtures.ts";

const shared = new URL("../../../../shared/", import.meta.url);
const read = (path) => readFileSync(new URL(path, shared), "utf8");
const isSet = (object) => object?.kind === "PodCliqueSet";

describe.skipIf(!existsSync(shared))("Grove's own objects (needs ../shared)", () => {
  test("we store a manifest exactly as Grove did, so applying it again after a takeover is no edit", () => {
    const stored = JSON.parse(read("captures/fcc3b3bb/at-rest.json")).items.find(isSet);
    expect(withDefaults(parse(read("captures/demo.yaml")), stored).spec).toEqual(stored.spec);
  });

  test("every published manifest is admitted", () => {
    const sets = readdirSync(new URL("manifests", shared), { recursive: true })
      .filter((path) => path.endsWith(".yaml"))
      .flatMap((path) => parseAllDocuments(read(`manifests/${path}`)).map((each) => each.toJS()))
      .filter(isSet);
    expect(sets.length).toBeGreaterThan(10);
    expect(sets.flatMap((set) => checkSet(withDefaults(set), { settings }).faults)).toEqual([]);
  });
});
