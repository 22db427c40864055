/** An amount as Kubernetes writes it: `500m`, `1Gi`, `1e3`, or a bare number. */
export type Quantity = string | number;

export const quantityPattern =
  /^([+-]?)([0-9]+(?:\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$/;

/** Powers of 1000, from -3. */
const decimalSuffixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/** Powers of 1024, from 0. */
const binarySuffixes = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const nanosPerUnit = 10n ** 9n;
/** Keeps the arithmetic cheap whatever the input. Real amounts fit in 64 bits. */
const mostDigits = 64;

type Notation = "decimal" | "binary" | "exponent";

interface Amount {
  readonly nanos: bigint;
  readonly notation: Notation;
}

function read(quantity: unknown): Amount | undefined {
  if (typeof quantity !== "string" && typeof quantity !== "number") return undefined;
  const text = String(quantity);
  const match = text.length <= mostDigits ? quantityPattern.exec(text) : null;
  if (!match) return undefined;
  const [, sign, digits = "", suffix = ""] = match;
  const [whole, fraction = ""] = digits.split(".");
  let nanos = BigInt(whole + fraction);
  let power = 9 - fraction.length;
  let notation: Notation = "decimal";
  if (decimalSuffixes.includes(suffix)) {
    power += 3 * (decimalSuffixes.indexOf(suffix) - 3);
  } else if (binarySuffixes.includes(suffix)) {
    nanos *= 1024n ** BigInt(binarySuffixes.indexOf(suffix));
    notation = "binary";
  } else {
    power += Number(suffix.slice(1));
    notation = "exponent";
  }
  if (Math.abs(power) > mostDigits) return undefined;
  const scale = 10n ** BigInt(Math.abs(power));
  // Kubernetes rounds away from zero, so that asking for something never yields nothing.
  nanos = power >= 0 ? nanos * scale : (nanos + scale - 1n) / scale;
  return { nanos: sign === "-" ? -nanos : nanos, notation };
}

function write({ nanos, notation }: Amount): string {
  if (nanos === 0n) return "0";
  if (nanos < 0n) return `-${write({ nanos: -nanos, notation })}`;
  if (notation === "binary" && nanos % nanosPerUnit === 0n && nanos >= 1024n * nanosPerUnit) {
    const [count, power] = factor(nanos / nanosPerUnit, 1024n, binarySuffixes.length - 1);
    return `${count}${binarySuffixes[power]}`;
  }
  const [count, power] = factor(nanos, 1000n, decimalSuffixes.length - 1);
  if (notation !== "exponent") return `${count}${decimalSuffixes[power]}`;
  return power === 3 ? `${count}` : `${count}e${3 * (power - 3)}`;
}

/** Writes `value` as `count * base ** power`, with the highest power allowed. */
function factor(value: bigint, base: bigint, highest: number): [count: bigint, power: number] {
  let count = value;
  let power = 0;
  for (; power < highest && count % base === 0n; power++) count /= base;
  return [count, power];
}

/** The amount in whole units (cores, bytes), or undefined if it is not a quantity. */
export function parseQuantity(quantity: unknown): number | undefined {
  if (typeof quantity === "string" && /^\d{1,15}$/.test(quantity)) return Number(quantity);
  const amount = read(quantity);
  return amount && Number(`${amount.nanos}e-9`);
}

/** The spelling that Kubernetes stores: `0.5` is `500m`, and `1024Mi` is `1Gi`. */
export function canonicalQuantity(quantity: unknown): string | undefined {
  const amount = read(quantity);
  return amount && write(amount);
}

/** Like `canonicalQuantity`, but equal amounts are spelt alike: `1073741824` is `1Gi` too. */
export function uniqueQuantity(quantity: unknown): string | undefined {
  const amount = read(quantity);
  if (!amount) return undefined;
  const decimal = write({ nanos: amount.nanos, notation: "decimal" });
  const binary = write({ nanos: amount.nanos, notation: "binary" });
  return binary.length < decimal.length ? binary : decimal;
}
