import { fork } from "node:child_process";
import { once } from "node:events";
import { leases } from "../../src/api/kubernetes/index.ts";
import type { ObjectName } from "../../src/api/kubernetes/resource.ts";
import type { Access } from "../../src/kube/access.ts";
import type { Sandbox } from "../../src/sandbox/sandbox.ts";
import { accessAs, accountNamespace, createAccount } from "./accounts.ts";

export interface BystanderFigures {
  /** Of each request, with its retries. */
  readonly milliseconds: readonly number[];
  /** Attempts that had a 429. */
  readonly throttled: number;
  /** Attempts that failed otherwise. */
  readonly failed: number;
}

export interface BystanderTask {
  readonly access: Access;
  /** Leases, taken in turn, as writes that overlap on one object would wait for each other. */
  readonly names: readonly ObjectName[];
}

export interface Bystander {
  /** Sends its requests until `work` ends. It can be used once. */
  during(work: Promise<unknown>): Promise<BystanderFigures>;
  stop(): void;
}

const account = "bystander";

/**
 * Another service account, which reads and writes Leases to see how the API server answers. It has
 * a process of its own, since the simulated kubelets keep this one busy.
 */
export async function startBystander(sandbox: Sandbox): Promise<Bystander> {
  await createAccount(sandbox.api, account);
  const names = Array.from({ length: 20 }, (_, index) => ({
    namespace: accountNamespace,
    name: `${account}-${index}`,
  }));
  for (const metadata of names) await sandbox.api.create(leases, { metadata });
  const { server, ca, token } = await accessAs(sandbox, account);
  const child = fork(new URL("bystander-worker.ts", import.meta.url), {
    execArgv: ["--import=tsx"],
  });
  const exit = new AbortController();
  child.once("exit", (code) => exit.abort(new Error(`the bystander exited with ${code}`)));
  async function ask<T>(message: BystanderTask | "stop"): Promise<T> {
    child.send(message);
    const [answer] = await once(child, "message", { signal: exit.signal });
    return answer;
  }
  await ask({ access: { server, tls: { ca }, token }, names });
  return {
    async during(work) {
      child.send("start");
      await work;
      return ask("stop");
    },
    stop: () => void child.kill(),
  };
}
