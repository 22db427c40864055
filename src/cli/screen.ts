import { print, remark, rendered, warn } from "./output.ts";
import { isInteractive } from "./terminal.ts";
import { type Line, progressBar, styled } from "./text.ts";

/** Output with a live part at the bottom, which only a terminal gets. */
export interface Screen {
  readonly interactive: boolean;
  /** How many lines the live part may have. */
  rows(): number;
  /** Lines that stay. They end the current step. */
  print(lines: readonly Line[]): void;
  warn(message: string): void;
  /** Says what is being done: a spinner on a terminal, and one line a step in a pipe. */
  step(text: string, fraction?: number): void;
  /** Replaces the live part, and cuts it to the screen. */
  live(lines: readonly Line[]): void;
  /** Leaves the live part as it stands. */
  close(): void;
}

const spinnerFrames = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const spinMilliseconds = 80;
const [wrapOff, wrapOn, eraseBelow] = ["\x1b[?7l", "\x1b[?7h", "\x1b[J"];

export function createScreen(): Screen {
  const out = process.stdout;
  const interactive = isInteractive(out);
  const rows = (): number => Math.max((out.rows || 24) - 2, 2);
  let drawn: readonly string[] = [];
  let step: { readonly text: string; readonly fraction: number | undefined } | undefined;
  let spinner: NodeJS.Timeout | undefined;

  // Long lines are cut, not wrapped, so the number of rows to go back over is known.
  function draw(lines: readonly string[]): void {
    if (!interactive || lines.join("\n") === drawn.join("\n")) return;
    const back = drawn.length > 0 ? `\r\x1b[${drawn.length}A${eraseBelow}` : "";
    out.write(back + wrapOff + lines.map((line) => `${line}\n`).join("") + wrapOn);
    drawn = lines;
  }

  function live(lines: readonly Line[]): void {
    draw(rendered(lines.length <= rows() ? lines : [...lines.slice(0, rows() - 1), ["…"]]));
  }

  function spin(): void {
    if (step === undefined) return;
    const frame = Math.floor(performance.now() / spinMilliseconds) % spinnerFrames.length;
    const bar = step.fraction === undefined ? [] : progressBar(step.fraction, 20);
    live([[styled("cyan", spinnerFrames.charAt(frame)), ` ${step.text}  `, ...bar]]);
  }

  function endStep(): void {
    if (step === undefined) return;
    clearInterval(spinner);
    [step, spinner] = [undefined, undefined];
    draw([]);
  }

  function above(write: () => void): void {
    const kept = drawn;
    draw([]);
    write();
    draw(kept);
  }

  return {
    interactive,
    live,
    rows,
    print(lines) {
      endStep();
      above(() => print(lines));
    },
    warn: (message) => above(() => warn(message)),
    step(text, fraction) {
      if (!interactive && text !== step?.text) remark(text);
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
