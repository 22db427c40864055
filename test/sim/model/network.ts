import type { Watch } from "../../../src/kube/api.ts";
import type { Clock } from "../../../src/kube/clock.ts";
import { ConnectionError } from "../../../src/kube/errors.ts";
import {
  type ApiRequest,
  type ApiResponse,
  failureOf,
  type RawEvent,
  type Transport,
} from "../../../src/kube/transport.ts";
import { eventOf, selectionOf } from "./selection.ts";
import { expired, failure, type ModelServer } from "./server.ts";
import type { Change } from "./storage.ts";

/** What becomes of one request. */
export type Fate =
  | "answered"
  | "refused"
  | "conflict"
  | "throttled"
  | "error"
  | "committed-then-error"
  | "committed-then-cut"
  | "timeout"
  | "timeout-then-committed";

/** How a watch ends. A `silent` one stays open and says nothing more. */
export type WatchFault = "closed" | "cut" | "expired" | "silent";

export interface Conditions {
  /** Of one hop. */
  latency?(): number;
  /** How long after its time-out a write commits. */
  lateness?(): number;
  fate?(request: ApiRequest): Fate;
  /** Called around the moment when the server acts on a request. */
  execute?(request: ApiRequest, handle: () => ApiResponse): ApiResponse;
}

interface Stream {
  readonly kind: string;
  fail(fault: WatchFault): void;
}

const refusals: Partial<Record<Fate, ApiResponse>> = {
  conflict: failure(409, "Conflict", "injected conflict"),
  throttled: { status: 429, body: "Too many requests", retryAfterSeconds: 1 },
  error: failure(500, "InternalError", "injected error"),
  "committed-then-error": failure(500, "InternalError", "injected error"),
  timeout: failure(504, "Timeout", "injected time-out"),
  "timeout-then-committed": failure(504, "Timeout", "injected time-out"),
};
const bookmarkMilliseconds = 60_000;
/** A watch with a time-out gets a last bookmark this long before it ends. */
const lastBookmarkMilliseconds = 2_000;

/** One process's way to the model server, with all that can go wrong on it. */
export class Network implements Transport {
  readonly #server: ModelServer;
  readonly #clock: Clock;
  readonly #actor: string;
  readonly #conditions: Conditions;
  readonly #streams = new Set<Stream>();
  readonly #heldUntil = new Map<string, number>();
  #severed = false;
  /** A request that began before the last restore has lost its connection. */
  #restores = 0;

  constructor(server: ModelServer, clock: Clock, actor: string, conditions: Conditions = {}) {
    this.#server = server;
    this.#clock = clock;
    this.#actor = actor;
    this.#conditions = conditions;
    server.storage.onRestore(() => {
      this.#restores++;
      this.breakWatches("cut");
    });
  }

  /** The process is dead: what it sent still arrives, but it sends and hears nothing more. */
  sever(): void {
    this.#severed = true;
    this.breakWatches("silent");
  }

  /** Holds back one kind's events, which then arrive in order. */
  delayWatches(kind: string, milliseconds: number): void {
    this.#heldUntil.set(kind, this.#clock.now() + milliseconds);
  }

  breakWatches(fault: WatchFault, kind?: string): void {
    for (const stream of [...this.#streams])
      if (stream.kind === (kind ?? stream.kind)) stream.fail(fault);
  }

  send(request: ApiRequest): Promise<ApiResponse> {
    return new Promise((resolve, reject) => {
      if (this.#severed) return;
      const fate = this.#fateOf(request);
      const restores = this.#restores;
      const connected = () => restores === this.#restores;
      const handle = () => this.#server.handle(request, this.#actor);
      const execute = () =>
        connected() ? (this.#conditions.execute?.(request, handle) ?? handle()) : undefined;
      const webhooks = fate === "refused" ? [] : this.#server.webhooksFor(request, this.#actor);
      const admission = webhooks.reduce((sum, { delay }) => sum + delay, 0);
      this.#hop(() => {
        const executed =
          fate === "answered" || fate.startsWith("committed") ? execute() : undefined;
        if (fate === "timeout-then-committed") {
          this.#clock.after(this.#conditions.lateness?.() ?? 1_000, execute);
        }
        const response = fate === "answered" ? executed : refusals[fate];
        this.#hop(() => {
          if (this.#severed) return;
          if (response && connected()) resolve(response);
          else reject(new ConnectionError(fate, { maybeSent: fate !== "refused" }));
        });
      }, admission);
    });
  }

  watch(request: ApiRequest, onEvent: (event: RawEvent) => void): Watch {
    const { storage, missing } = this.#server;
    const { kind, apiVersion } = request.resource;
    const selects = selectionOf(request);
    const from = Number(request.query?.resourceVersion ?? storage.version);
    const timeout = Number(request.query?.timeoutSeconds ?? 0) * 1000;
    const queue: RawEvent[] = [];
    let flowing = !this.#severed;
    let settle = (_error?: unknown) => {};
    const done = new Promise<void>((resolve, reject) => {
      settle = (error) => (error ? reject(error) : resolve());
    });

    const dry = () => {
      flowing = false;
      unsubscribe();
      for (const cancel of timers) cancel();
    };
    const end = (error?: unknown) => {
      dry();
      this.#streams.delete(stream);
      settle(error);
    };
    const emit = (event: RawEvent) => {
      try {
        onEvent(event);
      } catch (error) {
        end(error);
      }
    };
    const deliver = () => {
      if (!flowing) return;
      const held = (this.#heldUntil.get(kind) ?? 0) - this.#clock.now();
      if (held > 0) return void this.#clock.after(held, deliver);
      const event = queue.shift();
      if (queue.length > 0) this.#clock.after(0, deliver);
      if (event) emit(event);
    };
    const push = (event: RawEvent | undefined) => {
      if (event && queue.push(event) === 1) this.#hop(deliver);
    };
    const offer = (change: Change) => {
      const { object, version } = change;
      if (version > from && object.kind === kind && object.apiVersion === apiVersion)
        push(eventOf(change, selects));
    };
    const bookmark = () => {
      const metadata = { resourceVersion: String(storage.version) };
      // A watch from a version that the server has yet to reach hears nothing at all.
      if (storage.version >= from) push({ type: "BOOKMARK", object: { metadata } });
    };
    const heartbeat = () => {
      bookmark();
      timers.push(this.#clock.after(bookmarkMilliseconds, heartbeat));
    };
    const stream: Stream = {
      kind,
      fail(fault) {
        if (fault === "silent") dry();
        if (fault === "closed") end();
        if (fault === "cut") end(new ConnectionError("the watch was cut", { maybeSent: true }));
        if (fault === "expired") emit({ type: "ERROR", object: expired.body });
      },
    };

    const unsubscribe = storage.onChange(offer);
    const timers = [this.#clock.after(bookmarkMilliseconds, heartbeat)];
    if (timeout > 0) {
      timers.push(
        this.#clock.after(timeout - lastBookmarkMilliseconds, bookmark),
        this.#clock.after(timeout, end),
      );
    }
    this.#streams.add(stream);
    const fate = this.#fateOf(request);
    if (this.#severed) dry();
    else if (missing.has(apiVersion)) end(failureOf(failure(404, "NotFound", "no such resource")));
    else if (fate !== "answered") {
      const refusal = refusals[fate];
      end(refusal ? failureOf(refusal) : new ConnectionError(fate, { maybeSent: false }));
    } else if (from < storage.compacted) push({ type: "ERROR", object: expired.body });
    const history = storage.history(request.resource);
    history.slice(history.findLastIndex(({ version }) => version <= from) + 1).forEach(offer);
    return { done, cancel: () => end() };
  }

  #fateOf(request: ApiRequest): Fate {
    if (this.#clock.now() < this.#server.downUntil) return "refused";
    return this.#conditions.fate?.(request) ?? "answered";
  }

  #hop(arrive: () => void, delay = 0): void {
    this.#clock.after(delay + (this.#conditions.latency?.() ?? 0), arrive);
  }
}
