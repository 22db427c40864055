import { podCliqueSets } from "../api/index.ts";
import type { KubeApi } from "../kube/api.ts";
import { systemClock as clock, sleep } from "../kube/clock.ts";
import { connect } from "../kube/connect.ts";
import { messageOf } from "../kube/errors.ts";
import { createEventRecorder } from "../kube/events.ts";
import type { Logger } from "../kube/log.ts";
import type { OperatorConfig } from "./config/config.ts";
import type { Servers } from "./config/servers.ts";
import { type Engine, startEngine } from "./engine/engine.ts";
import { ExitCode, OperatorError } from "./exit.ts";
import { lead } from "./leadership.ts";
import { createMetrics } from "./metrics/metrics.ts";
import { type SetMetrics, startSetMetrics } from "./metrics/set-metrics.ts";
import { watchOtherOperators } from "./other-operators/watch.ts";
import { checkPrerequisites, findPreferredApiVersion } from "./prerequisites.ts";
import { healthPages } from "./servers/health.ts";
import { type Listening, servePages } from "./servers/listen.ts";
import { clearLeftovers } from "./takeover/leftovers.ts";
import { version } from "./version.ts";
import type { Webhooks } from "./webhooks.ts";

export interface OperatorOptions {
  readonly config: OperatorConfig;
  readonly log: Logger;
  readonly kubeconfig?: string;
  readonly context?: string;
  /** How long webhooks are still answered after `stop`, while their Service forgets this pod. */
  readonly drainMilliseconds?: number;
}

export interface RunningOperator {
  /** Resolves once everything is closed: to the cause, unless that was `stop`. */
  readonly ended: Promise<OperatorError | undefined>;
  stop(): Promise<void>;
}

type Closer = () => unknown;

/** Resolves once the servers listen. On failure it leaves nothing open and throws `OperatorError`. */
export async function startOperator(options: OperatorOptions): Promise<RunningOperator> {
  const closers: Closer[] = [];
  async function close(): Promise<void> {
    for (const closer of closers.toReversed()) await closer();
  }
  try {
    return await start(options, (closer) => closers.push(closer), close);
  } catch (error) {
    await close();
    throw asOperatorError(error, ExitCode.setUp);
  }
}

async function start(
  options: OperatorOptions,
  onClose: (closer: Closer) => void,
  close: () => Promise<void>,
): Promise<RunningOperator> {
  const { config, log, kubeconfig, context, drainMilliseconds = 0 } = options;
  const { settings, leaderElection: election } = config;
  const metrics = createMetrics();
  const ports: Partial<Record<keyof Servers, number>> = {};
  let whyNotReady: string | undefined = "starting";
  let engine: Engine | undefined;
  let setMetrics: SetMetrics | undefined;
  let webhooks: Webhooks | undefined;

  function keep(name: keyof Servers, server: Listening): void {
    ports[name] = server.port;
    onClose(server.close);
  }

  if (config.health) {
    const pages = healthPages(() => whyNotReady);
    keep("health", await servePages(pages, config.health, "server.healthProbes.port"));
  }

  const client = {
    ...config.client,
    userAgent: `coppice/${version}`,
    onRequest: metrics.requested,
  };
  const connection = await connect({ kubeconfig, context, ...client });
  onClose(connection.close);
  const { api, namespace } = connection;
  await checkPrerequisites(api, settings, log);
  const preferredApiVersion = await findPreferredApiVersion(api);

  const others = await watchOtherOperators({ api, clock, log, elected: election !== undefined });
  onClose(others.stop);

  if (config.webhooks) {
    const { startWebhooks } = await import("./webhooks.ts");
    const own = { at: config.webhooks, namespace, onClose };
    webhooks = await startWebhooks({ api, clock, log, metrics, config, ...own });
    keep("webhooks", webhooks);
  }
  if (config.metrics) {
    const pages = metrics.pages(() => ({
      engine: engine?.stats(),
      sets: setMetrics?.scrape(engine?.cached()),
      yielding: others.running() !== undefined,
      certificateExpiry: webhooks?.certificateExpiry(),
    }));
    keep("metrics", await servePages(pages, config.metrics, "server.metrics.port"));
  }
  if (config.profiling) {
    const pages = (await import("./servers/profiling.ts")).profilingPages();
    keep("profiling", await servePages(pages, config.profiling, "debugging.pprofBindPort"));
  }
  whyNotReady = undefined;
  log.info({ version, server: connection.server, ports, settings }, "Started");

  function begin(api: KubeApi): { stop(): Promise<void> } {
    const leftovers = clearLeftovers({ api, clock, log });
    const events = createEventRecorder({ api, clock, log });
    const counted = config.metrics && startSetMetrics({ api, clock, log });
    const started = startEngine({
      api,
      clock,
      log,
      settings: { ...settings, wasAdmitted: webhooks?.covers ?? (() => false) },
      events,
      preferredApiVersion,
      setObserver: counted?.restarts,
      observer: {
        ...metrics.engine,
        watchRestarted(kind) {
          metrics.engine.watchRestarted(kind);
          if (kind === podCliqueSets.kind) leftovers.checkConversion();
        },
      },
    });
    engine = started;
    setMetrics = counted;
    void started.synced.then(() => log.info("Reconciling"));
    return {
      async stop() {
        engine = undefined;
        setMetrics = undefined;
        counted?.stop();
        leftovers.stop();
        await started.stop();
        events.stop();
      },
    };
  }
  const leadership = lead({ api, clock, log, others, election, namespace, begin });

  let drained: Promise<void> | undefined;
  const ended = leadership.done
    .then(() => drained)
    .then(
      () => undefined,
      (error) => asOperatorError(error, ExitCode.running),
    )
    .finally(close);
  return {
    ended,
    async stop() {
      whyNotReady = "shutting down";
      drained ??= sleep(clock, webhooks ? drainMilliseconds : 0);
      leadership.stop();
      await ended;
    },
  };
}

function asOperatorError(error: unknown, exitCode: number): OperatorError {
  return error instanceof OperatorError ? error : new OperatorError(exitCode, messageOf(error));
}
