/** YAML that keeps the comments and the spelling of what came from a file. */
import {
  Document,
  isScalar,
  type Node,
  Pair,
  Scalar,
  type ScalarTag,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import { canonicalJson } from "../../api/json.ts";
import { readYaml, type Spelling } from "../../api/yaml/read.ts";
import { formatData, plainWords } from "../manifests/format.ts";
import { type Origin, type Part, partsIn, rootOf } from "./origins.ts";

/** Text that kubectl reads back as `object`, and that can't drive a terminal. */
export function formatAsWritten(object: object): string {
  const document = new Document(null, { version: "1.1", compat: "core", customTags: [asWritten] });
  const root = rootOf(object);
  document.contents = nodeOf(root, spellingOf(root.origin));
  const text = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return readsAs(text, object) ? text : formatData(JSON.parse(JSON.stringify(object)), "yaml");
}

/** A spelling can mean something else in its new place, such as an alias's among braces. */
function readsAs(text: string, object: object): boolean {
  if (/[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/u.test(text)) return false;
  try {
    const errorAt = (): Error => new SyntaxError();
    const [read] = readYaml(text, { maxTokens: Infinity, maxAliasBytes: 0, errorAt });
    return canonicalJson(read?.value) === canonicalJson(object);
  } catch {
    return false;
  }
}

/** JSON's quotes and braces are not worth keeping. */
function spellingOf(origin: Origin | undefined): Spelling | undefined {
  const spelling = origin?.source.spellingAt?.(origin.path.map(String));
  return spelling && !/^\s*\{/.test(spelling.text) ? spelling : undefined;
}

function nodeOf(part: Part, spelling: Spelling | undefined): Node {
  const { value } = part;
  const old = spelling?.node;
  if (typeof value !== "object" || value === null) return scalarOf(value, old, spelling?.text);
  const node = Array.isArray(value) ? new YAMLSeq() : new YAMLMap();
  for (const [key, inner] of partsIn(part)) {
    const written = spellingOf(inner.origin);
    const child = nodeOf(inner, written);
    if (node instanceof YAMLMap) {
      node.items.push(new Pair(scalarOf(key, written?.key, written?.text), child));
    } else {
      const comments = [written?.key?.commentBefore, child.commentBefore].filter(Boolean);
      node.items.push(Object.assign(child, { commentBefore: comments.join("\n") }));
    }
  }
  const isFlat = node.items.every((it) => isScalar(it instanceof Pair ? it.value : it));
  return Object.assign(node, commentsOf(old), { flow: isFlat && old && "flow" in old && old.flow });
}

function scalarOf(value: unknown, old: Node | null | undefined, text = ""): Scalar {
  const written = isScalar(old) && old.value === value ? verbatim(old, text) : undefined;
  const scalar = Object.assign(new Scalar(written ?? value), commentsOf(old));
  // The comment of a block is on its first line, and so part of its text.
  if (written && /^[|>]/.test(written.lines[0] ?? "")) scalar.comment = undefined;
  if (!written && typeof value === "string" && !plainWords.test(value)) {
    scalar.type = value.includes("\n") ? Scalar.BLOCK_LITERAL : Scalar.QUOTE_DOUBLE;
  }
  return scalar;
}

function commentsOf(old: Node | null | undefined): Pick<Node, "comment" | "commentBefore"> {
  return { comment: old?.comment, commentBefore: old?.commentBefore };
}

/** A scalar's text, without the indent of its later lines. */
class Verbatim {
  readonly lines: readonly string[];

  constructor(lines: readonly string[]) {
    this.lines = lines;
  }
}

function verbatim({ range, tag }: Scalar, text: string): Verbatim | undefined {
  const [first = "", ...rest] = text.slice(range?.[0], range?.[1]).replace(/\n+$/, "").split("\n");
  // A block that states its indent, or keeps its last line ends, can't be moved as text.
  if (!range || tag || first === "" || /^[|>]-?[\d+]/.test(first)) return undefined;
  const indents = rest.filter((line) => line.trim()).map((line) => line.search(/[^ ]/));
  const indent = indents.reduce((a, b) => Math.min(a, b), Infinity);
  return new Verbatim([first, ...rest.map((line) => line.slice(indent))]);
}

const asWritten: ScalarTag = {
  tag: "!verbatim",
  default: true,
  identify: (value) => value instanceof Verbatim,
  resolve: (text) => text,
  stringify: ({ value }, { indent }) =>
    (value as Verbatim).lines.map((line, index) => (index && line ? indent : "") + line).join("\n"),
};
