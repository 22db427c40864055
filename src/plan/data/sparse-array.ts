import type { Indices } from "./indices.ts";

const width = 16;

/** A leaf has a value, and any other node has children. */
export interface ArrayNode<T> {
  /** The first index that it covers. */
  readonly start: number;
  readonly size: number;
  readonly value?: T;
  readonly children?: readonly (ArrayNode<T> | undefined)[];
}

/** An immutable sparse array, as a radix tree. An edit copies one path, and shares the rest. */
export class SparseArray<T> {
  static readonly empty = new SparseArray<never>(undefined, 1);

  readonly root: ArrayNode<T> | undefined;
  /** How many indices the root covers: a power of `width`. */
  readonly #span: number;

  private constructor(root: ArrayNode<T> | undefined, span: number) {
    this.root = root;
    this.#span = span;
  }

  get size(): number {
    return this.root?.size ?? 0;
  }

  /** One more than the highest index that has a value. */
  get end(): number {
    let node = this.root;
    while (node?.children) node = node.children.findLast((child) => child !== undefined);
    return node ? node.start + 1 : 0;
  }

  get(index: number): T | undefined {
    if (index >= this.#span) return undefined;
    let node = this.root;
    for (let span = this.#span / width; span >= 1 && node; span /= width) {
      node = node.children?.[Math.floor(index / span) % width];
    }
    return node?.value;
  }

  /** `undefined` empties the index. */
  with<U>(this: SparseArray<U>, index: number, value: U | undefined): SparseArray<U> {
    let root = this.root;
    let span = this.#span;
    for (; index >= span; span *= width) {
      root = root && { start: 0, size: root.size, children: [root] };
    }
    return new SparseArray(replace(root, span, index, value), span);
  }

  /** In index order. */
  values(): T[] {
    return collect(this.root, []);
  }

  /** Those at `index` and above, in order. Lower subtrees are skipped. */
  valuesFrom(index: number): T[] {
    const visit = (node: ArrayNode<T> | undefined, span: number): T[] => {
      if (!node || node.start + span <= index) return [];
      if (node.start >= index) return collect(node, []);
      return node.children?.flatMap((child) => visit(child, span / width)) ?? [];
    };
    return visit(this.root, this.#span);
  }

  /** The empty indices below `end`, in order. Full subtrees are skipped. */
  *vacancies(end: number, from = 0): Generator<number, void> {
    yield* vacanciesOf(this.root, 0, this.#span, from, end);
    for (let index = Math.max(from, this.#span); index < end; index++) yield index;
  }

  *vacanciesAmong(indices: Indices): Generator<number, void> {
    for (const { start, end } of indices.runs()) yield* this.vacancies(end, start);
  }
}

function replace<T>(
  node: ArrayNode<T> | undefined,
  span: number,
  index: number,
  value: T | undefined,
): ArrayNode<T> | undefined {
  if (span === 1) return value === undefined ? undefined : { start: index, size: 1, value };
  const childSpan = span / width;
  const position = Math.floor(index / childSpan) % width;
  const children = [...(node?.children ?? [])];
  const before = children[position];
  const after = replace(before, childSpan, index, value);
  children[position] = after;
  const size = (node?.size ?? 0) - (before?.size ?? 0) + (after?.size ?? 0);
  return size === 0 ? undefined : { start: index - (index % span), size, children };
}

function collect<T>(node: ArrayNode<T> | undefined, values: T[]): T[] {
  if (node?.value !== undefined) values.push(node.value);
  if (node?.children) for (const child of node.children) collect(child, values);
  return values;
}

function* vacanciesOf<T>(
  node: ArrayNode<T> | undefined,
  start: number,
  span: number,
  from: number,
  end: number,
): Generator<number, void> {
  if (!node) {
    for (let index = Math.max(start, from); index < Math.min(start + span, end); index++)
      yield index;
    return;
  }
  if (node.size === span || start + span <= from) return;
  const childSpan = span / width;
  for (let position = 0; position < width && start + position * childSpan < end; position++) {
    const child = node.children?.[position];
    if (child?.size === childSpan) continue;
    yield* vacanciesOf(child, start + position * childSpan, childSpan, from, end);
  }
}
