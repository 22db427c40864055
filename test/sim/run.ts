import { type Violation, violated } from "./checks/check.ts";
import { shortfall, unfinishedUpdate } from "./checks/convergence.ts";
import { InvariantChecker } from "./checks/invariant-checker.ts";
import { VolumeClaimCheck } from "./checks/volume-claims.ts";
import { describeChange, describeStep } from "./describe.ts";
import { startGarbageCollector } from "./model/garbage-collector.ts";
import { epoch } from "./model/virtual-clock.ts";
import type { Scenario, Step } from "./scenario/scenario.ts";
import { startKubelets } from "./world/kubelets.ts";
import { startOperator } from "./world/operator.ts";
import { createOrdinaryPods } from "./world/ordinary-pods.ts";
import { startScheduler } from "./world/scheduler.ts";
import { createUsers } from "./world/users.ts";
import { createWebhooks } from "./world/webhooks.ts";
import { createWorld } from "./world/world.ts";

export interface RunResult {
  readonly violation: Violation | undefined;
  /** Empty unless it was asked for. */
  readonly history: readonly string[];
  readonly counts: ReadonlyMap<string, number>;
}

const minute = 60_000;
/** Every delayed watch, late write and downtime is over by then. */
const aftermath = 2 * minute;
const longestConvergence = 60 * minute;
const silence = 6 * minute;
const mostWrites = 4_000;

/** Plays the steps, ends the faults, and then requires convergence and silence. */
export async function run(scenario: Scenario, options = { history: false }): Promise<RunResult> {
  const history: string[] = [];
  const world = createWorld(scenario, (line) => {
    if (options.history) history.push(`${((clock.now() - epoch) / 1000).toFixed(3)} ${line()}`);
  });
  const { clock, storage } = world;
  const checker = new InvariantChecker(world);
  const claims = new VolumeClaimCheck(world, (violation) => checker.report(violation));
  const scheduler = startScheduler(world);
  const ordinaryPods = createOrdinaryPods(world, scheduler);
  const kubelets = startKubelets(world);
  const users = createUsers(world);
  const webhooks = createWebhooks(world);
  const collector = world.random("collector");
  startGarbageCollector(world.server, clock, () => collector.int(1, world.design.collection));
  const orphaned = world.backups.include(new Set<string>());
  storage.onChange((change) => {
    world.note(() => describeChange(change));
    const freed = change.actor === "garbage-collector" && !change.object.metadata.ownerReferences;
    if (freed) orphaned.add(change.object.metadata.uid);
  });
  const operator = startOperator(world, checker);

  function play(step: Step): void {
    world.note(() => `== ${describeStep(step)}`);
    checker.stepped(step);
    claims.stepped(step);
    if (step.do === "expect-updated") checker.report(unfinishedUpdate(storage, step.set));
    else if ("set" in step) users.act(step);
    else if (step.do === "pod") kubelets.inject(step.which, step.fault, step.for);
    else if (step.do === "fill-nodes") ordinaryPods.fillNodes(step);
    else if (step.do === "batch") ordinaryPods.submitBatch(step);
    else if (step.do === "restart-scheduler") scheduler.restart(step.for);
    else if (step.do === "foreign-pod") users.plantForeignPod(step.which);
    else if (step.do === "relabel") users.relabel(step);
    else if (step.do === "webhook") webhooks.install(step);
    else if (step.do === "backup") world.backups.take();
    else if (step.do === "restore") world.backups.restore(step);
    else operator.inject(step);
  }

  const over = () => checker.violation !== undefined || checker.activity.count > mostWrites;
  const wait = (milliseconds: number) => clock.advance(milliseconds, over);

  /** Waits for a quiet minute in the declared state. */
  async function converge(): Promise<Violation | undefined> {
    for (const deadline = clock.now() + longestConvergence; ; ) {
      const { version } = storage;
      kubelets.forceOutBlockers();
      await wait(minute);
      const problem = shortfall(storage, orphaned);
      if (problem === undefined && storage.version === version) return undefined;
      if (over() || clock.now() > deadline) return problem ?? restless();
    }
  }

  const restless = () => violated("8 (silence)", `it still acts: ${checker.activity.last}`);

  for (const step of scenario.steps) {
    await wait(step.after);
    if (!over()) play(step);
  }
  // A fault that is to outlast an update's patience must not be healed first.
  const last = scenario.steps.at(-1);
  await wait(Math.max(aftermath / 4, last?.do === "pod" ? last.for : 0));
  await clock.advance(longestConvergence, () => over() || !webhooks.anyPassing());
  checker.stepped();
  if (!over()) world.note(() => "== faults end");
  if (!over()) for (const actor of [operator, ordinaryPods, kubelets, users]) actor.heal();
  await wait(aftermath);
  checker.report(await converge());
  checker.settled();

  // Writes that were backing off may still go out; after that, not even a restart causes one.
  await wait(silence);
  checker.report(claims.leak());
  const { count } = checker.activity;
  if (!over()) operator.restart();
  await wait(minute);
  if (checker.activity.count > count) checker.report(restless());
  return { violation: checker.violation, history, counts: checker.counts };
}
