import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

const tuning = new URL("../../../src/operator/v8-tuning.ts", import.meta.url);

// V8 takes some flags only at start-up, and aborts at a later collection if they have changed.
test("this Node knows every flag, and still collects garbage afterwards", () => {
  const script = `
    import { tuneV8 } from ${JSON.stringify(tuning.href)};
    const kept = Array.from({ length: 200_000 }, (_, index) => ({ index }));
    tuneV8();
    for (let index = 0; index < 2_000_000; index++) kept[index % kept.length] = { text: "a" + index };
    gc();
  `;
  const flags = ["--expose-gc", "--import=tsx", "--input-type=module", "--eval", script];
  const { status, stdout, stderr } = spawnSync(process.execPath, flags, { encoding: "utf8" });
  expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: "", stderr: "" });
});
