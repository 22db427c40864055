import type { Component } from "./component.ts";

/** Each step leaves a gang behind for as long as its pods live. */
const mostSteps = 32;

export interface Quotas {
  /** For each component: how many units must go before the next step, and how many go in it. */
  readonly extras: readonly number[];
  readonly minimums: readonly number[];
}

export type Size = Pick<Component, "desired" | "minimum" | "grouped">;

/**
 * The next move towards retiring a version of which each component has `left` units. Steps are
 * spread evenly over each component, and the last one ends them all together.
 */
export function nextMove(sizes: readonly Size[], left: readonly number[]): Quotas {
  const alone = sizes.length === 1 && !sizes[0]?.grouped;
  const fits = sizes.map(({ desired, minimum }) => Math.floor(desired / minimum));
  const steps = alone ? 0 : Math.max(2, Math.min(mostSteps, ...fits));
  for (let step = 0; step < steps; step++) {
    const ahead = sizes.map(({ desired, minimum }, index) => {
      const start = Math.floor(((desired - minimum) * step) / (steps - 1));
      return { minimum, toStart: start - (desired - (left[index] ?? 0)) };
    });
    if (ahead.every(({ minimum, toStart }) => toStart + minimum <= 0)) continue;
    return {
      extras: ahead.map(({ toStart }) => Math.max(0, toStart)),
      minimums: ahead.map(({ minimum, toStart }) => Math.max(0, minimum + Math.min(0, toStart))),
    };
  }
  return { extras: left, minimums: [] };
}
