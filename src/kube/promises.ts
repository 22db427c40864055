import type { Clock } from "./clock.ts";

/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<T = void>(): { readonly promise: Promise<T>; resolve(value: T): void } {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Waits for `work`, but no longer than `milliseconds`. */
export function within(clock: Clock, milliseconds: number, work: Promise<void>): Promise<void> {
  return new Promise((resolve) => {
    const cancel = clock.after(milliseconds, resolve);
    void work.finally(() => {
      cancel();
      resolve();
    });
  });
}
