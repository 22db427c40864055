import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { messageOf } from "../../kube/errors.ts";
import type { Endpoint } from "../config/servers.ts";
import { ExitCode, OperatorError } from "../exit.ts";

export interface Listening {
  readonly port: number;
  /** Gives requests under way a moment to finish. */
  close(): Promise<void>;
}

export interface Reply {
  readonly status?: number;
  readonly type?: string;
  readonly body: string;
}

export type Pages = Readonly<Record<string, (query: URLSearchParams) => Reply | Promise<Reply>>>;

const closingMilliseconds = 1000;

/** `field` is the configuration field that names the port. */
export async function listen(server: Server, at: Endpoint, field: string): Promise<Listening> {
  server.listen(at.port, at.host);
  await once(server, "listening").catch((error) => {
    throw new OperatorError(ExitCode.setUp, `${messageOf(error)}. Change ${field} or its address.`);
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      const cutOff = setTimeout(() => server.closeAllConnections(), closingMilliseconds);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cutOff);
    },
  };
}

/** A plain HTTP server for pages that take no request body. */
export function servePages(pages: Pages, at: Endpoint, field: string): Promise<Listening> {
  const server = createServer(
    answering((request) => {
      const { path, query } = targetOf(request);
      return pages[path]?.(query) ?? { status: 404, body: `Try ${Object.keys(pages).join(", ")}` };
    }),
  );
  return listen(server, at, field);
}

export function answering(
  answer: (request: IncomingMessage) => Reply | Promise<Reply>,
): (request: IncomingMessage, response: ServerResponse) => Promise<void> {
  return async (request, response) => {
    let reply: Reply;
    try {
      reply = await answer(request);
    } catch (error) {
      reply = { status: 500, body: messageOf(error) };
    }
    const { status = 200, type = "text/plain; charset=utf-8", body } = reply;
    response.writeHead(status, { "content-type": type }).end(body);
  };
}

/** The path always starts with a slash, so it can't name a property that every object has. */
export function targetOf(request: IncomingMessage): { path: string; query: URLSearchParams } {
  const [path = "", query] = (request.url ?? "").split("?", 2);
  return { path: path.startsWith("/") ? path : "/", query: new URLSearchParams(query) };
}
