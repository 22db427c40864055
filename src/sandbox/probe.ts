import { Client } from "undici";
import type { Access } from "./control-plane/credentials.ts";

/** Whether a GET answers 200. Every failure is a no: the caller is waiting for a server to start. */
export async function answers(
  { server, ca, token }: Pick<Access, "server"> & Partial<Access>,
  path: string,
): Promise<boolean> {
  const client = new Client(server, { connect: { ca }, headersTimeout: 5000 });
  try {
    const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const response = await client.request({ method: "GET", path, headers });
    await response.body.dump();
    return response.statusCode === 200;
  } catch {
    return false;
  } finally {
    await client.destroy();
  }
}
