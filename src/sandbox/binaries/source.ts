import { type ProcessSpec, supervise } from "../processes.ts";
import type { Progress } from "./binaries.ts";

export interface Fetch {
  /** Where the programs go. */
  readonly target: string;
  /** For anything else; removed afterwards. */
  readonly scratch: string;
  readonly progress: Progress;
  readonly signal: AbortSignal | undefined;
}

/** Somewhere to get the control plane's programs. */
export interface Source {
  readonly name: string;
  fetch(request: Fetch): Promise<void>;
}

/** Runs a program to its end, and throws with the end of its log if it fails. */
export async function run(spec: ProcessSpec, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  const child = await supervise(spec);
  const stop = (): void => void child.stop("SIGKILL");
  signal?.addEventListener("abort", stop);
  const code = await child.exited;
  signal?.removeEventListener("abort", stop);
  signal?.throwIfAborted();
  if (code !== 0) throw await child.failed;
}
