import { X509Certificate } from "node:crypto";
import { clusterResource, type KubeObject } from "../api/kubernetes/resource.ts";
import type { KubeApi } from "../kube/api.ts";
import type { ControllerContext } from "../kube/context.ts";
import { type Coverage, watchCoverage } from "./admission/coverage.ts";
import { admissionRoutes } from "./admission/index.ts";
import { manualCertificates } from "./certificates/manual.ts";
import type { CertificateSource, OnRotation } from "./certificates/source.ts";
import type { OperatorConfig } from "./config/config.ts";
import type { WebhookEndpoint } from "./config/servers.ts";
import type { Metrics } from "./metrics/metrics.ts";
import { serveWebhooks, type WebhookServer } from "./servers/webhooks.ts";

export interface WebhookOptions extends ControllerContext {
  readonly metrics: Metrics;
  readonly config: OperatorConfig;
  readonly at: WebhookEndpoint;
  /** The operator's own. */
  readonly namespace: string;
  /** Takes what must be stopped at the end, or if the start fails. */
  onClose(stop: () => void): void;
}

export interface Webhooks extends Pick<Coverage, "covers"> {
  readonly port: number;
  /** In milliseconds since the epoch. */
  certificateExpiry(): number;
  close(): Promise<void>;
}

/** Serves admission over TLS, with a certificate that is swapped in place when it changes. */
export async function startWebhooks(options: WebhookOptions): Promise<Webhooks> {
  const { api, log, metrics, config, at, onClose } = options;
  const operatorUser = config.authorizer.enabled ? await whoAmI(api) : undefined;
  const routes = admissionRoutes({
    api,
    log,
    settings: config.settings,
    authorizer: { ...config.authorizer, operatorUser },
  });
  const coverage = await watchCoverage(options);
  onClose(coverage.stop);
  let server: WebhookServer | undefined;
  const certificates = await startCertificates(options, (pair) => {
    server?.useCertificate(pair);
    log.info("Serving webhooks with a new certificate");
  });
  onClose(certificates.stop);
  const certificate = certificates.current();
  server = await serveWebhooks({ at, certificate, routes, log, onReview: metrics.reviewed });
  return {
    port: server.port,
    close: server.close,
    covers: coverage.covers,
    certificateExpiry: () => Date.parse(new X509Certificate(certificates.current().cert).validTo),
  };
}

async function startCertificates(
  { api, clock, log, config, at, namespace }: WebhookOptions,
  onRotation: OnRotation,
): Promise<CertificateSource> {
  if (at.certificates.mode === "manual") {
    return manualCertificates({ directory: at.certificates.directory, clock, log, onRotation });
  }
  const { secretName, serviceName } = at.certificates;
  const inCluster = `${serviceName}.${namespace}.svc`;
  const names = [
    serviceName,
    `${serviceName}.${namespace}`,
    inCluster,
    `${inCluster}.${config.settings.clusterDomain}`,
    // For webhooks that are registered by URL.
    ...(at.host === "127.0.0.1" || at.host === "localhost" ? ["127.0.0.1", "localhost"] : []),
  ];
  // Only this mode needs the X.509 library, which is slow to load.
  const { autoCertificates } = await import("./certificates/auto.ts");
  const secret = { namespace, name: secretName };
  return autoCertificates({ api, clock, log, secret, names, onRotation });
}

interface SelfSubjectReview extends KubeObject {
  readonly status?: { readonly userInfo?: { readonly username?: string } };
}

const selfSubjectReviews = clusterResource<SelfSubjectReview>(
  "authentication.k8s.io/v1",
  "SelfSubjectReview",
);

async function whoAmI(api: KubeApi): Promise<string> {
  const { status } = await api.create(selfSubjectReviews, { metadata: { name: "" } });
  if (!status?.userInfo?.username) throw new Error("the API server does not say who we are");
  return status.userInfo.username;
}
