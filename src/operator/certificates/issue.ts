import "reflect-metadata";
import { createPrivateKey, KeyObject, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";
import type { KeyPair } from "./source.ts";

export const day = 24 * 60 * 60 * 1000;

const ecdsa = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
/** For an authority that Grove made. */
const rsa = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };

export async function issueAuthority(now: number): Promise<KeyPair> {
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: "CN=Grove-CA",
    ...validity(now, 3650),
    signingAlgorithm: ecdsa,
    keys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
    ],
  });
  return asPem(certificate, keys.privateKey);
}

/** `names` are host names and IP addresses. */
export async function issueServerPair(
  authority: KeyPair,
  names: readonly string[],
  now: number,
): Promise<KeyPair> {
  const issuer = new x509.X509Certificate(authority.cert);
  const issuerKey = createPrivateKey(authority.key);
  const algorithm = issuerKey.asymmetricKeyType === "rsa" ? rsa : ecdsa;
  const pkcs8 = issuerKey.export({ type: "pkcs8", format: "der" });
  const issuerId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const keys = await newKeys();
  const certificate = await x509.X509CertificateGenerator.create({
    subject: "CN=coppice-webhooks",
    issuer: issuer.subjectName,
    ...validity(now, 365),
    signingAlgorithm: algorithm,
    signingKey: await webcrypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]),
    publicKey: keys.publicKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(
        names.map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
      ),
      // While a bundle holds two authorities of one name, this tells them apart.
      ...(issuerId === undefined ? [] : [new x509.AuthorityKeyIdentifierExtension(issuerId)]),
    ],
  });
  return asPem(certificate, keys.privateKey);
}

export function namesOf(cert: string): string[] {
  const extension = new x509.X509Certificate(cert).getExtension(
    x509.SubjectAlternativeNameExtension,
  );
  const names = extension?.names.items ?? [];
  return names.filter(({ type }) => type === "dns" || type === "ip").map(({ value }) => value);
}

function newKeys(): Promise<webcrypto.CryptoKeyPair> {
  return webcrypto.subtle.generateKey(ecdsa, true, ["sign", "verify"]);
}

/** It starts a day early, for API servers whose clock is behind. */
function validity(now: number, days: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - day), notAfter: new Date(now + days * day) };
}

function asPem(certificate: x509.X509Certificate, key: webcrypto.CryptoKey): KeyPair {
  return {
    cert: `${certificate.toString("pem")}\n`,
    key: KeyObject.from(key).export({ type: "pkcs8", format: "pem" }).toString(),
  };
}
