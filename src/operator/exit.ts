/** Grove's exit codes. Its 3, a failed topology sync, is a condition on the binding here. */
export const ExitCode = {
  configuration: 2,
  setUp: 4,
  scheduler: 5,
  running: 6,
  mnnvl: 7,
} as const;

/** Ends the operator. The message is for the person who started it. */
export class OperatorError extends Error {
  override readonly name: string = "OperatorError";
  readonly exitCode: number;

  constructor(exitCode: number, message: string) {
    super(message);
    this.exitCode = exitCode;
  }
}

export class ConfigError extends OperatorError {
  override readonly name = "ConfigError";

  constructor(source: string, problems: readonly string[]) {
    const list = problems.map((problem) => `\n  ${problem}`).join("");
    super(ExitCode.configuration, `${source} cannot be used:${list}`);
  }
}
