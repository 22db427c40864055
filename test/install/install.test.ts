import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { run } from "../support/cluster-commands.ts";

async function succeed(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await run(command, args, { cwd }).done;
  expect(code, `${command} ${args.join(" ")}\n${stdout}\n${stderr}`).toBe(0);
  return stdout;
}

const sources = {
  async "npm pack"(project: string) {
    const printed = await succeed(".", "npm", "pack", "--silent", "--pack-destination", project);
    return join(project, printed.trim());
  },
  // This installs the last commit, not the working tree.
  "a git URL": async () => `git+${pathToFileURL(".").href}`,
};

test.for(Object.entries(sources))(
  "installed from %s, the sandbox runs a set, and TypeScript knows the types",
  async ([, source]) => {
    const project = mkdtempSync(join(tmpdir(), "coppice-test-"));
    onTestFinished(() => rmSync(project, { recursive: true, force: true }));
    writeFileSync(join(project, "package.json"), "{}");
    await succeed(
      project,
      "npm",
      "install",
      "--no-audit",
      "--no-fund",
      "--prefer-offline",
      await source(project),
    );

    const coppice = join(project, "node_modules/.bin/coppice");
    const example = "node_modules/coppice/examples/disaggregated-inference.yaml";
    expect(await succeed(project, coppice, "sandbox", "--once", "-f", example)).toContain(
      "chat is Ready",
    );

    const [, documented] = /```ts\n(.*?)```/s.exec(readFileSync("docs/concepts.md", "utf8")) ?? [];
    const mistakes = `
      // @ts-expect-error
      set.spec.template.cliques[0]?.spec.podSpec.containers[0]?.imgae;
      // @ts-expect-error
      set.spec.updateStrategy?.type === "Rolling";`;
    writeFileSync(join(project, "set.mts"), documented + mistakes);
    await succeed(
      project,
      resolve("node_modules/.bin/tsc"),
      "--strict",
      "--module",
      "nodenext",
      "set.mts",
    );
    const stdin = await succeed(project, process.execPath, "set.mjs");
    const plugin = join(project, "node_modules/.bin/kubectl-coppice");
    expect((await run(plugin, ["validate", "-"], { stdin }).done).stdout).toContain("is valid");
  },
);
