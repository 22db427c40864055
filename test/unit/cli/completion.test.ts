import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { scripts } from "../../../src/cli/completion/scripts.ts";
import { cli, fileOf } from "../../support/cli.ts";

async function offered(...words: string[]): Promise<string[]> {
  const { stdout } = await cli("__complete", ...words);
  return stdout
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t")[0]);
}

test.for([
  ["st", "status :4"],
  ["rollout re", "restart resume :4"],
  ["-n lab rollout u", "undo :4"],
  ["help wh", "why :4"],
  ["status --w", "--watch :4"],
  ["status -o ", "json yaml :4"],
  ["status --output=y", "--output=yaml :4"],
  ["completion ", "bash zsh fish :4"],
  ["plan -f ", ":0"],
  ["validate a.yaml ", ":0"],
  ["why --kubeconfig /absent ", ":4"],
])("coppice %s<tab>", async ([line, words]) => {
  expect(await offered(...line.split(" "))).toEqual(words.split(" "));
});

test("contexts come from the kubeconfig, unless a shell would read one as more than a word", async () => {
  const contexts = ["arn:aws:eks/prod", "lab", "$(reboot)", "a b"].map((name) => ({ name }));
  const kubeconfig = fileOf(JSON.stringify({ contexts }));
  expect(await offered("status", "--kubeconfig", kubeconfig, "--context", "")).toEqual([
    "arn:aws:eks/prod",
    "lab",
    ":4",
  ]);
});

test("bash gets only the part of a word that it will replace", () => {
  const script = `${scripts.bash}
    coppice() { printf '%s|' "$@" >&3; printf -- '--output=yaml\\tas YAML\\n:4\\n'; }
    COMP_LINE='coppice status --output=y' COMP_POINT=25
    _coppice 3>&1
    echo "\${COMPREPLY[@]}"`;
  expect(spawnSync("bash", ["-c", script], { encoding: "utf8" }).stdout).toBe(
    "__complete|status|--output=y|yaml\n",
  );
});
