import { randomInt } from "node:crypto";
import { createServer } from "node:net";

export const loopback = "127.0.0.1";

// Below the ephemeral range, so no outgoing connection takes a port while its server restarts.
const [lowestPort, highestPort] = [12_000, 32_000];

/** Adds it to `reserved`: the ports that were chosen, but may not be in use yet. */
export async function freePort(reserved = new Set<number>()): Promise<number> {
  for (let attempt = 0; attempt < 200; attempt++) {
    const port = randomInt(lowestPort, highestPort);
    if (reserved.has(port)) continue;
    reserved.add(port);
    if (await canListen(port)) return port;
  }
  throw new Error(`no free port on ${loopback} from ${lowestPort} to ${highestPort}`);
}

function canListen(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once("error", () => resolve(false));
    server.listen(port, loopback, () => server.close(() => resolve(true)));
  });
}
