import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { inClusterAccess } from "../kube/access.ts";
import { createClient } from "../kube/client.ts";
import { systemClock } from "../kube/clock.ts";
import { messageOf } from "../kube/errors.ts";
import type { Logger } from "../kube/log.ts";
import { parseFlags, usage } from "./flags.ts";
import { readingTransport } from "./transport.ts";
import { waitForCliques } from "./wait.ts";

function say(first: object | string, message?: string): void {
  const { err, error = err }: { err?: unknown; error?: unknown } = Object(first);
  const cause = error === undefined ? "" : `: ${messageOf(error)}`;
  process.stdout.write(`${new Date().toISOString()} ${message ?? first}${cause}\n`);
}

// Plain lines for `kubectl logs`, without the weight of a logging library in every pod.
const log: Logger = { debug() {}, info: say, warn: say, error: say, child: () => log };

async function main(args: readonly string[]): Promise<void> {
  const { needs, help, serviceAccountDirectory, podInfoDirectory } = parseFlags(args);
  if (help) {
    process.stdout.write(usage);
    return;
  }
  const namespace = (await readFile(join(podInfoDirectory, "namespace"), "utf8")).trim();
  const access = await inClusterAccess(serviceAccountDirectory);
  const api = createClient(readingTransport(access), systemClock);
  say(`Starting after ${needs.map(({ clique, count }) => `${count} of ${clique}`).join(", ")}`);
  await waitForCliques({ api, clock: systemClock, log, namespace, needs }).done;
  say("Everything that this pod waits for is up");
}

function fail(why: string): never {
  process.stderr.write(`grove-initc: ${why}\n`);
  process.exit(1);
}

// Process 1 of a container ignores every signal that it has no handler for.
for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => fail(`stopped by ${signal}`));

main(process.argv.slice(2)).then(
  () => process.exit(0),
  (error) => fail(messageOf(error)),
);
