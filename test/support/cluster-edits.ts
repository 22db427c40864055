import type { TestNamespace } from "./cluster-namespace.ts";

/** Gives a whole manifest to a kubectl command, such as `apply --server-side`. */
export function send(ns: TestNamespace, command: string, manifest: object): Promise<string> {
  return ns.kubectl([...command.split(" "), "-f", "-"], JSON.stringify(manifest));
}

/** Creates a set as those do who go on to edit it with `command`. */
export function createFor(ns: TestNamespace, command: string, manifest: object): Promise<string> {
  return send(ns, command.startsWith("apply") ? command : "create", manifest);
}
