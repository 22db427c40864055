import { existsSync, readFileSync } from "node:fs";
import { type ServerName, serverNames } from "../../src/sandbox/binaries/binaries.ts";
import type { ControlPlane } from "../../src/sandbox/control-plane/control-plane.ts";

/** CPU seconds. `kubelets` is this process, which also submits and observes. */
export type ClusterCpu = Readonly<Partial<Record<ServerName | "kubelets", number>>>;

const ticksPerSecond = 100;

/** Returns a function that says what each part of the cluster has used since now. */
export function startCpuMeter(controlPlane: ControlPlane): () => ClusterCpu {
  const read = (name: ServerName): number => cpuSecondsOf(controlPlane.pidOf(name));
  const before = serverNames.map((name) => [name, read(name)] as const);
  const ownBefore = process.cpuUsage();
  return () => {
    const used = before.map(([name, start]) => [name, read(name) - start] as const);
    const { user, system } = process.cpuUsage(ownBefore);
    return {
      ...Object.fromEntries(used.filter(([, seconds]) => !Number.isNaN(seconds))),
      kubelets: (user + system) / 1e6,
    };
  };
}

/** Not a number where there is no /proc. */
function cpuSecondsOf(pid: number | undefined): number {
  const file = `/proc/${pid}/stat`;
  if (!existsSync(file)) return Number.NaN;
  const afterName = readFileSync(file, "utf8").split(") ").at(-1) ?? "";
  const [user, system] = afterName.split(" ").slice(11, 13);
  return (Number(user) + Number(system)) / ticksPerSecond;
}
