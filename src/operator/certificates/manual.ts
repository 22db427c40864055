import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { createSecureContext } from "node:tls";
import type { Clock } from "../../kube/clock.ts";
import { messageOf } from "../../kube/errors.ts";
import type { Logger } from "../../kube/log.ts";
import { ExitCode, OperatorError } from "../exit.ts";
import type { CertificateSource, KeyPair, OnRotation } from "./source.ts";

// The kubelet swaps a mounted Secret by way of symbolic links, which file watches miss.
const pollMilliseconds = 2000;

/** Serves `tls.crt` and `tls.key` from a directory, and follows their changes. */
export async function manualCertificates(options: {
  readonly directory: string;
  readonly clock: Clock;
  readonly log: Logger;
  readonly onRotation: OnRotation;
}): Promise<CertificateSource> {
  const { directory, clock, log, onRotation } = options;
  let current = await readPair(directory).catch((error) => {
    throw new OperatorError(
      ExitCode.setUp,
      `${directory} holds no usable tls.crt and tls.key (${messageOf(error)}). Put them there, or set server.webhooks.certProvisionMode to auto.`,
    );
  });
  let stopped = false;
  let lastError: string | undefined;
  let cancel = clock.after(pollMilliseconds, poll);

  async function poll(): Promise<void> {
    try {
      const pair = await readPair(directory);
      lastError = undefined;
      if (pair.cert !== current.cert) {
        current = pair;
        onRotation(pair);
      }
    } catch (err) {
      if (lastError !== messageOf(err)) log.warn({ err }, "Keeping the previous certificate");
      lastError = messageOf(err);
    }
    if (!stopped) cancel = clock.after(pollMilliseconds, poll);
  }

  return {
    current: () => current,
    stop() {
      stopped = true;
      cancel();
    },
  };
}

async function readPair(directory: string): Promise<KeyPair> {
  const cert = await readFile(join(directory, "tls.crt"), "utf8");
  const key = await readFile(join(directory, "tls.key"), "utf8");
  // TLS itself takes an empty file, or a key of another algorithm, and then fails each handshake.
  if (!new X509Certificate(cert).checkPrivateKey(createPrivateKey(key))) {
    throw new Error("the key does not belong to the certificate");
  }
  createSecureContext({ cert, key });
  return { cert, key };
}
