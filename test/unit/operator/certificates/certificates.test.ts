import { generateKeyPairSync, X509Certificate } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { silentLogger } from "../../../../src/kube/log.ts";
import { day, namesOf } from "../../../../src/operator/certificates/issue.ts";
import { manualCertificates } from "../../../../src/operator/certificates/manual.ts";
import { bundleTrusting, renew } from "../../../../src/operator/certificates/renewal.ts";
import { VirtualClock } from "../../../sim/model/virtual-clock.ts";
import { scratch } from "../../../support/scratch.ts";

const now = Date.now();
const empty = { cert: "", key: "" };
const fresh = () => renew({ authority: empty, server: empty }, ["a"], now);
const [first, second] = [await fresh(), await fresh()];

test.each([
  { when: "all is sound", days: 274, stored: first, replaced: [] },
  { when: "90 days are left", days: 276, stored: first, replaced: ["server"] },
  {
    when: "the authority has 90 days left",
    days: 3561,
    stored: first,
    replaced: ["authority", "server"],
  },
  {
    when: "another authority signed it",
    days: 0,
    stored: { ...first, server: second.server },
    replaced: ["server"],
  },
  {
    when: "the key is not the certificate's",
    days: 0,
    stored: { ...first, server: { ...first.server, key: second.server.key } },
    replaced: ["server"],
  },
  {
    when: "the authority is garbled",
    days: 0,
    stored: { ...first, authority: { cert: "?", key: "?" } },
    replaced: ["authority", "server"],
  },
])("when $when, it replaces $replaced", async ({ days, stored, replaced }) => {
  const renewed = await renew(stored, ["a"], now + days * day);
  const parts = ["authority", "server"] as const;
  expect(parts.filter((part) => renewed[part].cert !== stored[part].cert)).toEqual(replaced);
  const authority = new X509Certificate(renewed.authority.cert);
  expect(new X509Certificate(renewed.server.cert).checkIssued(authority)).toBe(true);
});

test("replicas that want different names agree on one certificate", async () => {
  const widened = await renew(first, ["b", "127.0.0.1"], now);
  expect(namesOf(widened.server.cert).sort()).toEqual(["127.0.0.1", "a", "b"]);
  expect(await renew(widened, ["a"], now)).toEqual(widened);
});

test("an RSA authority, as Grove makes them, goes on signing", async () => {
  const { X509CertificateGenerator, BasicConstraintsExtension } = await import("@peculiar/x509");
  const pair = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const algorithm = { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" };
  // Not JWK: Node can deadlock if it collects garbage while exporting a new key in that format.
  const usable = (key: typeof pair.publicKey, use: "sign" | "verify") => {
    const type = use === "sign" ? "pkcs8" : "spki";
    return crypto.subtle.importKey(type, key.export({ type, format: "der" }), algorithm, true, [
      use,
    ]);
  };
  const made = await X509CertificateGenerator.createSelfSigned({
    name: "O=Grove, CN=Grove-CA",
    keys: {
      publicKey: await usable(pair.publicKey, "verify"),
      privateKey: await usable(pair.privateKey, "sign"),
    },
    extensions: [new BasicConstraintsExtension(true)],
  });
  const key = pair.privateKey.export({ type: "pkcs1", format: "pem" }).toString();
  const authority = { cert: made.toString("pem"), key };

  const renewed = await renew({ authority, server: empty }, ["a"], now);
  expect(renewed.authority).toEqual(authority);
  expect(new X509Certificate(renewed.server.cert).verify(pair.publicKey)).toBe(true);
});

test("a bundle keeps the authority before the current one, and no older", async () => {
  const [a, b, c] = [first, second, await fresh()].map(({ authority }) => authority.cert);
  expect(bundleTrusting(a, "")).toBe(a);
  expect(bundleTrusting(b, a)).toBe(b + a);
  expect(bundleTrusting(a, b + a)).toBeUndefined();
  expect(bundleTrusting(c, b + a)).toBe(c + b);
});

test("manual certificates are reloaded, but never half replaced", async () => {
  const directory = scratch({ "tls.crt": first.server.cert, "tls.key": first.server.key });
  const [clock, warn, onRotation] = [new VirtualClock(), vi.fn(), vi.fn()];
  const log = { ...silentLogger, warn };
  const source = await manualCertificates({ directory, clock, log, onRotation });
  const after = (happened: typeof warn) =>
    vi.waitUntil(() => clock.advance(2000).then(() => happened.mock.calls.length > 0), 30_000);

  writeFileSync(join(directory, "tls.crt"), second.server.cert);
  await after(warn);
  expect(source.current()).toEqual(first.server);

  writeFileSync(join(directory, "tls.key"), second.server.key);
  await after(onRotation);
  expect(onRotation.mock.calls).toEqual([[second.server]]);
  source.stop();
});

test("manual mode without certificates says where they belong", async () => {
  const options = {
    directory: scratch(),
    clock: new VirtualClock(),
    log: silentLogger,
    onRotation() {},
  };
  await expect(manualCertificates(options)).rejects.toMatchObject({
    exitCode: 4,
    message: expect.stringContaining(`${options.directory} holds no usable tls.crt`),
  });
});
