import { isInteractive, type Paint, painterFor, printable, progressBar } from "./terminal.ts";

/** Output with a live part at the bottom, which only a terminal gets. */
export interface Screen {
  readonly interactive: boolean;
  readonly paint: Paint;
  /** How many lines the live part may have. */
  rows(): number;
  /** Lines that stay. They end the current step. */
  print(lines: readonly string[]): void;
  warn(message: string): void;
  /** Says what is being done: a spinner on a terminal, and one line a step in a pipe. */
  step(text: string, fraction?: number): void;
  /** Replaces the live part. */
  live(lines: readonly string[]): void;
  /** Leaves the live part as it stands. */
  close(): void;
}

const spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const spinMilliseconds = 80;
const [wrapOff, wrapOn, eraseBelow] = ["\x1b[?7l", "\x1b[?7h", "\x1b[J"];

export function createScreen(out: NodeJS.WriteStream, err: NodeJS.WriteStream): Screen {
  const interactive = isInteractive(out);
  const paint = painterFor(out);
  let drawn: readonly string[] = [];
  let step: { readonly text: string; readonly fraction: number | undefined } | undefined;
  let spinner: NodeJS.Timeout | undefined;

  // Long lines are cut, not wrapped, so the number of rows to go back over is known.
  function live(lines: readonly string[]): void {
    if (!interactive || lines.join("\n") === drawn.join("\n")) return;
    const back = drawn.length > 0 ? `\r\x1b[${drawn.length}A${eraseBelow}` : "";
    out.write(back + wrapOff + lines.map((line) => `${line}\n`).join("") + wrapOn);
    drawn = lines;
  }

  function spin(): void {
    if (step === undefined) return;
    const frame = Math.floor(performance.now() / spinMilliseconds) % spinnerFrames.length;
    const bar = step.fraction === undefined ? "" : `  ${progressBar(step.fraction, 20, paint)}`;
    live([`${paint("cyan", spinnerFrames.charAt(frame))} ${step.text}${bar}`]);
  }

  function endStep(): void {
    if (step === undefined) return;
    clearInterval(spinner);
    [step, spinner] = [undefined, undefined];
    live([]);
  }

  function above(stream: NodeJS.WriteStream, text: string): void {
    const kept = drawn;
    live([]);
    stream.write(`${text}\n`);
    live(kept);
  }

  return {
    interactive,
    paint,
    live,
    rows: () => Math.max((out.rows || 24) - 2, 2),
    print(lines) {
      endStep();
      above(out, lines.join("\n"));
    },
    warn: (message) => above(err, `${painterFor(err)("yellow", "warning:")} ${printable(message)}`),
    step(text, fraction) {
      if (!interactive && text !== step?.text) err.write(`${text}\n`);
      step = { text, fraction };
      if (!interactive || spinner !== undefined) return;
      spinner = setInterval(spin, spinMilliseconds).unref();
      spin();
    },
    close() {
      endStep();
      drawn = [];
    },
  };
}
