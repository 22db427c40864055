import { setTimeout as sleep } from "node:timers/promises";

export interface WaitOptions {
  readonly seconds?: number;
  /** Describes the state of things, for the failure's message. */
  readonly dump?: () => Promise<string>;
}

/** A check fails by throwing, as `expect` does, or by returning false. */
export type Check<T> = () => T | Promise<T>;

async function attempt<T>(check: Check<T>): Promise<T> {
  const result = await check();
  if (result === false) throw new Error(`still false: ${check}`);
  return result;
}

async function explained(error: unknown, prefix: string, { dump }: WaitOptions): Promise<unknown> {
  if (!(error instanceof Error)) return error;
  const state = await dump?.().catch((failure) => `(no dump: ${failure})`);
  error.message = `${prefix}: ${error.message}${state ? `\n\n${state}` : ""}`;
  return error;
}

/** Repeats the check until it passes, and resolves to what it returned. */
export async function eventually<T>(check: Check<T>, options: WaitOptions = {}): Promise<T> {
  const { seconds = 90 } = options;
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 500)) {
    try {
      return await attempt(check);
    } catch (error) {
      if (Date.now() > deadline) throw await explained(error, `Not so after ${seconds} s`, options);
    }
    await sleep(pause);
  }
}

/** For what must not happen: the check has to pass throughout. */
export async function stays(check: Check<unknown>, options: WaitOptions = {}): Promise<void> {
  const deadline = Date.now() + (options.seconds ?? 3) * 1000;
  try {
    for (await attempt(check); Date.now() < deadline; await attempt(check)) await sleep(300);
  } catch (error) {
    throw await explained(error, "It did not stay so", options);
  }
}
