import { Command, Option } from "commander";
import { outputOption, withClusterFlags } from "../cluster/flags.ts";
import type { EditFlags } from "../rollout/edits.ts";
import type { HistoryFlags } from "../rollout/history.ts";
import type { RolloutStatusFlags } from "../rollout/status.ts";
import { duration, wholeNumber } from "./values.ts";

const help = `
Edits are patches of single fields: they never fail with a conflict, and keep other people's edits.

Examples:
  coppice rollout status chat --timeout 30m
  coppice rollout undo chat`;

const statusHelp = `
Examples:
  kubectl apply -f chat.yaml && coppice rollout status chat --timeout 30m
  coppice rollout status chat --no-watch

Exit codes:
  0  the set is Ready, and updated as far as its strategy goes; or --no-watch found it under way
  1  a progressDeadline or --timeout has passed; a write stays refused or pods stay missing;
     the partition holds back every replica; or the set is invalid or gone`;

const historyHelp = `
A template that comes back gets a new number, as with a Deployment.

Examples:
  coppice rollout history chat
  coppice rollout history chat --revision 3`;

const undoHelp = `
It restores the set's cliques and groups, what their pods are made from, the replicas of groups'
members, and each minAvailable, startsAfter and pack. Other counts and budgets stay as they are,
and a restart is not taken back.

Examples:
  coppice rollout undo chat
  coppice rollout undo chat --to-revision 2 --dry-run`;

const restartHelp = `
It is an update like any other, within the same budgets. A clique in a group restarts together with
the rest of its group replica.

Examples:
  coppice rollout restart chat
  coppice rollout restart chat router decode`;

const pauseHelp = `
Examples:
  coppice rollout pause chat`;

const resumeHelp = `
Examples:
  coppice rollout resume chat`;

const revisionNumber = wholeNumber(0, Number.MAX_SAFE_INTEGER);
const edits = (): Promise<typeof import("../rollout/edits.ts")> => import("../rollout/edits.ts");

export function rolloutCommand(): Command {
  const status = subcommand("status", "Follow an update until it is done", statusHelp)
    .option(
      "--timeout <time>",
      "give up after this long, such as 10m (default: none, but a refused write ends the wait after 1m)",
      duration,
    )
    .option("--no-watch", "show where it stands, and don't wait")
    .addOption(new Option("-w, --watch").default(true).hideHelp())
    .addOption(outputOption())
    .action(async (set: string, flags: RolloutStatusFlags) => {
      const { runRolloutStatus } = await import("../rollout/status.ts");
      await runRolloutStatus(set, flags);
    });
  const history = subcommand("history", "List the revisions, or show what one changed", historyHelp)
    .option("--revision <number>", "show this one's diff from the one before", revisionNumber)
    .addOption(outputOption())
    .action(async (set: string, flags: HistoryFlags) => {
      const { runHistory } = await import("../rollout/history.ts");
      await runHistory(set, flags);
    });
  const undo = editCommand("undo", "Go back to an earlier revision", undoHelp)
    .option("--to-revision <number>", "by default, the one before", revisionNumber)
    .action(async (set: string, flags: EditFlags) => (await edits()).runUndo(set, flags));
  const restart = editCommand("restart", "Replace pods without changing them", restartHelp)
    .argument("[cliques...]", "cliques or groups of the template; by default, all")
    .action(async (set: string, cliques: string[], flags: EditFlags) =>
      (await edits()).runRestart(set, cliques, flags),
    );
  const pause = editCommand("pause", "Hold updates where they are", pauseHelp).action(
    async (set: string, flags: EditFlags) => (await edits()).runPause(set, true, flags),
  );
  const resume = editCommand("resume", "Let a paused update go on", resumeHelp).action(
    async (set: string, flags: EditFlags) => (await edits()).runPause(set, false, flags),
  );

  const rollout = new Command("rollout")
    .description("Follow, undo, restart, pause and resume updates")
    .addHelpText("after", help);
  for (const command of [status, history, undo, restart, pause, resume]) {
    rollout.addCommand(withClusterFlags(command));
  }
  return rollout;
}

function subcommand(name: string, description: string, helpText: string): Command {
  return new Command(name)
    .description(description)
    .argument("<set>", "the PodCliqueSet")
    .addHelpText("after", helpText);
}

function editCommand(name: string, description: string, helpText: string): Command {
  return subcommand(name, description, helpText).option(
    "--dry-run",
    "have the server check the edit, and store nothing",
  );
}
