import type { IncomingMessage } from "node:http";
import { createServer } from "node:https";
import { limits } from "../../api/limits.ts";
import type { Logger } from "../../kube/log.ts";
import type { AdmissionReview, AdmissionRoute } from "../admission/index.ts";
import type { KeyPair } from "../certificates/source.ts";
import type { Endpoint } from "../config/servers.ts";
import type { Metrics } from "../metrics/metrics.ts";
import { answering, type Listening, listen, type Reply, targetOf } from "./listen.ts";

export interface WebhookServer extends Listening {
  /** Connections that are open keep the old one. */
  useCertificate(pair: KeyPair): void;
}

export async function serveWebhooks(options: {
  readonly at: Endpoint;
  readonly certificate: KeyPair;
  readonly routes: ReadonlyMap<string, AdmissionRoute>;
  readonly log: Logger;
  readonly onReview: Metrics["reviewed"];
}): Promise<WebhookServer> {
  const { at, certificate, routes, log, onReview } = options;

  async function answer(request: IncomingMessage): Promise<Reply> {
    const { path } = targetOf(request);
    const route = routes.get(path);
    if (route === undefined) return { status: 404, body: "no such webhook" };
    if (request.method !== "POST") return { status: 405, body: "POST an AdmissionReview" };
    const body = await readBody(request);
    if (body === undefined)
      return { status: 413, body: `the limit is ${limits.reviewBytes} bytes` };
    const review = parseReview(body);
    if (review === undefined) return { status: 400, body: "this is not an AdmissionReview" };

    const webhook = path.slice(path.lastIndexOf("/") + 1);
    const started = performance.now();
    const seconds = (): number => (performance.now() - started) / 1000;
    try {
      const answered = await route(review);
      onReview(webhook, answered.response?.allowed ? "allowed" : "refused", seconds());
      return { type: "application/json", body: JSON.stringify(answered) };
    } catch (err) {
      onReview(webhook, "failed", seconds());
      log.error({ err, webhook }, "A review failed");
      throw err;
    }
  }

  const server = createServer({ ...certificate, requestTimeout: 30_000 }, answering(answer));
  // Longer than the API server's 90 s, so that it never sends on a connection as we close it.
  server.keepAliveTimeout = 120_000;
  return {
    ...(await listen(server, at, "server.webhooks.port")),
    useCertificate: (pair) => server.setSecureContext(pair),
  };
}

/** Gives nothing as soon as the body proves too large. The rest is read and dropped. */
function readBody(request: IncomingMessage): Promise<Buffer | undefined> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limits.reviewBytes) chunks.push(chunk);
      else resolve(undefined);
    });
    request.on("end", () => resolve(Buffer.concat(chunks)));
    request.on("error", reject);
  });
}

function parseReview(body: Buffer): AdmissionReview | undefined {
  try {
    const review = JSON.parse(body.toString());
    return typeof review.request.uid === "string" ? review : undefined;
  } catch {
    return undefined;
  }
}
