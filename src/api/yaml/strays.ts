/** What comes along when a file is copied from a page, by the look of the line. */
const strays: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "this is a Markdown code fence; remove it, and the one at the end"],
  [/^\s*\/[/*]/, "JSON has no comments, and YAML's start with #"],
  [/\u00a0/, "this line has a no-break space; replace it with a plain one"],
];

/** The likely cause of a syntax error at `offset`, where the parser's own words would hide it. */
export function strayAt(text: string, offset: number): string | undefined {
  const [line = ""] = text.slice(text.slice(0, offset).lastIndexOf("\n") + 1).split("\n", 1);
  return strays.find(([pattern]) => pattern.test(line))?.[1];
}
