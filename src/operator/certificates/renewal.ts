import { createPrivateKey, X509Certificate } from "node:crypto";
import { day, issueAuthority, issueServerPair, namesOf } from "./issue.ts";
import type { KeyPair } from "./source.ts";

export interface Certificates {
  readonly authority: KeyPair;
  readonly server: KeyPair;
}

const renewEarlyBy = 90 * day;

/** Keeps each part of `stored` that is sound and not due, and issues the rest afresh. */
export async function renew(
  stored: Certificates,
  names: readonly string[],
  now: number,
): Promise<Certificates> {
  const authority = canSign(stored.authority, now) ? stored.authority : await issueAuthority(now);
  const server = parsePair(stored.server);
  const storedNames = server ? namesOf(stored.server.cert) : [];
  const isSound =
    server !== undefined &&
    lasts(server, now) &&
    server.verify(new X509Certificate(authority.cert).publicKey) &&
    names.every((name) => storedNames.includes(name));
  if (isSound) return { authority, server: stored.server };
  // With the old names kept, replicas that want different ones during an upgrade can't take turns.
  const allNames = [...new Set([...names, ...storedNames])];
  return { authority, server: await issueServerPair(authority, allNames, now) };
}

/**
 * The `caBundle` to write so that `authority` is trusted, or nothing if it is already. The
 * authority before it stays, for the replicas that have yet to change their certificate.
 */
export function bundleTrusting(authority: string, bundle: string): string | undefined {
  if (bundle.includes(authority.trim())) return undefined;
  const previous = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/.exec(bundle) ?? [];
  return `${[authority.trim(), ...previous].join("\n")}\n`;
}

function canSign(pair: KeyPair, now: number): boolean {
  const certificate = parsePair(pair);
  if (!certificate?.ca || !lasts(certificate, now)) return false;
  const { asymmetricKeyType, asymmetricKeyDetails } = certificate.publicKey;
  return asymmetricKeyType === "rsa" || asymmetricKeyDetails?.namedCurve === "prime256v1";
}

function lasts(certificate: X509Certificate, now: number): boolean {
  return Date.parse(certificate.validTo) - now > renewEarlyBy;
}

/** The certificate, if both parts can be read and belong together. */
function parsePair({ cert, key }: KeyPair): X509Certificate | undefined {
  try {
    const certificate = new X509Certificate(cert);
    return certificate.checkPrivateKey(createPrivateKey(key)) ? certificate : undefined;
  } catch {
    return undefined;
  }
}
