/**
 * The stopped pods of one clique that are no present fault: another pod has their index, or the
 * clique needs no more. Of several at one vacant index, the first is the fault.
 */
export function replacedAmong<Pod>(
  stopped: readonly Pod[],
  live: readonly Pod[],
  desired: number,
  indexOf: (pod: Pod) => unknown,
): Set<Pod> {
  const taken = new Set(live.map(indexOf));
  const replaced = new Set<Pod>();
  let missing = desired - live.length;
  for (const pod of stopped) {
    if (missing > 0 && !taken.has(indexOf(pod))) missing--;
    else replaced.add(pod);
    taken.add(indexOf(pod));
  }
  return replaced;
}
