import { stepTaken } from "./effort.ts";
import { sameInputs } from "./memo.ts";

const width = 16;

export interface FoldResult {
  /** When the summary goes stale although nothing has changed. */
  readonly wakeAt?: number;
}

export interface Fold<T, S extends FoldResult> {
  /** Where it is remembered. Each place is meant for one kind of fold of an array. */
  readonly memo?: "plan" | "sizes";
  /** Everything that `leaf` reads besides its arguments and the time, compared by identity. */
  readonly inputs: readonly unknown[];
  readonly now: number;
  leaf(value: T, index: number): S;
  merge(parts: readonly S[]): S;
}

interface Node<T> {
  readonly size: number;
  readonly value?: T;
  readonly children?: readonly (Node<T> | undefined)[];
  plan?: Remembered;
  sizes?: Remembered;
}

interface Remembered {
  readonly inputs: readonly unknown[];
  readonly result: FoldResult;
}

/**
 * An immutable sparse array that remembers its last fold in every subtree. An edit copies one path,
 * so folding again costs O(log n): this is what makes planning incremental while it stays pure.
 */
export class SparseArray<T> {
  static readonly empty = new SparseArray<never>(undefined, 1);

  readonly #root: Node<T> | undefined;
  /** How many indices the root covers: a power of `width`. */
  readonly #span: number;

  private constructor(root: Node<T> | undefined, span: number) {
    this.#root = root;
    this.#span = span;
  }

  get size(): number {
    return this.#root?.size ?? 0;
  }

  get(index: number): T | undefined {
    if (index >= this.#span) return undefined;
    let node = this.#root;
    for (let span = this.#span / width; span >= 1 && node; span /= width) {
      node = node.children?.[Math.floor(index / span) % width];
    }
    return node?.value;
  }

  /** `undefined` empties the slot. */
  with<U>(this: SparseArray<U>, index: number, value: U | undefined): SparseArray<U> {
    let root = this.#root;
    let span = this.#span;
    for (; index >= span; span *= width) root = root && { size: root.size, children: [root] };
    return new SparseArray(replace(root, span, index, value), span);
  }

  /** In index order. */
  values(): T[] {
    return collect(this.#root, []);
  }

  /** The empty indices below `end`, in order. Full subtrees are skipped. */
  *vacancies(end: number): Generator<number, void> {
    yield* vacanciesOf(this.#root, 0, this.#span, end);
    for (let index = this.#span; index < end; index++) yield index;
  }

  fold<S extends FoldResult>(fold: Fold<T, S>): S {
    return this.#root ? foldNode(this.#root, 0, this.#span, fold) : fold.merge([]);
  }
}

function replace<T>(
  node: Node<T> | undefined,
  span: number,
  index: number,
  value: T | undefined,
): Node<T> | undefined {
  if (span === 1) return value === undefined ? undefined : { size: 1, value };
  const childSpan = span / width;
  const position = Math.floor(index / childSpan);
  const children = [...(node?.children ?? [])];
  const before = children[position];
  const after = replace(before, childSpan, index % childSpan, value);
  children[position] = after;
  const size = (node?.size ?? 0) - (before?.size ?? 0) + (after?.size ?? 0);
  return size === 0 ? undefined : { size, children };
}

function collect<T>(node: Node<T> | undefined, values: T[]): T[] {
  if (node?.value !== undefined) values.push(node.value);
  if (node?.children) for (const child of node.children) collect(child, values);
  return values;
}

function* vacanciesOf<T>(
  node: Node<T> | undefined,
  start: number,
  span: number,
  end: number,
): Generator<number, void> {
  if (!node) {
    for (let index = start; index < Math.min(start + span, end); index++) yield index;
    return;
  }
  if (node.size === span) return;
  const childSpan = span / width;
  for (let position = 0; position < width && start + position * childSpan < end; position++) {
    const child = node.children?.[position];
    if (child?.size === childSpan) continue;
    yield* vacanciesOf(child, start + position * childSpan, childSpan, end);
  }
}

function foldNode<T, S extends FoldResult>(
  node: Node<T>,
  start: number,
  span: number,
  fold: Fold<T, S>,
): S {
  const place = fold.memo ?? "plan";
  const memo = node[place];
  if (memo && sameInputs(memo.inputs, fold.inputs)) {
    if (fold.now < (memo.result.wakeAt ?? Infinity)) return memo.result as S;
  }
  const parts: S[] = node.value === undefined ? [] : [fold.leaf(node.value, start)];
  node.children?.forEach((child, position) => {
    if (child) parts.push(foldNode(child, start + (position * span) / width, span / width, fold));
  });
  const result = (parts.length === 1 ? parts[0] : undefined) ?? fold.merge(parts);
  node[place] = { inputs: fold.inputs, result };
  if (node.value !== undefined) stepTaken();
  return result;
}
