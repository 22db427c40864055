import { expect, test } from "vitest";
import { createLogger } from "../../../src/kube/log.ts";

test("a text log line can't be broken by what it quotes", () => {
  const lines: string[] = [];
  const log = createLogger({ format: "text", write: (line) => lines.push(line) });
  log.debug("hidden");
  log.child({ set: "a b" }).warn({ err: new Error("no") }, "one\n\u001b[2Jtwo");
  expect(lines).toEqual([
    expect.stringMatching(/^\S+ WARN {2}one {2}\[2Jtwo set="a b" error=no\n$/),
  ]);
});
