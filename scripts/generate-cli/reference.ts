import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { createProgram } from "../../src/cli/program.ts";

export function cliReference(): string {
  const introduction = readFileSync(new URL("introduction.md", import.meta.url), "utf8");
  const notice =
    "<!-- Written by `npm run generate:cli`, from scripts/generate-cli/ and src/cli/commands/. -->\n";
  return [notice, introduction, ...sectionsOf(createProgram(), "coppice")].join("\n");
}

function sectionsOf(command: Command, path: string): string[] {
  let help = "";
  command.configureOutput({
    writeOut: (text) => {
      help += text;
    },
    getOutHelpWidth: () => 100,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  return [
    `## ${path}\n\n\`\`\`text\n${help.trimEnd()}\n\`\`\`\n`,
    ...command.commands.flatMap((child) => sectionsOf(child, `${path} ${child.name()}`)),
  ];
}
