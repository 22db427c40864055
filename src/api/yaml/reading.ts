import { LineCounter } from "yaml";

/** Lines and columns count from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

export interface Reader {
  /** How many bytes aliases may stand for. */
  readonly mostExpansion: number;
  /** Time and memory go by these, not by bytes: each key, value, indent, line end and punctuation mark. */
  readonly mostTokens: number;
  /** The error to throw. Reading stops at the first. */
  refusal(place: Place, problem: string): Error;
  /** Told once of each key that a mapping repeats. The last one counts. */
  onRepeat(place: Place, key: string): void;
}

export const deepestNesting = 200;
/** Of one list or mapping, and the documents of a file. */
export const mostEntries = 100_000;
const mostOpeners = 600_000;

/** One file's text while it is read. Its budgets serve all of its documents together. */
export class Reading {
  readonly text: string;
  readonly #reader: Reader;
  #lines: LineCounter | undefined;
  #expansion = 0;
  #tokens = 0;
  #openers = 0;
  #documents = 0;

  constructor(text: string, reader: Reader) {
    this.text = text;
    this.#reader = reader;
  }

  placeOf(offset: number): Place {
    this.#lines ??= linesOf(this.text);
    const { line, col } = this.#lines.linePos(offset);
    return { line, column: col };
  }

  refusal(offset: number, problem: string): Error {
    return this.#reader.refusal(this.placeOf(offset), problem);
  }

  pastLimit(offset: number, most: number, what: string, fix: string): Error {
    return this.refusal(offset, `more than ${most.toLocaleString("en")} ${what}; ${fix}`);
  }

  tooDeep(offset: number): Error {
    return this.refusal(offset, `this is nested too deeply; the limit is ${deepestNesting} levels`);
  }

  repeat(offset: number, key: string): void {
    this.#reader.onRepeat(this.placeOf(offset), key);
  }

  countExpansion(offset: number, bytes: number): void {
    const most = this.#reader.mostExpansion;
    this.#expansion += bytes;
    if (this.#expansion <= most) return;
    const problem = `aliases make this file too large; they may stand for ${most / 2 ** 20} MiB in all`;
    throw this.refusal(offset, problem);
  }

  countToken(offset: number, opens: boolean): void {
    const most = this.#reader.mostTokens;
    if (++this.#tokens > most) {
      const what = "tokens (keys, values, indents and punctuation) in one file";
      throw this.pastLimit(offset, most, what, "make it smaller");
    }
    if (opens && ++this.#openers > mostOpeners) {
      throw this.pastLimit(
        offset,
        mostOpeners,
        "opening brackets, dashes and commas in one file",
        "split it up",
      );
    }
  }

  countDocument(offset: number): void {
    if (++this.#documents <= mostEntries) return;
    throw this.pastLimit(offset, mostEntries, "documents in one file", "split it up");
  }
}

function linesOf(text: string): LineCounter {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (let end = text.indexOf("\n"); end >= 0; end = text.indexOf("\n", end + 1)) {
    lines.addNewLine(end + 1);
  }
  return lines;
}
