import { Command, CommanderError } from "commander";
import { messageOf } from "../kube/errors.ts";
import { version } from "../operator/version.ts";
import { crdsCommand } from "./commands/crds.ts";
import { operatorCommand } from "./commands/operator.ts";
import { sandboxCommand } from "./commands/sandbox.ts";
import { ExitCode } from "./errors.ts";
import { painterFor, printable } from "./terminal.ts";

const examples = `
Examples:
  coppice sandbox -f my-set.yaml       try a manifest on a local cluster, without GPUs
  coppice crds | kubectl apply -f -    install the CRDs
  coppice operator                     run the operator against the current context`;

/** A command's file only declares it: its action imports the rest, so that start-up stays quick. */
export function createProgram(): Command {
  const program = new Command("coppice")
    .description("A Kubernetes operator for multi-node AI inference, compatible with Grove")
    .version(version, "-v, --version")
    .addHelpText("after", examples);
  for (const command of [sandboxCommand(), operatorCommand(), crdsCommand()]) {
    program.addCommand(command);
  }
  return reportingUsage(program);
}

/** Runs a command line and sets the exit code. An error's `exitCode`, if it has one, is used. */
export async function main(argv: readonly string[]): Promise<void> {
  // A reader that has seen enough, such as `head`, is no failure. A command that must clean up
  // first listens for this too, and ends by itself.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (process.stdout.listenerCount("error") > 1) return;
    if (error.code !== "EPIPE") report(error);
    process.exit(error.code === "EPIPE" ? 0 : ExitCode.failed);
  });
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    if (!(error instanceof CommanderError)) report(error);
    process.exitCode = (error as { exitCode?: number } | undefined)?.exitCode ?? ExitCode.failed;
  }
}

/** The operator keeps Grove's exit codes, in which 1 is a bad flag and 2 a bad configuration. */
function reportingUsage(command: Command, usageCode: number = ExitCode.usage): Command {
  const exitCode = command.name() === "operator" ? 1 : usageCode;
  for (const child of command.commands) reportingUsage(child, exitCode);
  return command.exitOverride((error) => {
    throw new CommanderError(error.exitCode && exitCode, error.code, error.message);
  });
}

function report(error: unknown): void {
  const isBug = error instanceof TypeError || error instanceof ReferenceError;
  const text = isBug ? (error.stack ?? error.message) : messageOf(error);
  process.stderr.write(`${painterFor(process.stderr)("red", "error:")} ${printable(text)}\n`);
}
