import { connect } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";

export interface Reading {
  /** Of all threads, since the process began. */
  readonly cpuSeconds: number;
  readonly residentMegabytes: number;
  readonly peakMegabytes: number;
  readonly heapMegabytes: number;
  /** The longest since `watchStalls`. */
  readonly stallMilliseconds: number;
  /** The most CPU time that the event loop used in one stall. */
  readonly stallCpuMilliseconds: number;
}

export type Command =
  "read" | "watchStalls" | "ignoreStalls" | "collectGarbage" | "startProfile" | "stopProfile";

/** The environment that loads `probe.js` into a Node process. Its files go to `home`. */
export function probeEnvironment(home: string, nodeOptions = ""): NodeJS.ProcessEnv {
  const preload = `--import=${new URL("probe.js", import.meta.url)}`;
  return {
    COPPICE_PROBE: home,
    NODE_OPTIONS: `${nodeOptions} ${process.env.NODE_OPTIONS ?? ""} ${preload}`,
  };
}

/** Has the probe carry out a command, and reads the process afterwards. */
export async function gauge(home: string, pid: number, command: Command): Promise<Reading> {
  const socket = connect(join(home, `${pid}.socket`));
  socket.write(command);
  return (await json(socket)) as Reading;
}
