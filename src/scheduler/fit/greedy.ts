import { type NodeOrder, placeBatch } from "./batch.ts";
import { candidates, type Terms } from "./domains.ts";
import { Draft } from "./draft.ts";
import type { Host } from "./host.ts";
import { type Batch, isBatch, type Job, mostCommon } from "./job.ts";
import type { Assignment } from "./unit.ts";

export type Strategy = Terms & NodeOrder;

interface Attempt extends Strategy {
  readonly draft: Draft;
  /** How many more visits to nodes may come to nothing. */
  patience: number;
}

type Step = Batch | Job;

/** Places each step in turn in its best domain, and never moves a finished one. */
export function placeGreedily(
  job: Job,
  hosts: readonly Host[],
  strategy: Strategy,
): Assignment | undefined {
  const attempt = { draft: new Draft(), patience: 1_000_000, ...strategy };
  return placeJob(job, hosts, attempt) ? attempt.draft.take() : undefined;
}

function placeJob(job: Job, hosts: readonly Host[], attempt: Attempt): boolean {
  const { draft } = attempt;
  const before = draft.size;
  for (const area of candidates(job, hosts, attempt)) {
    if (placeSteps(job, area, attempt)) {
      const main = job.siblings && mostCommon(draft.hostsFrom(before), job.siblings.level);
      if (job.siblings && main) draft.count(job.siblings, main.host);
      return true;
    }
    if (attempt.patience <= 0) break;
  }
  return false;
}

const mostOrders = 3;

/** A step that finds its room taken by the others goes first the next time. */
function placeSteps(job: Job, hosts: readonly Host[], attempt: Attempt): boolean {
  const before = attempt.draft.size;
  const steps = [...job.steps];
  for (let order = 0; order < mostOrders; order++) {
    const failed = firstFailure(steps, hosts, attempt);
    if (failed === undefined) return true;
    attempt.draft.undoTo(before);
    attempt.patience -= hosts.length * (failed + 1);
    if (failed === 0 || attempt.patience <= 0) break;
    steps.unshift(...steps.splice(failed, 1));
  }
  return false;
}

/** What waits for other pods gets another turn after them, as it would from kube-scheduler. */
function firstFailure(
  steps: readonly Step[],
  hosts: readonly Host[],
  attempt: Attempt,
): number | undefined {
  const left = new Map(steps.entries());
  for (let before = -1; attempt.draft.size > before && attempt.patience > 0; ) {
    before = attempt.draft.size;
    for (const [index, step] of left) {
      const rest = placeStep(step, hosts, attempt);
      if (rest && !step.waits) return index;
      if (rest) attempt.patience -= hosts.length;
      if (rest) left.set(index, rest);
      else left.delete(index);
    }
  }
  return [...left.keys()][0];
}

/** Returns what is left of the step. */
function placeStep(step: Step, hosts: readonly Host[], attempt: Attempt): Step | undefined {
  if (!isBatch(step)) return placeJob(step, hosts, attempt) ? undefined : step;
  const pods = placeBatch(step, hosts, attempt.draft, attempt);
  return pods.length > 0 ? { ...step, pods } : undefined;
}
