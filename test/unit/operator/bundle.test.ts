import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { bundle } from "../../../scripts/bundle.ts";
import { nodeFlags } from "../../../src/operator/v8-tuning.ts";
import { scratch } from "../../support/scratch.ts";

test("the image's command starts Node with the operator's flags", async () => {
  const home = scratch({ "tell.cjs": "console.log(process.execArgv.join(' '));" });
  await bundle(join(home, "bundle"));
  const output = execFileSync(join(home, "bundle/bin/coppice"), ["--version"], {
    env: { ...process.env, NODE_OPTIONS: `--require "${join(home, "tell.cjs")}"` },
    encoding: "utf8",
  });
  expect(output).toContain(nodeFlags.join(" "));
}, 60_000);
