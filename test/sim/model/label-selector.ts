import type { StringMap } from "../../../src/api/kubernetes/resource.ts";

export type LabelTest = (labels: StringMap | undefined) => boolean;

const commaOutsideParentheses = /,(?![^(]*\))/;
const existence = /^(!?)\s*([\w./-]+)$/;
const equality = /^([\w./-]+)\s*(==?|!=)\s*([\w.-]*)$/;
const membership = /^([\w./-]+)\s+(in|notin)\s*\(([^()]*)\)$/;

/** The test that the API server applies for a `labelSelector`. */
export function parseSelector(selector = ""): LabelTest {
  if (selector.trim() === "") return () => true;
  const tests = selector.split(commaOutsideParentheses).map((term) => parseTerm(term.trim()));
  return (labels) => tests.every((test) => test(labels));
}

function parseTerm(term: string): LabelTest {
  const [, negated, name] = existence.exec(term) ?? [];
  if (name !== undefined)
    return (labels) => Object.hasOwn(labels ?? {}, name) !== (negated === "!");

  const [, key, operator, list] = equality.exec(term) ?? membership.exec(term) ?? [];
  if (key === undefined || list === undefined) {
    throw new Error(`${JSON.stringify(term)} is not a label selector such as "app=web"`);
  }
  const values = new Set<string | undefined>(list.split(",").map((value) => value.trim()));
  const wanted = operator !== "!=" && operator !== "notin";
  return (labels) => values.has(labels?.[key]) === wanted;
}
