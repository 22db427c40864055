import { Command } from "commander";
import { withClusterFlags } from "../cluster/flags.ts";
import type { EditFlags } from "../rollout/edits.ts";

const help = `
All its pods are replaced at once, outside the budgets of updates, and its count towards
maxGroupRestarts starts again. To restart every replica in turn, use "coppice rollout restart".

Examples:
  coppice restart chat 0             replica 0 of the set
  coppice restart chat 0/decode/2    replica 2 of its group decode
  coppice restart chat decode/2      the same, in a set of one replica`;

export function restartCommand(): Command {
  const command = new Command("restart")
    .description("Restart all pods of one replica together")
    .argument("<set>", "the PodCliqueSet")
    .argument("<replica>", "a replica of the set or of a group, by its path in coppice status")
    .option("--dry-run", "have the server check the request, and store nothing");
  return withClusterFlags(command)
    .addHelpText("after", help)
    .action(async (set: string, replica: string, flags: EditFlags) => {
      const { runRestart } = await import("../restart/run.ts");
      await runRestart(set, replica, flags);
    });
}
