export const ExitCode = {
  /** The command ran, and the answer is no or the work could not be done. */
  failed: 1,
  /** The flags or the input files are wrong. */
  usage: 2,
  /** What a shell reports for a program that SIGPIPE ends. */
  brokenPipe: 141,
} as const;

/** Ends the command with a message and no stack trace. */
export class CliError extends Error {
  override readonly name: string = "CliError";
  readonly exitCode: number;

  constructor(message: string, exitCode: number = ExitCode.failed) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Ends a command whose output has already said why the answer is no. */
export class QuietExit extends CliError {
  constructor(exitCode: number = ExitCode.failed) {
    super(`exit code ${exitCode}`, exitCode);
  }
}
