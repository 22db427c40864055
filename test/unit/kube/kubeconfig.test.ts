import { join } from "node:path";
import { expect, test } from "vitest";
import { kubeconfigAccess } from "../../../src/kube/kubeconfig.ts";
import { scratch } from "../../support/scratch.ts";

const text = `current-context: dev
clusters: [{name: dev, cluster: {server: "https://127.0.0.1:6443"}}]
contexts: [{name: dev, context: {cluster: dev, namespace: team}}]
`;

test.each([
  ["a byte order mark and CRLF", `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["UTF-16, as PowerShell writes it", Buffer.from(`\ufeff${text}`, "utf16le")],
])("reads %s", async (_, config) => {
  const access = await kubeconfigAccess([join(scratch({ config }), "config")]);
  expect(access).toMatchObject({ server: "https://127.0.0.1:6443", namespace: "team" });
});
