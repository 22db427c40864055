/** Kubernetes stores times to the second. */
export function timestamp(milliseconds: number): string {
  return `${new Date(milliseconds).toISOString().slice(0, 19)}Z`;
}

/** The latest moment that a stored time can stand for, so that no deadline comes early. */
export function endOfSecond(time: string): number {
  return Date.parse(time) + 1000;
}

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, Math.max(0, length - 3))}...`;
}

export function latestTime(times: readonly (string | undefined)[]): string | undefined {
  return times.reduce((latest, time = "") => (time > (latest ?? "") ? time : latest), undefined);
}
