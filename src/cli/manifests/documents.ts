import { Composer, type CST, type Document, Lexer, Parser, type YAMLError } from "yaml";
import { strayAt } from "../../api/yaml-strays.ts";
import { ManifestError } from "./position.ts";
import { deepestNesting, type Reading, type Tree, treeOf } from "./tree.ts";

/** The documents of a YAML stream, or the objects of a JSON one. Empty documents are left out. */
export function* documentsIn(text: string, reading: Reading): Iterable<Tree> {
  for (const [start, end] of jsonObjects(text) ?? [[0, text.length]]) {
    for (const document of parse(text.slice(start, end), start, reading)) {
      const [error] = document.errors;
      if (error) throw new ManifestError(reading.positionAt(error.pos[0]), explain(error, text));
      const tree = document.contents && treeOf(document.contents, reading);
      if (tree && tree.value !== null) yield tree;
    }
  }
}

function parse(text: string, start: number, reading: Reading): Iterable<Document.Parsed> {
  const parser = new Parser();
  parser.offset = start;
  // Scalars stay text here: `tree.ts` resolves them and the aliases as kubectl does.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  return composer.compose(tokens(text, parser, reading));
}

function* tokens(text: string, parser: Parser, reading: Reading): Iterable<CST.Token> {
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > deepestNesting) {
      throw new ManifestError(reading.positionAt(parser.offset), "this is nested too deeply");
    }
  }
  yield* parser.end();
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

const explanations: Readonly<Partial<Record<YAMLError["code"], string>>> = {
  TAB_AS_INDENT: "YAML cannot be indented with tabs; use spaces",
  BLOCK_AS_IMPLICIT_KEY:
    'a mapping cannot start here; check the indentation, or quote a value that contains ": "',
  MULTILINE_IMPLICIT_KEY: 'this is not a "key: value" line; check its colon and indentation',
};

function explain({ code, message, pos: [offset] }: YAMLError, text: string): string {
  const plain = message.charAt(0).toLowerCase() + message.slice(1);
  return strayAt(text, offset) ?? explanations[code] ?? plain;
}
