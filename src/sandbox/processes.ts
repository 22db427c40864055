import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

export interface ProcessSpec {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  /** Both output streams are appended to it. */
  readonly logFile: string;
  readonly cwd?: string;
  readonly env?: NodeJS.ProcessEnv;
}

export interface Supervised {
  readonly pid: number;
  readonly logFile: string;
  /** Resolves with the exit code, or the name of the signal. */
  readonly exited: Promise<number | string>;
  /** Resolves only if the process ends without having been told to. */
  readonly failed: Promise<Error>;
  /** Resolves once the process is gone. One that ignores the signal is killed. */
  stop(signal?: "SIGTERM" | "SIGKILL"): Promise<void>;
}

const stopGraceMs = 10_000;

/**
 * Runs a shell script if this process dies, even by SIGKILL, before the returned function is
 * called. The shell waits on a pipe whose only writer is this process.
 */
export function ifOrphaned(script: string, argument: string): () => Promise<void> {
  const shell = spawn("/bin/sh", ["-c", `read _ || { ${script}; }`, "coppice-guard", argument], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const closed = once(shell, "close").catch(() => undefined);
  shell.stdin.on("error", () => undefined);
  return async () => {
    shell.stdin.end("\n");
    await closed;
  };
}

/** Starts a process that cannot outlive this one. */
export async function supervise(spec: ProcessSpec): Promise<Supervised> {
  const child = spawnLogged(spec);
  const { pid } = child;
  if (pid === undefined) {
    const [cause] = await once(child, "error");
    throw new Error(`cannot run ${spec.command}: ${cause.code}`, { cause });
  }
  const dismissGuard = ifOrphaned('kill -s KILL -- "-$1"', String(pid));
  const exited = once(child, "exit").then(async ([code, signal]): Promise<number | string> => {
    await dismissGuard();
    return code ?? signal;
  });
  let stopping = false;
  return {
    pid,
    logFile: spec.logFile,
    exited,
    failed: new Promise((resolve) => {
      void exited.then((how) => stopping || resolve(exitError(spec, how)));
    }),
    async stop(signal = "SIGTERM") {
      stopping = true;
      signalGroup(child, pid, signal);
      const deadline = setTimeout(() => signalGroup(child, pid, "SIGKILL"), stopGraceMs);
      await exited;
      clearTimeout(deadline);
    },
  };
}

function spawnLogged({ command, args, logFile, cwd, env }: ProcessSpec): ChildProcess {
  const log = openSync(logFile, "a", 0o600);
  try {
    // In a process group of its own, Ctrl-C reaches only us, and we stop things in order.
    return spawn(command, args, { cwd, env, detached: true, stdio: ["ignore", log, log] });
  } finally {
    closeSync(log);
  }
}

function signalGroup(child: ChildProcess, pid: number, signal: NodeJS.Signals): void {
  if (child.exitCode !== null || child.signalCode !== null) return;
  try {
    process.kill(-pid, signal);
  } catch {
    // It ended in the meantime.
  }
}

function exitError(
  { name, logFile }: Pick<ProcessSpec, "name" | "logFile">,
  how: number | string,
): Error {
  const ending = typeof how === "number" ? `exited with code ${how}` : `was ended by ${how}`;
  return new Error(`${name} ${ending}${describeLog(logFile)}`);
}

/** The end of a log, to append to an error message. */
function describeLog(logFile: string, lineCount = 8): string {
  let lines: string[];
  try {
    lines = readFileSync(logFile, "utf8").split("\n").filter(Boolean).slice(-lineCount);
  } catch {
    return "";
  }
  if (lines.length === 0) return "";
  return `. Its log ends:\n${lines.map((line) => `  ${line.slice(0, 400)}`).join("\n")}`;
}

const startLimitMs = 120_000;

/** Polls `isReady`, and gives up as soon as the process dies or `signal` aborts. */
export async function untilReady(
  name: string,
  child: Supervised,
  isReady: () => boolean | Promise<boolean>,
  signal?: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + startLimitMs;
  let gone = false;
  void child.exited.then(() => {
    gone = true;
  });
  while (!(await isReady())) {
    signal?.throwIfAborted();
    if (gone) throw exitError({ name, logFile: child.logFile }, await child.exited);
    if (Date.now() > deadline) {
      const log = describeLog(child.logFile);
      throw new Error(`${name} was not ready after ${startLimitMs / 1000} s${log}`);
    }
    await sleep(50);
  }
}
