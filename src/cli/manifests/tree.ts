import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { isObject } from "../../api/json.ts";
import { ManifestError, type Position } from "./position.ts";
import { plainScalar } from "./scalars.ts";

/** A value, and where in the text it and its parts were written. Aliases share their anchor's. */
export interface Tree {
  readonly value: unknown;
  readonly offset: number;
  /** Where the key that it is the value of starts. */
  readonly keyOffset?: number;
  /** Roughly its size as JSON, with aliases expanded. */
  readonly size: number;
  readonly depth: number;
  /** By key or index. */
  readonly children?: ReadonlyMap<string, Tree>;
}

export interface Reading {
  positionAt(offset: number): Position;
  warn(offset: number, message: string): void;
  /** How many more bytes aliases may stand for. One budget serves a whole file. */
  expansionLeft: number;
}

export const deepestNesting = 200;

/** Turns one parsed YAML document into JSON data, in time proportional to its text. */
export function treeOf(root: ParsedNode, reading: Reading): Tree {
  /** Undefined while the anchored node is still being read. */
  const anchors = new Map<string, Tree | undefined>();
  const refusal = (offset: number, problem: string): ManifestError =>
    new ManifestError(reading.positionAt(offset), problem);

  function read(node: ParsedNode | null, fallbackOffset: number): Tree {
    if (node === null) return { value: null, offset: fallbackOffset, size: 4, depth: 0 };
    const [offset] = node.range;
    if (isAlias(node)) return expand(node.source, offset);
    if (node.anchor) anchors.set(node.anchor, undefined);
    let tree: Tree;
    if (isScalar(node)) tree = readScalar(node, offset);
    else if (isMap(node)) tree = readMap(node, offset);
    else
      tree = list(
        offset,
        node.items.map((item) => read(item, offset)),
      );
    if (tree.depth > deepestNesting) throw refusal(offset, "this is nested too deeply");
    if (node.anchor) anchors.set(node.anchor, tree);
    return tree;
  }

  function expand(name: string, offset: number): Tree {
    const tree = anchors.get(name);
    if (tree === undefined) {
      const problem = anchors.has(name)
        ? `the alias *${name} is inside its own anchor, so it would expand for ever`
        : `no anchor &${name} comes before *${name} in this document; quote it if it is text`;
      throw refusal(offset, problem);
    }
    reading.expansionLeft -= tree.size;
    if (reading.expansionLeft < 0) throw refusal(offset, "aliases make this file too large");
    return tree;
  }

  function readScalar(node: Scalar.Parsed, offset: number): Tree {
    const value = scalarValue(node);
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw refusal(offset, `Kubernetes has no number ${node.source}; quote it if it is text`);
    }
    return { value, offset, size: node.source.length + 3, depth: 0 };
  }

  function readMap(node: YAMLMap.Parsed, offset: number): Tree {
    const fields = new Map<string, Tree>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const key = read(pair.key, offset);
      const tree = read(pair.value, key.offset);
      if (key.value === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        // As in kubectl, a merge overrides the keys that were written above it.
        for (const [name, field] of mergedFields(tree, key.offset)) fields.set(name, field);
        continue;
      }
      if (typeof key.value === "object") throw refusal(key.offset, keyProblem(node));
      const name = String(key.value);
      if (written.has(name)) reading.warn(key.offset, `"${name}" is repeated; the last one counts`);
      written.add(name);
      fields.set(name, { ...tree, keyOffset: key.offset });
    }
    const entries = [...fields].map(([name, field]) => [name, field.value]);
    return branch(Object.fromEntries(entries), offset, fields);
  }

  function mergedFields(tree: Tree, offset: number): (readonly [string, Tree])[] {
    const maps = Array.isArray(tree.value) ? childrenOf(tree).reverse() : [tree];
    if (!maps.every(({ value }) => isObject(value))) {
      throw refusal(offset, "<< takes a mapping or a list of mappings");
    }
    return maps.flatMap((map) => [...(map.children ?? [])]);
  }

  return read(root, 0);
}

export function childrenOf(tree: Tree | undefined): Tree[] {
  return [...(tree?.children?.values() ?? [])];
}

function keyProblem(map: YAMLMap.Parsed): string {
  return map.flow
    ? "a key must be text; if this is a {{ template }}, render it first"
    : "a key must be text; quote it";
}

function scalarValue({ tag, type, source }: Scalar.Parsed): unknown {
  const name = tag?.replace("tag:yaml.org,2002:", "");
  if (name === "binary") return Buffer.from(source, "base64").toString();
  const resolves = name === undefined ? type === "PLAIN" : /^(int|float|bool|null)$/.test(name);
  return resolves ? plainScalar(source) : source;
}

function list(offset: number, items: readonly Tree[]): Tree {
  const children = new Map(items.map((item, index) => [String(index), item]));
  return branch(
    items.map((item) => item.value),
    offset,
    children,
  );
}

function branch(value: unknown, offset: number, children: ReadonlyMap<string, Tree>): Tree {
  let [size, depth] = [2, 0];
  for (const [name, child] of children) {
    size += name.length + child.size;
    depth = Math.max(depth, child.depth + 1);
  }
  return { value, offset, size, depth, children };
}
