import { Session } from "node:inspector/promises";
import { setTimeout as delay } from "node:timers/promises";
import type { Pages, Reply } from "./listen.ts";

const longestSeconds = 300;

/**
 * V8's sampling profiles, at Go's paths. There is no heap snapshot: taking one would stop the
 * process for long enough to lose the Lease, and it would hold the operator's credentials.
 */
export function profilingPages(): Pages {
  let busy = false;

  async function sample(query: URLSearchParams, profiler: string, verb: string): Promise<Reply> {
    const seconds = Number(query.get("seconds") ?? 30);
    if (!(seconds > 0 && seconds <= longestSeconds)) {
      return { status: 400, body: `seconds must be above 0 and at most ${longestSeconds}` };
    }
    if (busy) return { status: 409, body: "another profile is being taken" };
    busy = true;
    const session = new Session();
    try {
      session.connect();
      await session.post(`${profiler}.enable`);
      await session.post(`${profiler}.start${verb}`);
      await delay(seconds * 1000, undefined, { ref: false });
      const result: unknown = await session.post(`${profiler}.stop${verb}`);
      const { profile } = result as { readonly profile: object };
      return { type: "application/json", body: JSON.stringify(profile) };
    } finally {
      session.disconnect();
      busy = false;
    }
  }

  return {
    "/debug/pprof/": () => ({
      body: "profile?seconds=30  CPU (save as .cpuprofile)\nheap?seconds=30     allocations (save as .heapprofile)\n",
    }),
    "/debug/pprof/profile": (query) => sample(query, "Profiler", ""),
    "/debug/pprof/heap": (query) => sample(query, "HeapProfiler", "Sampling"),
  };
}
