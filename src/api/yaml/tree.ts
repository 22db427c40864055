import { isAlias, isMap, isScalar, type ParsedNode, type Scalar, type YAMLMap } from "yaml";
import { isObject } from "../json.ts";
import { deepestNesting, type Reading } from "./reading.ts";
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
  /** A mapping's. */
  readonly fields?: ReadonlyMap<string, Tree>;
  /** A list's. */
  readonly items?: readonly Tree[];
}

/** Turns one parsed YAML document into JSON data, in time proportional to its text. */
export function treeOf(root: ParsedNode, reading: Reading): Tree {
  /** Undefined while the anchored node is still being read. */
  const anchors = new Map<string, Tree | undefined>();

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
    if (tree.depth > deepestNesting) throw reading.tooDeep(offset);
    if (node.anchor) anchors.set(node.anchor, tree);
    return tree;
  }

  function expand(name: string, offset: number): Tree {
    const tree = anchors.get(name);
    if (tree === undefined) {
      const problem = anchors.has(name)
        ? `the alias *${name} is inside its own anchor, so it would expand for ever`
        : `no anchor &${name} comes before *${name} in this document; quote it if it is text`;
      throw reading.refusal(offset, problem);
    }
    reading.countExpansion(offset, tree.size);
    return tree;
  }

  function readScalar(node: Scalar.Parsed, offset: number): Tree {
    const value = scalarValue(node);
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw reading.refusal(
        offset,
        `Kubernetes has no number ${node.source}; quote it if it is text`,
      );
    }
    return { value, offset, size: node.source.length + 3, depth: 0 };
  }

  function readMap(node: YAMLMap.Parsed, offset: number): Tree {
    const fields = new Map<string, Tree>();
    const written = new Map<string, number>();
    for (const pair of node.items) {
      const key = read(pair.key, offset);
      const tree = read(pair.value, key.offset);
      if (key.value === "<<" && isScalar(pair.key) && pair.key.type === "PLAIN") {
        // As in kubectl, a merge overrides the keys that were written above it.
        for (const [name, field] of mergedFields(tree, key.offset)) fields.set(name, field);
        continue;
      }
      if (typeof key.value === "object") throw reading.refusal(key.offset, keyProblem(node));
      const name = String(key.value);
      const earlier = written.get(name) ?? 0;
      if (earlier === 1) reading.repeat(key.offset, name);
      written.set(name, earlier + 1);
      fields.set(name, keyed(tree, key.offset));
    }
    return mapping(offset, fields);
  }

  function mergedFields(tree: Tree, offset: number): (readonly [string, Tree])[] {
    const maps = tree.items?.toReversed() ?? [tree];
    if (!maps.every(({ value }) => isObject(value))) {
      throw reading.refusal(offset, "<< takes a mapping or a list of mappings");
    }
    return maps.flatMap((map) => [...(map.fields ?? [])]);
  }

  return read(root, 0);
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

/** Spelt out, since a spread takes several times the time and memory. */
function keyed({ value, offset, size, depth, fields, items }: Tree, keyOffset: number): Tree {
  return { value, offset, size, depth, fields, items, keyOffset };
}

function list(offset: number, items: readonly Tree[]): Tree {
  let [size, depth] = [2, 0];
  for (const item of items) {
    size += 1 + item.size;
    depth = Math.max(depth, item.depth + 1);
  }
  return { value: items.map((item) => item.value), offset, size, depth, items };
}

function mapping(offset: number, fields: ReadonlyMap<string, Tree>): Tree {
  const entries: [string, unknown][] = [];
  let [size, depth] = [2, 0];
  for (const [name, field] of fields) {
    entries.push([name, field.value]);
    size += name.length + field.size;
    depth = Math.max(depth, field.depth + 1);
  }
  return { value: Object.fromEntries(entries), offset, size, depth, fields };
}
