import { Composer, CST, type Document, type ErrorCode, Lexer, Parser, type YAMLError } from "yaml";
import { deepestNesting, mostEntries, type Reading } from "./reading.ts";
import { strayAt } from "./strays.ts";
import { type Tree, treeOf } from "./tree.ts";

/** The documents of a YAML stream, or the objects of a JSON one. Empty documents are left out. */
export function* documentsIn(reading: Reading): Iterable<Tree> {
  const spans = jsonObjects(reading.text) ?? [[0, reading.text.length]];
  // Lexing is cheap, so a file with too many tokens is refused before any of it is parsed.
  const parts = spans.map(([start, end]) => ({ start, lexemes: lex(start, end, reading) }));
  for (const { start, lexemes } of parts) {
    for (const { contents } of compose(parse(lexemes, start, reading), reading)) {
      const tree = contents && treeOf(contents, reading);
      if (tree && tree.value !== null) yield tree;
    }
  }
}

/** What the lexer adds to the text, to steer the parser. */
const markers: ReadonlySet<string> = new Set([CST.SCALAR, CST.DOCUMENT, CST.FLOW_END]);

/** Each may start a collection or an entry, which costs several times what another token does. */
const openers: ReadonlySet<string> = new Set("[{-?,");

function lex(start: number, end: number, reading: Reading): string[] {
  const lexemes: string[] = [];
  let offset = start;
  for (const lexeme of new Lexer().lex(reading.text.slice(start, end))) {
    lexemes.push(lexeme);
    if (lexeme === "" || markers.has(lexeme)) continue;
    reading.countToken(offset, openers.has(lexeme));
    offset += lexeme.length;
  }
  return lexemes;
}

/** Ends at the first error, where the parser would go on to report every token that follows. */
function* parse(lexemes: readonly string[], start: number, reading: Reading): Iterable<CST.Token> {
  const parser = new Parser();
  parser.offset = start;
  for (const lexeme of lexemes) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    if (parser.stack.length > deepestNesting) throw reading.tooDeep(parser.offset);
    const open = parser.stack.at(-1);
    // The parser opens an entry ahead, for the comments that may follow the last.
    if (CST.isCollection(open) && open.items.length > mostEntries + 1) {
      throw reading.pastLimit(
        open.offset,
        mostEntries,
        "entries in one list or mapping",
        "split it up",
      );
    }
  }
  yield* parser.end();
}

function* compose(tokens: Iterable<CST.Token>, reading: Reading): Iterable<Document.Parsed> {
  // Scalars stay text here: `tree.ts` resolves them and the aliases as kubectl does.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  keepFirstError(composer);
  for (const document of composer.compose(tokens, true, reading.text.length)) {
    const [error] = document.errors;
    if (error) {
      const [offset] = error.pos;
      throw reading.refusal(offset, strayAt(reading.text, offset) ?? explain(error));
    }
    reading.countDocument(document.range[0]);
    yield document;
  }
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

/** The start and end of each object, if the text is JSON objects in a row, as `jq` prints them. */
function jsonObjects(text: string): [number, number][] | undefined {
  const spans: [number, number][] = [];
  let [depth, start, inString] = [0, 0, false];
  for (let index = 0; index < text.length; index++) {
    const character = text.charAt(index);
    if (inString) {
      if (character === "\\") index++;
      inString = character !== '"';
    } else if (character === "{") {
      if (depth++ === 0) start = index;
    } else if (depth === 0) {
      if (character.trim() !== "") return undefined;
    } else if (character === "}") {
      if (--depth === 0) spans.push([start, index + 1]);
    } else inString = character === '"';
  }
  return depth === 0 ? spans : undefined;
}

const explanations: Readonly<Partial<Record<ErrorCode, string>>> = {
  TAB_AS_INDENT: "YAML cannot be indented with tabs; use spaces",
  BLOCK_AS_IMPLICIT_KEY:
    'a mapping cannot start here; check the indentation, or quote a value that contains ": "',
  MULTILINE_IMPLICIT_KEY: 'this is not a "key: value" line; check its colon and indentation',
};

/** The library's message may quote a token of any length. */
function explain({ code, message }: YAMLError): string {
  return explanations[code] ?? message.charAt(0).toLowerCase() + message.slice(1, 200);
}
