import type { StringMap } from "../../src/api/kubernetes/index.ts";
import type { TestNamespace } from "./cluster-namespace.ts";
import { resourceQuotas } from "./kinds.ts";

/** Gives the namespace the ResourceQuota `small`, and resolves once that is in force. */
export async function limitTo(ns: TestNamespace, hard: StringMap): Promise<void> {
  await ns.create(resourceQuotas, { metadata: { name: "small" }, spec: { hard } });
  await ns.eventually(
    async () => (await ns.get(resourceQuotas, "small")).status?.used !== undefined,
  );
}
