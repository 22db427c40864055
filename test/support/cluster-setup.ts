import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { launchCluster, type OwnCluster } from "./cluster-launch.ts";

declare module "vitest" {
  interface ProvidedContext {
    sharedClusters: Record<SharedKind, string>;
  }
}

export type SharedKind = "operator" | "bare";

/** Each shared sandbox starts when a test first connects to its socket, which tells its address. */
export default async function setUp(project: TestProject): Promise<() => Promise<void>> {
  // The operator and the command line run from the build, as they do for users.
  execFileSync("npm", ["run", "--silent", "build", "--", "--noCheck"], { stdio: "inherit" });

  const directory = mkdtempSync(join(tmpdir(), "coppice-test-"));
  const sockets = { operator: join(directory, "operator"), bare: join(directory, "bare") };
  const stops = await Promise.all([
    offer(sockets.operator, () => launchCluster({})),
    offer(sockets.bare, () => launchCluster({ operator: false })),
  ]);
  project.provide("sharedClusters", sockets);
  return async () => {
    await Promise.all(stops.map((stop) => stop()));
    rmSync(directory, { recursive: true });
  };
}

async function offer(
  path: string,
  launch: () => Promise<OwnCluster>,
): Promise<() => Promise<void>> {
  let launched: Promise<OwnCluster> | undefined;
  const server = createServer(async (socket) => {
    socket.on("error", () => undefined);
    launched ??= launch();
    const answer = await launched.then(
      ({ address }) => ({ address }),
      (error: Error) => ({ failure: error.message }),
    );
    socket.end(JSON.stringify(answer));
  });
  await once(server.listen(path), "listening");
  return async () => {
    server.close();
    await (await launched?.catch(() => undefined))?.sandbox.stop();
  };
}
