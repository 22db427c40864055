import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { errorAt } from "./errors.ts";
import { checkDepth } from "./parse.ts";

type Pair = YAMLMap.Parsed["items"][number];

/**
 * Replaces a document's aliases and merge keys by what they stand for. The library would merge in
 * another order than kubectl, and search the whole document for each alias. One budget serves all calls.
 */
export function createExpander(
  maxAliasBytes: number,
  onRepeatedKey: (offset: number, key: string) => void,
): (root: ParsedNode) => ParsedNode {
  /** Undefined while the anchored node is still being read. */
  const anchors = new Map<string, ParsedNode | undefined>();
  let aliasBytes = 0;

  function expand(node: ParsedNode, depth: number): ParsedNode {
    checkDepth(depth, node.range[0]);
    if (isAlias(node)) return follow(node.source, node.range[0], depth);
    if (node.anchor) anchors.set(node.anchor, undefined);
    if (isScalar(node)) node.value = jsonValue(node);
    else if (isMap(node)) node.items = expandPairs(node, depth + 1);
    else node.items = node.items.map((item) => expand(item, depth + 1));
    if (node.anchor) anchors.set(node.anchor, shared(node));
    return node;
  }

  function follow(name: string, offset: number, depth: number): ParsedNode {
    const node = anchors.get(name);
    if (node === undefined) {
      const problem = anchors.has(name)
        ? `the alias *${name} is inside its own anchor, so it would expand for ever`
        : `no anchor &${name} comes before *${name} in this document; quote it if it is text`;
      throw errorAt(offset, problem);
    }
    aliasBytes += sizeOf(node, depth, offset);
    if (aliasBytes <= maxAliasBytes) return node;
    const limit = `${maxAliasBytes / 2 ** 20} MiB`;
    throw errorAt(offset, `aliases make this file too large; they may stand for ${limit} in all`);
  }

  function expandPairs(map: YAMLMap.Parsed, depth: number): Pair[] {
    const pairs = new Map<string, Pair>();
    const timesWritten = new Map<string, number>();
    for (const pair of map.items) {
      const key = expand(pair.key, depth);
      pair.key = key;
      pair.value &&= expand(pair.value, depth);
      if (!isScalar(key) || key.value === null) {
        const fix = map.flow ? "if this is a {{ template }}, render it first" : "quote it";
        throw errorAt(key.range[0], `a key must be text; ${fix}`);
      }
      const name = keyName(key);
      if (name === "<<" && key.type === "PLAIN") {
        // As in kubectl, a merge overrides the keys that were written above it.
        for (const merged of mergedPairs(pair)) pairs.set(keyName(merged.key), merged);
        continue;
      }
      const earlier = timesWritten.get(name) ?? 0;
      if (earlier === 1) onRepeatedKey(key.range[0], name);
      timesWritten.set(name, earlier + 1);
      pairs.set(name, pair);
    }
    return [...pairs.values()];
  }

  return (root) => {
    anchors.clear();
    return expand(root, 0);
  };
}

/** Its aliases get one value between them, so a small file stays small in memory. */
function shared(node: ParsedNode): ParsedNode {
  const value: unknown = node.toJSON();
  return Object.assign(node, { toJSON: () => value });
}

export function keyName(key: ParsedNode): string {
  return String(key.toJSON());
}

function mergedPairs({ key, value }: Pair): Pair[] {
  return (isSeq<ParsedNode>(value) ? value.items.toReversed() : [value]).flatMap((map) => {
    if (isMap<ParsedNode, ParsedNode | null>(map)) return map.items;
    throw errorAt(key.range[0], "<< takes a mapping or a list of mappings");
  });
}

/** Roughly its size as JSON. Refuses the alias at `offset` if that nests it too deeply. */
function sizeOf(node: ParsedNode | null, depth: number, offset: number): number {
  checkDepth(depth, offset);
  const inner = (child: ParsedNode | null): number => sizeOf(child, depth + 1, offset);
  if (isSeq(node)) return node.items.reduce((sum, item) => sum + 1 + inner(item), 2);
  if (!isMap(node)) return (node?.source.length ?? 1) + 3;
  return node.items.reduce((sum, { key, value }) => sum + keyName(key).length + inner(value), 2);
}

function jsonValue({ value, source, range }: Scalar.Parsed): unknown {
  if (Buffer.isBuffer(value)) return value.toString();
  if (typeof value !== "number") return value;
  if (/\.(inf|nan)$/i.test(source)) {
    throw errorAt(range[0], `Kubernetes has no number ${source}; quote it if it is text`);
  }
  // What only looks like a number, such as `.` or `12e999`, is text. JSON has no -0.
  return Number.isFinite(value) ? value || 0 : source;
}
