import { once } from "node:events";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { mutatingWebhookConfigurations } from "../../src/api/kubernetes/index.ts";
import { loopbackCertificate } from "../../src/sandbox/control-plane/credentials.ts";
import type { Cluster, TestNamespace } from "./cluster.ts";
import { configMaps } from "./kinds.ts";

interface Here {
  readonly cluster: Cluster;
  readonly ns: TestNamespace;
  onTestFinished(cleanUp: () => Promise<void>): void;
}

/**
 * Someone else's mutating webhook, for one namespace. `mutate` edits each object in place, and may
 * take its time. It resolves once the API server calls it.
 */
export async function foreignWebhook(
  { cluster: { api }, ns, onTestFinished }: Here,
  resources: string[],
  mutate: (object, request) => unknown,
) {
  const { cert, key } = await loopbackCertificate();
  const state = { active: true, probed: false, writes: 0, dryRuns: 0, timedOut: 0 };
  // Closing an idle connection would race with the API server's next use of it.
  const options = { cert, key, keepAliveTimeout: 0 };
  const server = createServer(options, async (incoming, response) => {
    const { request } = await json(incoming).catch(() => ({}));
    if (!request) return;
    const { uid, object, dryRun } = request;
    response.on("close", () => {
      if (!response.writableEnded) state.timedOut++;
    });
    if (object.kind === "ConfigMap") state.probed = true;
    else if (state.active) {
      state[dryRun ? "dryRuns" : "writes"]++;
      await mutate(object, request);
    }
    const patch = ["metadata", "spec", "data"]
      .filter((field) => object[field])
      .map((field) => ({ op: "replace", path: `/${field}`, value: object[field] }));
    const answer = {
      uid,
      allowed: true,
      patchType: "JSONPatch",
      patch: btoa(JSON.stringify(patch)),
    };
    response.setHeader("content-type", "application/json");
    response.end(
      JSON.stringify({
        apiVersion: "admission.k8s.io/v1",
        kind: "AdmissionReview",
        response: answer,
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  const metadata = { name: ns.name };
  onTestFinished(async () => {
    await api.delete(mutatingWebhookConfigurations, metadata);
    server.close().closeAllConnections();
  });
  const rule = { apiGroups: ["*"], apiVersions: ["*"], operations: ["CREATE", "UPDATE"] };
  await api.create(mutatingWebhookConfigurations, {
    metadata,
    webhooks: [
      {
        name: "policy.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
        clientConfig: { url: `https://127.0.0.1:${port}`, caBundle: btoa(cert) },
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns.name } },
        rules: [{ ...rule, resources: [...resources, "configmaps"] }],
      },
    ],
  });
  const probe = { metadata: { namespace: ns.name, name: "probe" } };
  await ns.eventually(() =>
    api.create(configMaps, probe, { dryRun: true }).then(() => state.probed),
  );
  return state;
}
