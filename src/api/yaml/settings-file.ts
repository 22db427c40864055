import { documentsIn } from "./documents.ts";
import { type Place, type Reader, Reading } from "./reading.ts";

export function errorAt({ line }: Place, problem: string): Error {
  return new Error(`line ${line}: ${problem}`);
}

/** The documents of a file of settings, as plain data. A refusal names its line. */
export function settingsIn(text: string, reader: Partial<Reader> = {}): unknown[] {
  const reading = new Reading(text.replace(/\r\n?/g, "\n"), {
    mostExpansion: 2 ** 20,
    // A kubeconfig has about a hundred for each cluster.
    mostTokens: 1_000_000,
    refusal: errorAt,
    onRepeat: () => undefined,
    ...reader,
  });
  return Array.from(documentsIn(reading), ({ value }) => value);
}
