import { pino } from "pino";

export type LogLevel = "debug" | "info" | "warn" | "error" | "silent";

interface LogMethod {
  (fields: object, message: string): void;
  (message: string): void;
}

/** The part of pino's logger that we use. Pass an error as the field `err`. */
export interface Logger {
  readonly debug: LogMethod;
  readonly info: LogMethod;
  readonly warn: LogMethod;
  readonly error: LogMethod;
  child(fields: Record<string, unknown>): Logger;
}

export interface LogOptions {
  readonly level?: LogLevel;
  readonly format?: "json" | "text";
  /** Takes each finished line. By default they go to standard error. */
  readonly write?: (line: string) => void;
}

export function createLogger(options: LogOptions = {}): Logger {
  const { level = "info", format = "json", write = (line) => process.stderr.write(line) } = options;
  return pino(
    {
      level,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: format === "json" ? write : (line) => write(asText(line)) },
  );
}

export const silentLogger: Logger = {
  debug() {},
  info() {},
  warn() {},
  error() {},
  child: () => silentLogger,
};

interface LogRecord {
  readonly time: string;
  readonly level: string;
  readonly msg?: string;
  readonly err?: { readonly message?: string };
}

function asText(line: string): string {
  const { time, level, msg = "", err, ...rest }: LogRecord = JSON.parse(line);
  const fields = Object.entries(err === undefined ? rest : { ...rest, error: err.message ?? err });
  const pairs = fields.map(([key, value]) => ` ${key}=${asWord(value)}`).join("");
  const text = `${time} ${level.toUpperCase().padEnd(5)} ${msg}${pairs}`;
  // Messages quote users' text, which must not forge a line or drive the terminal.
  return `${text.replace(/\p{Cc}/gu, " ")}\n`;
}

function asWord(value: unknown): string {
  return typeof value === "string" && /^[\w./:@-]+$/.test(value) ? value : JSON.stringify(value);
}
