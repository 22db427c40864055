import { Command } from "commander";
import {
  type ClusterFlags,
  type OutputFlags,
  outputOption,
  withClusterFlags,
} from "../cluster/flags.ts";

const help = `
It names the root cause first, then what follows from it, and the next step for each.

Examples:
  coppice why chat
  coppice why chat -o json | jq -r '.causes[0].code'

Exit codes:
  0  nothing is in the set's way
  1  something is, or the set could not be read`;

export function whyCommand(): Command {
  const command = new Command("why")
    .description("Explain why a set is not Ready, or its update is not moving")
    .argument("<set>", "the PodCliqueSet")
    .addOption(outputOption());
  return withClusterFlags(command)
    .addHelpText("after", help)
    .action(async (set: string, flags: ClusterFlags & OutputFlags) => {
      const { runWhy } = await import("../why/run.ts");
      await runWhy(set, flags);
    });
}
