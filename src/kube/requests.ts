import { backoffDelay } from "./backoff.ts";
import { type Clock, sleep } from "./clock.ts";
import { ApiError, ConnectionError, FencedError } from "./errors.ts";
import { createRateLimit } from "./rate-limit.ts";
import {
  type ApiRequest,
  type ApiResponse,
  failureOf,
  isWrite,
  type Transport,
  type Verb,
} from "./transport.ts";

/** One attempt, for metrics. */
export interface RequestRecord {
  readonly verb: Verb;
  /** The kind's plural. */
  readonly resource: string;
  readonly subresource: string | undefined;
  /** 0 when no answer came. */
  readonly status: number;
  readonly seconds: number;
}

export interface RequestPolicy {
  /** Requests a second. There is no limit unless it is above 0. */
  readonly qps?: number;
  /** By default, one second's worth. */
  readonly burst?: number;
  readonly onRequest?: (record: RequestRecord) => void;
}

/** Resolves with a successful answer, and rejects on any other. */
export type Send = (request: ApiRequest, fence?: () => boolean) => Promise<ApiResponse>;

const mostRetriesWhenAsked = 10;
const mostRetriesWhenBroken = 3;
const longestRetryAfterSeconds = 60;
const retryBackoff = { first: 200, longest: 5_000 };

/** Adds the rate limit, the fence and safe retries to a transport. */
export function createSender(transport: Transport, clock: Clock, policy: RequestPolicy): Send {
  const { qps = 0, burst, onRequest } = policy;
  const nextTurnIn = qps > 0 ? createRateLimit(clock, qps, Math.max(1, burst || qps)) : undefined;

  async function attempt(request: ApiRequest): Promise<ApiResponse> {
    const startedAt = clock.now();
    let status = 0;
    try {
      const response = await transport.send(request);
      status = response.status;
      if (status < 200 || status >= 300) throw failureOf(response);
      return response;
    } finally {
      onRequest?.({
        verb: request.verb,
        resource: request.resource.plural,
        subresource: request.subresource,
        status,
        seconds: (clock.now() - startedAt) / 1000,
      });
    }
  }

  return async (request, fence) => {
    for (let failures = 1; ; failures++) {
      const turn = !nextTurnIn || isUrgent(request) ? 0 : nextTurnIn();
      if (turn > 0) await sleep(clock, turn);
      if (fence !== undefined && isWrite(request.verb) && !fence()) throw new FencedError();
      try {
        return await attempt(request);
      } catch (error) {
        if (failures > retriesAllowed(request, error)) throw error;
        await sleep(
          clock,
          Math.max(askedDelay(error), backoffDelay(failures, retryBackoff, clock)),
        );
      }
    }
  };
}

/** A burst of other work must never cost the leader its Lease. */
export function isUrgent(request: ApiRequest): boolean {
  return request.resource.kind === "Lease";
}

/** The milliseconds that the server asked us to wait. */
export function askedDelay(error: unknown): number {
  const seconds = error instanceof ApiError ? (error.retryAfterSeconds ?? 0) : 0;
  return Math.min(seconds, longestRetryAfterSeconds) * 1000;
}

/** A write is repeated only when the first try certainly had no effect. */
function retriesAllowed(request: ApiRequest, error: unknown): number {
  const isRead = !isWrite(request.verb);
  if (error instanceof ConnectionError)
    return isRead || !error.maybeSent ? mostRetriesWhenBroken : 0;
  if (!(error instanceof ApiError)) return 0;
  // For an eviction, 429 is the answer: a disruption budget forbids it.
  if (error.status === 429) return request.subresource === "eviction" ? 0 : mostRetriesWhenAsked;
  const asked = error.status >= 500 && error.retryAfterSeconds !== undefined;
  return isRead && asked ? mostRetriesWhenAsked : 0;
}
