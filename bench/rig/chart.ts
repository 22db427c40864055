/** The operator as `helm install` sets it up without values. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { parseQuantity } from "../../src/api/kubernetes/quantity.ts";
import type { Access } from "../../src/sandbox/control-plane/credentials.ts";
import { type ConfigDocument, defaultOperatorConfig } from "../../src/sandbox/operator-config.ts";
import type { Sandbox } from "../../src/sandbox/sandbox.ts";
import { chartDirectory, helm, renderChart } from "../../test/support/chart.ts";
import { accessAs, accountNamespace, createAccount, userOf } from "./accounts.ts";

interface Values {
  readonly config: ConfigDocument;
  readonly serviceAccount: { readonly name: string };
  readonly resources: { readonly limits: { readonly memory: string } };
}

const values: Values = parse(readFileSync(join(chartDirectory, "values.yaml"), "utf8"));
const account = values.serviceAccount.name;

export const operatorUser = userOf(account);

export function chartConfig(): ConfigDocument {
  const { apiVersion, kind } = defaultOperatorConfig;
  return { apiVersion, kind, ...values.config };
}

export function chartNodeOptions(): string {
  return `--max-old-space-size=${Number(parseQuantity(values.resources.limits.memory)) / 2 ** 20}`;
}

/** Creates the operator's service account, with the chart's rights and flow control. */
export async function installChartAccess(sandbox: Sandbox): Promise<Access> {
  if (helm === undefined) {
    console.warn("Without helm, the operator has every right, and no FlowSchema of the chart's.");
    await createAccount(sandbox.api, account);
    return accessAs(sandbox, account);
  }
  for (const object of renderChart({ userRoles: { enabled: false } }, accountNamespace)) {
    const { apiVersion, kind, metadata } = object;
    if (kind !== "ServiceAccount" && !/^(rbac|flowcontrol)\./.test(apiVersion)) continue;
    const [plural, namespaced] = [`${kind.toLowerCase()}s`, Boolean(metadata.namespace)];
    await sandbox.api.create({ apiVersion, kind, plural, namespaced }, object);
  }
  return accessAs(sandbox, account);
}
