import { createReadStream, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

/** How many writes of each sort, such as `patch podcliques/status`. Refused ones end in their code. */
export type Writes = Readonly<Record<string, number>>;

const controllers = ["statefulset", "deployment", "replicaset"].map(
  (kind) => `system:serviceaccount:kube-system:${kind}-controller`,
);

interface Entry {
  readonly verb: string;
  readonly objectRef?: { resource: string; subresource?: string; namespace?: string };
  readonly responseStatus?: { readonly code: number };
}

/** The API server's own record of what the operator and the baselines' controllers write. */
export class AuditLog {
  readonly serverFlags: readonly string[];
  readonly #file: string;

  constructor(home: string, operatorUser: string) {
    const policyFile = join(home, "audit-policy.json");
    const users = [operatorUser, ...controllers];
    const verbs = ["create", "update", "patch", "delete", "deletecollection"];
    const policy = {
      apiVersion: "audit.k8s.io/v1",
      kind: "Policy",
      omitStages: ["RequestReceived"],
      rules: [
        { level: "None", resources: [{ group: "coordination.k8s.io", resources: ["leases"] }] },
        // Asking who one is stores nothing.
        { level: "None", resources: [{ group: "authentication.k8s.io" }] },
        { level: "None", resources: [{ group: "authorization.k8s.io" }] },
        { level: "Metadata", users, verbs },
      ],
    };
    writeFileSync(policyFile, JSON.stringify(policy));
    this.#file = join(home, "audit.log");
    writeFileSync(this.#file, "");
    this.serverFlags = [
      `--audit-policy-file=${policyFile}`,
      `--audit-log-path=${this.#file}`,
      "--audit-log-maxsize=100000",
    ];
  }

  /** Grows with every write. */
  get position(): number {
    return statSync(this.#file).size;
  }

  get secondsSinceLastWrite(): number {
    return (Date.now() - statSync(this.#file).mtimeMs) / 1000;
  }

  async since(start: number, namespace?: string): Promise<Writes> {
    const writes: Record<string, number> = {};
    for await (const line of createInterface(createReadStream(this.#file, { start }))) {
      const { verb, objectRef: object, responseStatus }: Entry = JSON.parse(line);
      if (namespace !== undefined && object?.namespace !== namespace) continue;
      const path = [object?.resource, object?.subresource].filter(Boolean).join("/");
      const code = responseStatus?.code ?? 0;
      const sort = `${verb} ${path}${code < 300 ? "" : ` ${code}`}`;
      writes[sort] = (writes[sort] ?? 0) + 1;
    }
    return writes;
  }
}

export function total(writes: Writes): number {
  return Object.values(writes).reduce((sum, count) => sum + count, 0);
}
