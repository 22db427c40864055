import { generateKeyPairSync, randomBytes } from "node:crypto";
import { dump } from "js-yaml";
import { issueAuthority, issueServerPair } from "../../operator/certificates/issue.ts";
import type { KeyPair } from "../../operator/certificates/source.ts";
import { kubeconfigMarker } from "../directory.ts";
import { loopback } from "../ports.ts";

/** All that a client needs to reach the API server as one user. */
export interface Access {
  readonly server: string;
  /** PEM. */
  readonly ca: string;
  readonly user: string;
  readonly token: string;
}

/** `cert` ends with its own authority, so the same text is what a client trusts. */
export async function loopbackCertificate(): Promise<KeyPair> {
  const authority = await issueAuthority(Date.now());
  const { cert, key } = await issueServerPair(authority, [loopback, "localhost"], Date.now());
  return { cert: cert + authority.cert, key };
}

export function serviceAccountKey(): string {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return privateKey.export({ type: "sec1", format: "pem" }).toString();
}

export function randomToken(): string {
  return randomBytes(32).toString("base64url");
}

export function kubeconfigText({ server, ca, token }: Access): string {
  const name = "coppice-sandbox";
  const cluster = { server, "certificate-authority-data": Buffer.from(ca).toString("base64") };
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": name,
    contexts: [{ name, context: { cluster: name, user: name } }],
    clusters: [{ name, cluster }],
    users: [{ name, user: { token } }],
  };
  return `${kubeconfigMarker}\n${dump(config, { lineWidth: -1 })}`;
}
