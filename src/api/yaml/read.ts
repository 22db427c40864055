import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { isMap, isSeq, LineCounter, type ParsedNode, YAMLError } from "yaml";
import { createExpander, keyName } from "./expand.ts";
import { parseDocuments } from "./parse.ts";

/** Lines and columns count from 1. */
export interface Place {
  readonly line: number;
  readonly column: number;
}

export interface YamlOptions {
  /** Time and memory go by these, not by bytes: each key, value, indent, line end and punctuation mark. */
  readonly maxTokens: number;
  /** How many bytes aliases may stand for. */
  readonly maxAliasBytes: number;
  /** The error to throw. Reading stops at the first. */
  errorAt(place: Place, problem: string): Error;
  /** Told once of each key that a mapping repeats. The last one counts. */
  onRepeatedKey?(place: Place, key: string): void;
}

export interface YamlDocument {
  readonly value: unknown;
  /** Where a field's key was written; for a field that is absent, its nearest parent. */
  locate(path: readonly string[]): Place;
  /** Undefined for a field that is absent. */
  spellingAt(path: readonly string[]): Spelling | undefined;
}

/** How a field was written, with its comments. The nodes' ranges are offsets in `text`. */
export interface Spelling {
  readonly key?: ParsedNode;
  readonly node: ParsedNode | null;
  readonly text: string;
}

/** Decodes UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Uint8Array, options?: { fatal: boolean }): string {
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", options).decode(bytes);
}

/** Reads YAML or JSON as kubectl does. Empty documents are left out. */
export function readYaml(content: string, options: YamlOptions): YamlDocument[] {
  // Files that were joined with `cat` keep their byte order marks.
  const text = content.replace(/\r\n?/g, "\n").replace(/^\uFEFF/gm, "");
  const placeOf = placesIn(text);
  const expand = createExpander(options.maxAliasBytes, (offset, key) =>
    options.onRepeatedKey?.(placeOf(offset), key),
  );
  try {
    return Array.from(parseDocuments(text, options.maxTokens), (parsed): YamlDocument => {
      const root = expand(parsed);
      return {
        value: root.toJSON(),
        locate: (path) => placeOf(offsetOf(root, path)),
        spellingAt: (path) => path.reduce(spellingIn, { node: root, text }),
      };
    }).filter(({ value }) => value !== null);
  } catch (error) {
    throw error instanceof YAMLError
      ? options.errorAt(placeOf(error.pos[0]), error.message)
      : error;
  }
}

function spellingIn(parent: Spelling | undefined, name: string): Spelling | undefined {
  if (!parent) return undefined;
  const { node, text } = parent;
  if (isSeq<ParsedNode>(node)) return { node: node.items[Number(name)] ?? null, text };
  if (!isMap<ParsedNode, ParsedNode | null>(node)) return undefined;
  const pair = node.items.find(({ key }) => keyName(key) === name);
  return pair && { key: pair.key, node: pair.value, text };
}

function placesIn(text: string): (offset: number) => Place {
  const lines = new LineCounter();
  for (const { index } of `\n${text}`.matchAll(/\n/g)) lines.addNewLine(index);
  return (offset) => {
    const { line, col } = lines.linePos(offset);
    return { line, column: col };
  };
}

function offsetOf(node: ParsedNode, path: readonly string[], offset = node.range[0]): number {
  if (isSeq(node)) {
    const item = node.items[Number(path[0])];
    return item ? offsetOf(item, path.slice(1)) : offset;
  }
  if (!isMap(node)) return offset;
  // A key with dots in it, such as a label's, may have been split.
  const lengths = new Map(path.map((_, last) => [path.slice(0, last + 1).join("."), last + 1]));
  const pair =
    node.items.find(({ key }) => keyName(key) === path[0]) ??
    node.items.find(({ key }) => lengths.has(keyName(key)));
  if (!pair) return offset;
  const { key, value } = pair;
  return value
    ? offsetOf(value, path.slice(lengths.get(keyName(key))), key.range[0])
    : key.range[0];
}
