import { type Event, events } from "../api/kubernetes/index.ts";
import type { Cancel, Clock } from "./clock.ts";
import type { ControllerContext } from "./context.ts";
import { isNotFound, messageOf } from "./errors.ts";

export interface EventSubject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
  readonly uid?: string;
}

export interface EventReport {
  readonly on: EventSubject;
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
  /** The component that reports it. */
  readonly source: string;
}

export interface EventRecorder {
  /** Never waits or fails: events are best effort. */
  record(report: EventReport): void;
  /** Drops what is queued, and waits for the writes in flight. */
  stop(): Promise<void>;
}

/** The events of one object, type and reason. */
interface Series {
  /** What the next write will say, and how many reports it stands for. */
  waiting?: { latest: EventReport; count: number; alike: boolean };
  /** As much of the last event as repeating it takes. */
  written?: Pick<Event, "metadata" | "message" | "count">;
  /** Set while it is queued, being written, or resting after a write. */
  busy: boolean;
  allowance: number;
  countedAt: number;
}

const burst = 25;
const refillMilliseconds = 300_000;
const restMilliseconds = 2_000;
const mostQueued = 1_000;
const mostSeries = 1_024;
const concurrency = 2;
const longestMessage = 1_000;

/** The first of a series is written at once; what follows within the rest becomes one write. */
export function createEventRecorder({ api, clock, log }: ControllerContext): EventRecorder {
  const known = new Map<string, Series>();
  const queues = { Warning: [] as Series[], Normal: [] as Series[] };
  const writes = new Set<Promise<void>>();
  const rests = new Set<Cancel>();
  let stopped = false;

  function seriesOf({ on, type, reason }: EventReport): Series {
    const key = `${on.uid ?? `${on.kind}/${on.namespace}/${on.name}`}/${type}/${reason}`;
    const series = known.get(key) ?? { busy: false, allowance: burst, countedAt: clock.now() };
    known.delete(key);
    known.set(key, series);
    if (known.size > mostSeries) known.delete(known.keys().next().value ?? key);
    return series;
  }

  function enqueue(series: Series): void {
    if (series.busy || series.waiting === undefined) return;
    const refill = Math.max(0, clock.now() - series.countedAt) / refillMilliseconds;
    series.allowance = Math.min(burst, series.allowance + refill);
    series.countedAt = clock.now();
    // What is held back here is counted into the series' next write.
    const queue = queues[series.waiting.latest.type];
    if (series.allowance < 1 || queue.length >= mostQueued) return;
    series.allowance--;
    series.busy = true;
    queue.push(series);
    drain();
  }

  function drain(): void {
    while (!stopped && writes.size < concurrency) {
      const series = queues.Warning.shift() ?? queues.Normal.shift();
      if (series === undefined) return;
      const write = send(series)
        .catch((error) => log.debug({ error: messageOf(error) }, "dropped an event"))
        .then(() => {
          writes.delete(write);
          rest(series);
          drain();
        });
      writes.add(write);
    }
  }

  function rest(series: Series): void {
    if (stopped) return;
    const cancel = clock.after(restMilliseconds, () => {
      rests.delete(cancel);
      series.busy = false;
      enqueue(series);
    });
    rests.add(cancel);
  }

  async function send(series: Series): Promise<void> {
    const { waiting, written } = series;
    if (waiting === undefined) return;
    series.waiting = undefined;
    const { latest, count, alike } = waiting;
    const text = latest.message.slice(0, longestMessage);
    const message = alike ? text : `${text} (and ${count - 1} similar)`;
    const event = eventFor({ ...latest, message }, alike ? count : 1, clock);
    if (written?.message === message) {
      const { lastTimestamp } = event;
      const patch = { count: (written.count ?? 1) + (event.count ?? 1), lastTimestamp };
      try {
        series.written = repeatFieldsOf(await api.patch(events, written.metadata, patch));
        return;
      } catch (error) {
        // Events expire after an hour.
        if (!isNotFound(error)) throw error;
      }
    }
    series.written = repeatFieldsOf(await api.create(events, event));
  }

  return {
    record(report) {
      if (stopped) return;
      const series = seriesOf(report);
      const { latest, count, alike } = series.waiting ?? { latest: report, count: 0, alike: true };
      const stillAlike = alike && latest.message === report.message;
      series.waiting = { latest: report, count: count + 1, alike: stillAlike };
      enqueue(series);
    },
    async stop() {
      stopped = true;
      for (const cancel of rests) cancel();
      await Promise.all(writes);
    },
  };
}

function repeatFieldsOf({
  metadata: { namespace, name },
  message,
  count,
}: Event): Series["written"] {
  return { metadata: { namespace, name }, message, count };
}

function eventFor(report: EventReport, count: number, clock: Clock): Event {
  const { on, type, reason, message, source } = report;
  const { apiVersion, kind, namespace, name, uid } = on;
  const now = new Date(clock.now()).toISOString();
  const unique = clock.now().toString(16) + Math.floor(clock.random() * 2 ** 24).toString(16);
  return {
    metadata: {
      namespace: namespace ?? "default",
      name: `${name.slice(0, 230).replace(/[.-]+$/, "")}.${unique}`,
    },
    involvedObject: { apiVersion, kind, namespace, name, uid },
    type,
    reason,
    message,
    count,
    firstTimestamp: now,
    lastTimestamp: now,
    source: { component: source },
    reportingComponent: source,
  };
}
