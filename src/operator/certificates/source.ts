/** PEM, as `node:tls` takes it. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

/** Where the webhook server's certificate comes from. */
export interface CertificateSource {
  current(): KeyPair;
  stop(): void;
}

export type OnRotation = (pair: KeyPair) => void;
