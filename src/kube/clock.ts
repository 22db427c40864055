export type Cancel = () => void;

/** Time and chance, injected so that the simulator can replay a run from its seed. */
export interface Clock {
  /** Milliseconds since the epoch. It never goes back. */
  now(): number;
  /** With 0, the callback runs once pending I/O has had its turn. */
  after(milliseconds: number, callback: () => void): Cancel;
  /** Uniform in [0, 1). */
  random(): number;
}

const longestTimer = 2 ** 31 - 1;

/**
 * Deadlines would stall if the time of day were set back. So after such a step this runs on, a
 * hundredth slow, until the time of day has caught up.
 */
export function steadyTime(
  timeOfDay: () => number = () => Date.now(),
  uptime: () => number = () => performance.now(),
): () => number {
  let [last, lastUptime] = [timeOfDay(), uptime()];
  return () => {
    const nowUptime = uptime();
    last = Math.max(timeOfDay(), last + (nowUptime - lastUptime) * 0.99);
    lastUptime = nowUptime;
    return Math.floor(last);
  };
}

export const systemClock: Clock = {
  now: steadyTime(),
  after(milliseconds, callback) {
    if (milliseconds <= 0) {
      const immediate = setImmediate(callback);
      return () => clearImmediate(immediate);
    }
    const timer = setTimeout(callback, Math.min(milliseconds, longestTimer));
    return () => clearTimeout(timer);
  },
  random: () => Math.random(),
};

export function sleep(clock: Clock, milliseconds: number): Promise<void> {
  return new Promise((resolve) => clock.after(milliseconds, resolve));
}
