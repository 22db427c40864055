import { leases } from "../../src/api/kubernetes/index.ts";
import type { ObjectName } from "../../src/api/kubernetes/resource.ts";
import { connectTo } from "../../src/kube/connect.ts";
import type { Sandbox } from "../../src/sandbox/sandbox.ts";
import { accessAs, accountNamespace, createAccount } from "./accounts.ts";
import { inParallel } from "./neighbours.ts";

export interface BystanderFigures {
  /** Of each request, with its retries. */
  readonly milliseconds: readonly number[];
  /** Attempts that had a 429. */
  readonly throttled: number;
  /** Attempts that failed otherwise. */
  readonly failed: number;
}

export interface Bystander {
  /** Sends its requests until `work` ends. It can be used once. */
  during(work: Promise<unknown>): Promise<BystanderFigures>;
}

const account = "bystander";
/** Writes that overlap on one object would wait for each other, so they take these in turn. */
const leaseCount = 20;
const periodMilliseconds = 250;

const leaseOf = (turn: number): ObjectName => ({
  namespace: accountNamespace,
  name: `${account}-${turn % leaseCount}`,
});

/** Another service account, which reads and writes Leases to see how the API server answers. */
export async function createBystander(sandbox: Sandbox): Promise<Bystander> {
  await createAccount(sandbox.api, account);
  await inParallel(leaseCount, (turn) => sandbox.api.create(leases, { metadata: leaseOf(turn) }));
  const { server, ca, token } = await accessAs(sandbox, account);
  return {
    async during(work) {
      const statuses: number[] = [];
      const { api, close } = connectTo(
        { server, tls: { ca }, token },
        { userAgent: account, onRequest: ({ status }) => void statuses.push(status) },
      );
      const requests: Promise<number>[] = [];
      // On a timer, as waiting for each answer would leave the slowest times with few requests.
      const timer = setInterval(() => {
        const turn = requests.length / 2;
        const [lease, spec] = [leaseOf(turn), { leaseTransitions: turn + 1 }];
        requests.push(timed(() => api.get(leases, lease)));
        requests.push(timed(() => api.patch(leases, lease, { spec })));
      }, periodMilliseconds);
      await Promise.allSettled([work]);
      clearInterval(timer);
      const milliseconds = await Promise.all(requests);
      await close();
      return {
        milliseconds,
        throttled: statuses.filter((status) => status === 429).length,
        failed: statuses.filter((status) => status !== 429 && status !== 200).length,
      };
    },
  };
}

async function timed(request: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await Promise.allSettled([request()]);
  return performance.now() - start;
}
