import { type ErrorCode, type YAMLError, YAMLParseError } from "yaml";

export function errorAt(offset: number, problem: string): YAMLError {
  return new YAMLParseError([offset, offset], "IMPOSSIBLE", problem);
}

/** What comes along when a file is copied from a page, by the look of the line. */
const pasteMistakes: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "this is a Markdown code fence; remove it, and the one at the end"],
  [/^\s*\/[/*]/, "JSON has no comments, and YAML's start with #"],
  [/\u00a0/, "this line has a no-break space; replace it with a plain one"],
];

const explanations: Readonly<Partial<Record<ErrorCode, string>>> = {
  TAB_AS_INDENT: "YAML cannot be indented with tabs; use spaces",
  BLOCK_AS_IMPLICIT_KEY:
    'a mapping cannot start here; check the indentation, or quote a value that contains ": "',
  MULTILINE_IMPLICIT_KEY: 'this is not a "key: value" line; check its colon and indentation',
};

/** A syntax error with its likely cause, which the parser's own words often hide. */
export function explained({ code, message, pos: [offset] }: YAMLError, text: string): YAMLError {
  const [line = ""] = text.slice(text.slice(0, offset).lastIndexOf("\n") + 1).split("\n", 1);
  const mistake = pasteMistakes.find(([pattern]) => pattern.test(line))?.[1];
  // The parser's message may quote a token of any length.
  const original = message.charAt(0).toLowerCase() + message.slice(1, 200);
  return errorAt(offset, mistake ?? explanations[code] ?? original);
}
