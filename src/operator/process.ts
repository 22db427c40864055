import { usesServiceAccount } from "../kube/connect.ts";
import { createLogger } from "../kube/log.ts";
import { loadConfig } from "./config/file.ts";
import { ExitCode, OperatorError } from "./exit.ts";
import { type RunningOperator, startOperator } from "./run.ts";
import { tuneV8 } from "./v8-tuning.ts";

export interface OperatorFlags {
  readonly config?: string;
  readonly kubeconfig?: string;
  readonly context?: string;
}

const shutdownMilliseconds = 5000;
const drainMilliseconds = 3000;

/** Gives the whole process over to the operator: its signals, its crashes and its exit code. */
export async function runOperatorProcess(flags: OperatorFlags): Promise<never> {
  tuneV8();
  const { kubeconfig, context } = flags;
  const { env } = process;
  const inCluster = usesServiceAccount(flags);
  const { config, ignored } = await loadConfig(flags.config, { inCluster, env }).catch(refuse);
  const log = createLogger(config.log);
  for (const field of ignored) log.warn(`Ignoring ${field}`);

  // The cluster is the only memory, so starting afresh is always safe, and going on may not be.
  process.on("uncaughtException", (err) => {
    log.error({ err }, "Crashed");
    process.exit(ExitCode.running);
  });

  let operator: RunningOperator | undefined;
  let stopping = false;
  function shutDown(signal: string): void {
    if (operator === undefined || stopping) process.exit(0);
    stopping = true;
    log.info({ signal }, "Shutting down");
    void operator.stop();
    setTimeout(() => {
      log.warn("Requests are still unanswered: leaving the Lease to run out");
      process.exit(0);
    }, shutdownMilliseconds);
  }
  process.on("SIGTERM", shutDown).on("SIGINT", shutDown);

  const drain = inCluster ? { drainMilliseconds } : {};
  operator = await startOperator({ config, log, kubeconfig, context, ...drain }).catch(refuse);
  const failure = await operator.ended;
  if (failure) log.error(failure.message);
  return process.exit(failure?.exitCode ?? 0);
}

/** A person reads why the operator would not start, so it is plain text in any log format. */
function refuse(error: unknown): never {
  if (!(error instanceof OperatorError)) throw error;
  process.stderr.write(`error: ${error.message.replace(/[^\P{Cc}\n]/gu, " ")}\n`);
  return process.exit(error.exitCode);
}
