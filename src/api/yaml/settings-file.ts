import { type Place, readYaml, type YamlOptions } from "./read.ts";

export function errorAt({ line }: Place, problem: string): Error {
  return new Error(`line ${line}: ${problem}`);
}

/** The documents of a file of settings, as plain data. An error names its line. */
export function settingsIn(text: string, options: Partial<YamlOptions> = {}): unknown[] {
  // A kubeconfig has about a hundred tokens for each cluster.
  const defaults = { maxTokens: 1_000_000, maxAliasBytes: 2 ** 20, errorAt };
  return readYaml(text, { ...defaults, ...options }).map(({ value }) => value);
}
