import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Outcome {
  /** The exit code, or the signal that ended it. */
  readonly code: number | string;
  readonly stdout: string;
  readonly stderr: string;
}

export interface RunOptions {
  readonly stdin?: string | Uint8Array;
  /** Added to this process's. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
}

export interface Running {
  readonly child: ChildProcess;
  /** What it has printed so far. */
  readonly output: { readonly stdout: string; readonly stderr: string };
  readonly done: Promise<Outcome>;
}

export function run(command: string, args: readonly string[], options: RunOptions = {}): Running {
  const child = spawn(command, args, { cwd: options.cwd, env: { ...process.env, ...options.env } });
  const output = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"] as const) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on("error", () => undefined).end(options.stdin);
  const done = once(child, "close").then(([code, signal]) => ({ code: code ?? signal, ...output }));
  return { child, output, done };
}

const executable = fileURLToPath(new URL("../../bin/coppice.js", import.meta.url));

/** Runs the built command line. */
export function coppice(args: readonly string[], options?: RunOptions): Running {
  return run(process.execPath, [executable, ...args], options);
}

/** Resolves to what kubectl printed, or rejects with its complaint. */
export type Kubectl = (args: readonly string[], stdin?: string) => Promise<string>;

export function kubectlFor(path: string | undefined, kubeconfig: string): Kubectl {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: join(dirname(kubeconfig), "kubectl-cache") };
  return async (args, stdin) => {
    if (path === undefined)
      throw new Error("this test needs kubectl beside kube-apiserver or on PATH");
    const { code, stdout, stderr } = await run(path, args, { stdin, env }).done;
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  };
}
