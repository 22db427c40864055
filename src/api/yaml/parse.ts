/** Drives the library's stages one by one, since it has no limits of its own. */

import {
  Composer,
  CST,
  type ErrorCode,
  Lexer,
  type ParsedNode,
  Parser,
  type ScalarTag,
  type Tags,
} from "yaml";
import { errorAt, explained } from "./errors.ts";

const maxDepth = 200;
/** Of one list or mapping, and the documents of a file. */
const maxEntries = 100_000;
const maxOpeners = 600_000;

export function checkDepth(depth: number, offset: number): void {
  if (depth <= maxDepth) return;
  throw errorAt(offset, `this is nested too deeply; the limit is ${maxDepth} levels`);
}

function tooMany(offset: number, max: number, what: string, fix = "split it up"): Error {
  return errorAt(offset, `more than ${max.toLocaleString("en")} ${what}; ${fix}`);
}

/** Go also takes `0o644`, `0X1f` and `!!float 1` for numbers. */
const goNumber: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  test: /^[-+]?(0[box][\da-f_]+|\d+)$/i,
  resolve: (text) => (text.startsWith("-") ? -1 : 1) * Number(text.replace(/[-+_]/g, "")),
};

/** kubectl has YAML 1.1's `yes`, `off` and `0644`, but leaves `2025-01-01` and `80:80` as text. */
function kubectlTags(tags: Tags): Tags {
  const json = /:(map|seq|str|null|bool|int|float|binary)$/;
  const kept = tags.filter(
    (it) => typeof it !== "string" && json.test(it.tag) && it.format !== "TIME",
  );
  return [...kept, goNumber];
}

/** The root of each document of a YAML stream, or each object of a JSON one. */
export function* parseDocuments(text: string, maxTokens: number): Iterable<ParsedNode> {
  const composer = new Composer({
    schema: "yaml-1.1",
    customTags: kubectlTags,
    resolveKnownTags: false,
    uniqueKeys: false,
  });
  keepFirstError(composer);
  let count = 0;
  const tokens = parse(lex(text, maxTokens), /^\s*\{/.test(text));
  for (const document of composer.compose(tokens, true, text.length)) {
    const { errors, range, contents } = document;
    if (errors[0]) throw explained(errors[0], text);
    if (++count > maxEntries) throw tooMany(range[0], maxEntries, "documents in one file");
    if (!contents) continue;
    contents.commentBefore = joined(document.commentBefore, contents.commentBefore);
    contents.comment = joined(contents.comment, document.comment);
    yield contents;
  }
}

function joined(...comments: readonly (string | null | undefined)[]): string | undefined {
  return comments.filter(Boolean).join("\n\n") || undefined;
}

/** What the lexer adds to the text, to steer the parser. */
const markers: ReadonlySet<string> = new Set(["", CST.SCALAR, CST.DOCUMENT, CST.FLOW_END]);

/** Each may start a collection or an entry, which costs several times what another token does. */
const openers: ReadonlySet<string> = new Set("[{-?,");

/** Lexing is cheap, so a file with too many tokens is refused before any of it is parsed. */
function lex(text: string, maxTokens: number): string[] {
  const lexemes: string[] = [];
  let [offset, tokens, opened] = [0, 0, 0];
  for (const lexeme of new Lexer().lex(text)) {
    lexemes.push(lexeme);
    if (markers.has(lexeme)) continue;
    if (++tokens > maxTokens) {
      const what = "tokens (keys, values, indents and punctuation) in one file";
      throw tooMany(offset, maxTokens, what, "make it smaller");
    }
    if (openers.has(lexeme) && ++opened > maxOpeners) {
      throw tooMany(offset, maxOpeners, "opening brackets, dashes and commas in one file");
    }
    offset += lexeme.length;
  }
  return lexemes;
}

/** Ends at the first error, where the parser would go on to report every token that follows. */
function* parse(lexemes: readonly string[], isJson: boolean): Iterable<CST.Token> {
  const parser = new Parser();
  let previous = "";
  for (const lexeme of lexemes) {
    // JSON objects in a row, as `jq` prints them, are a document each.
    if (isJson && previous === "}" && lexeme === "{") {
      yield* parser.end();
      yield* parser.next(CST.DOCUMENT);
    }
    previous = lexeme.trim() || previous;
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    checkDepth(parser.stack.length, parser.offset);
    const open = parser.stack.at(-1);
    // The parser opens an entry ahead, for the comments that may follow the last.
    if (CST.isCollection(open) && open.items.length > maxEntries + 1) {
      throw tooMany(open.offset, maxEntries, "entries in one list or mapping");
    }
  }
  yield* parser.end();
}

type OnError = (source: unknown, code: ErrorCode, message: string, warning?: boolean) => void;

/** The composer has no option for this, and makes an `Error`, with its stack, of every complaint. */
function keepFirstError(composer: Composer): void {
  const hooks = composer as unknown as { onError: OnError };
  const record = hooks.onError;
  let failed = false;
  hooks.onError = (source, code, message, warning) => {
    if (failed || warning) return;
    failed = true;
    record(source, code, message);
  };
}
