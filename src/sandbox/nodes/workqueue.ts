export interface Workqueue<T> {
  /** Runs the task for this item soon, or once more after the run that is under way. */
  add(item: T): void;
  stop(): void;
}

/** Runs at most `width` tasks at once, and never two for one item. Tasks must not reject. */
export function createWorkqueue<T>(width: number, task: (item: T) => Promise<void>): Workqueue<T> {
  const waiting = new Set<T>();
  const running = new Set<T>();
  let stopped = false;

  function fill(): void {
    for (const item of waiting) {
      if (stopped || running.size >= width) return;
      if (running.has(item)) continue;
      waiting.delete(item);
      running.add(item);
      void task(item).finally(() => {
        running.delete(item);
        fill();
      });
    }
  }

  return {
    add(item) {
      waiting.add(item);
      fill();
    },
    stop() {
      stopped = true;
    },
  };
}
