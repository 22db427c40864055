export type ScalarValue = string | number | boolean | null;

const words = new Map<string, ScalarValue>([
  ...spellings(true, "y", "yes", "true", "on"),
  ...spellings(false, "n", "no", "false", "off"),
  ...spellings(null, "null", "~", ""),
  ...[".nan", ".NaN", ".NAN"].map((word) => [word, Number.NaN] as const),
]);

function spellings(value: ScalarValue, ...lower: string[]): (readonly [string, ScalarValue])[] {
  return lower
    .flatMap((word) => [word, word.toUpperCase(), word.charAt(0).toUpperCase() + word.slice(1)])
    .map((word) => [word, value]);
}

/**
 * The value of an unquoted scalar, as kubectl reads it: YAML 1.1 with its `yes`, `off` and `0644`,
 * but without dates and base 60, so `2025-01-01` and `80:80` stay text.
 */
export function plainScalar(text: string): ScalarValue {
  const word = words.get(text);
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text)) return text;
  if (/^[-+]?\.(inf|Inf|INF)$/.test(text)) return Number.POSITIVE_INFINITY;
  const digits = text.replace(/^[-+]|_/g, "");
  const magnitude = /^0[0-7]+$/.test(digits) ? Number.parseInt(digits, 8) : unsigned(digits);
  if (!Number.isFinite(magnitude)) return text;
  return text.startsWith("-") && magnitude !== 0 ? -magnitude : magnitude;
}

function unsigned(digits: string): number {
  const isNumber = /^(0x[\da-f]+|0o[0-7]+|0b[01]+|(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?)$/i.test(digits);
  return isNumber ? Number(digits) : Number.NaN;
}
