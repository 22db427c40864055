import { Command } from "commander";
import { allNamespacesOption, outputOption, withClusterFlags } from "../cluster/flags.ts";
import type { StatusFlags } from "../status/run.ts";

const help = `
Parts that are alike share a row, so that any set fits the screen and its sick pods stand out.

Examples:
  coppice status
  coppice status chat --watch
  coppice status -A -o json`;

export function statusCommand(): Command {
  const command = new Command("status")
    .description("Show the replicas, groups, cliques and pods of sets")
    .argument("[set]", "by default, every set in the namespace")
    .option("-w, --watch", "keep it up to date")
    .option("--expand", "show every pod, however many there are")
    .addOption(outputOption())
    .addOption(allNamespacesOption());
  return withClusterFlags(command)
    .addHelpText("after", help)
    .action(async (set: string | undefined, flags: StatusFlags) => {
      const { runStatus } = await import("../status/run.ts");
      await runStatus(set, flags);
    });
}
