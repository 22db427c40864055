import type { TestNamespace } from "./cluster-namespace.ts";

/** Gives a whole manifest to a kubectl command, such as `apply --server-side`. */
export function send(ns: TestNamespace, command: string, manifest: object): Promise<string> {
  return ns.kubectl([...command.split(" "), "-f", "-"], JSON.stringify(manifest)).catch((error) => {
    // `replace` reads the set and then writes it, and a status write may come between.
    if (!String(error).includes("the object has been modified")) throw error;
    return send(ns, command, manifest);
  });
}

/** Creates a set as those do who go on to edit it with `command`. */
export function createFor(ns: TestNamespace, command: string, manifest: object): Promise<string> {
  return send(ns, command.startsWith("apply") ? command : "create", manifest);
}
