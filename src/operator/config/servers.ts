import { dnsLabel, dnsName, host } from "./formats.ts";
import type { Section } from "./section.ts";

export interface Endpoint {
  /** Without one, every interface. */
  readonly host: string | undefined;
  /** With 0, any free port. */
  readonly port: number;
}

export type CertificateConfig =
  | { readonly mode: "auto"; readonly secretName: string; readonly serviceName: string }
  | { readonly mode: "manual"; readonly directory: string };

export interface WebhookEndpoint extends Endpoint {
  readonly certificates: CertificateConfig;
}

/** A server that is absent here is not started. */
export interface Servers {
  readonly webhooks?: WebhookEndpoint;
  readonly health?: Endpoint;
  readonly metrics?: Endpoint;
  readonly profiling?: Endpoint;
}

const loopback = "127.0.0.1";
const highestPort = 65535;

export function readServers(root: Section, inCluster: boolean): Servers {
  const server = root.section("server");
  return {
    webhooks: readWebhooks(server.section("webhooks"), inCluster),
    health: readEndpoint(server.section("healthProbes"), 2751, inCluster),
    metrics: readEndpoint(server.section("metrics"), 2752, inCluster),
    profiling: readProfiling(root.section("debugging")),
  };
}

const needsPort = "outside a pod, this server runs only if its port is given";

/** A pod has its ports to itself. Anywhere else we listen only when asked, and on loopback. */
function readEndpoint(from: Section, usualPort: number, inCluster: boolean): Endpoint | undefined {
  const port = from.integer("port", 0, highestPort);
  if (port === undefined && !inCluster) {
    from.ignore("bindAddress", needsPort);
    return undefined;
  }
  return {
    host: from.string("bindAddress", host) ?? (inCluster ? undefined : loopback),
    port: port || usualPort,
  };
}

function readWebhooks(from: Section, inCluster: boolean): WebhookEndpoint | undefined {
  const endpoint = readEndpoint(from, 2750, inCluster);
  const mode = from.oneOf("certProvisionMode", ["auto", "manual"]) ?? "auto";
  if (endpoint === undefined) {
    for (const name of ["certProvisionMode", "serverCertDir", "secretName", "serviceName"]) {
      from.ignore(name, needsPort);
    }
    return undefined;
  }
  if (mode === "manual") {
    from.ignore("secretName", "manual certificates are read from serverCertDir");
    from.ignore("serviceName", "manual certificates are read from serverCertDir");
    const directory = from.string("serverCertDir") ?? "/etc/grove-operator/webhook-certs";
    return { ...endpoint, certificates: { mode, directory } };
  }
  from.ignore("serverCertDir", "automatic certificates are read straight from their Secret");
  const secretName = from.string("secretName", dnsName) ?? "grove-webhook-server-cert";
  const serviceName = from.string("serviceName", dnsLabel) ?? "grove-operator";
  return { ...endpoint, certificates: { mode, secretName, serviceName } };
}

function readProfiling(from: Section): Endpoint | undefined {
  if (!from.boolean("enableProfiling")) {
    from.ignore("pprofBindHost", "enableProfiling is off");
    from.ignore("pprofBindPort", "enableProfiling is off");
    return undefined;
  }
  return {
    host: from.string("pprofBindHost", host) ?? loopback,
    port: from.integer("pprofBindPort", 0, highestPort) ?? 2753,
  };
}
