import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import type { Access } from "../kube/access.ts";
import { ConnectionError, messageOf } from "../kube/errors.ts";
import { pathOf } from "../kube/paths.ts";
import {
  type ApiRequest,
  type ApiResponse,
  failureOf,
  type RawEvent,
  type Transport,
} from "../kube/transport.ts";

const answerMilliseconds = 65_000;

/**
 * Reads only, over Node's own HTTPS client. The operator's transport is faster, but its library
 * would double the memory that this process needs beyond Node's.
 */
export function readingTransport(access: Access): Transport {
  function broken(cause: unknown): never {
    const message = `no answer from the API server at ${access.server}: ${messageOf(cause)}`;
    throw new ConnectionError(message, { maybeSent: true, cause });
  }

  async function open(request: ApiRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const { token, tls } = (await access.reload?.(false)) ?? access;
    const headers = { authorization: `Bearer ${token}`, "user-agent": "grove-initc" };
    return new Promise((resolve, reject) => {
      const options = { ...tls, path: pathOf(request), headers, signal, agent: false };
      get(access.server, options, resolve).on("error", reject);
    });
  }

  async function read(answer: IncomingMessage): Promise<ApiResponse> {
    const body = await text(answer);
    const isJson = answer.headers["content-type"]?.startsWith("application/json");
    return {
      status: answer.statusCode ?? 0,
      body: isJson || answer.statusCode === 200 ? JSON.parse(body) : body,
      retryAfterSeconds: Number(answer.headers["retry-after"]) || undefined,
    };
  }

  async function stream(
    request: ApiRequest,
    onEvent: (event: RawEvent) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const answer = await open(request, signal).catch(broken);
    if (answer.statusCode !== 200) throw failureOf(await read(answer));
    try {
      for await (const line of createInterface({ input: answer })) {
        if (line !== "" && !signal.aborted) onEvent(JSON.parse(line));
      }
    } finally {
      answer.destroy();
    }
  }

  return {
    send: (request) =>
      open(request, AbortSignal.timeout(answerMilliseconds)).then(read).catch(broken),
    watch(request, onEvent) {
      const controller = new AbortController();
      const done = stream(request, onEvent, controller.signal).catch((error) => {
        if (!controller.signal.aborted) throw error;
      });
      return { done, cancel: () => controller.abort() };
    },
  };
}
