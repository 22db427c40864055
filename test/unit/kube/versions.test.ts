import { expect, test } from "vitest";
import { compareVersions } from "../../../src/kube/versions.ts";

test("versions compare as decimals of any length", () => {
  const versions = ["9", "10", "9007199254740992", "9007199254740993"];
  expect(versions.toReversed().sort(compareVersions)).toEqual(versions);
});
