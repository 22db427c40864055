/**
 * `npm run bench:cli`: how long the commands that need no cluster take, as multiples of a bare
 * `node -e 0`. Runs alternate, and each command's fastest counts, so that other load cancels out.
 */
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const example = "examples/disaggregated-inference.yaml";
const [rounds, target] = [Number(process.argv[2] ?? 15), 8];

const commands = [
  "--version",
  "--help",
  "completion bash",
  "__complete rollout u",
  "crds",
  `validate ${example}`,
  `plan --offline -f ${example}`,
];
const lines = [
  ["-e", "0"],
  ...commands.map((command) => ["bin/coppice.js", ...command.split(" ")]),
];

// Node reads these certificates at every start, which would flatter the ratios.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };

function millisecondsOf(args: readonly string[]): number {
  const startedAt = performance.now();
  const { status } = spawnSync(process.execPath, args, { cwd: root, env, stdio: "ignore" });
  if (status !== 0) throw new Error(`node ${args.join(" ")} exited with ${status}`);
  return performance.now() - startedAt;
}

const times = Array.from({ length: rounds }, () => lines.map(millisecondsOf));
const [bare = 0, ...fastest] = lines.map((_, index) =>
  Math.min(...times.map((it) => it[index] ?? 0)),
);
console.log(`node -e 0 takes ${bare.toFixed(0)} ms; the target is ${target} times that`);
for (const [index, time] of fastest.entries()) {
  const figures = `${(time / bare).toFixed(1).padStart(5)}x ${time.toFixed(0).padStart(5)} ms`;
  console.log(`${figures}  coppice ${commands[index]}`);
}
if (fastest.some((time) => time > target * bare)) process.exitCode = 1;
