import { expect } from "vitest";
import {
  failsBy,
  keepsStarting,
  startsIn,
  toVersion,
  withSpec,
  withStrategy,
} from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet, components } from "../../support/scenario/sets.ts";
import { isStarting, replicaOf, versionOf } from "../../support/scenario/world.ts";

const [ofClique, ofGroup] = components;

test.for([
  { ...ofClique, maxUnavailable: "59%", down: 2 },
  { ...ofClique, maxUnavailable: "1%", down: 1 },
  { ...ofGroup, maxUnavailable: 2, down: 2 },
])(
  "maxUnavailable $maxUnavailable takes down $down of four units of a $kind at a time",
  async ({ build, role, unitPods, maxUnavailable, down }, { w }) => {
    await w.start(build(4, { rollingUpdate: { maxUnavailable } }), 4 * unitPods);
    await w.edit(toVersion(role, "v2", keepsStarting));
    await w.until(() => w.pods().filter(isStarting).length >= down);
    await w.rest();
    expect(w.removed()).toHaveLength(down * unitPods);
    await w.edit(toVersion(role, "v3"));
    await w.finished(4 * unitPods);
  },
);

test.for([2, "50%"])(
  "updateStrategy.maxUnavailable %s updates two of five set replicas at a time",
  async (maxUnavailable, { w }) => {
    await w.start(cliqueSet(1), 5, withSpec({ replicas: 5 }), withStrategy({ maxUnavailable }));
    await w.edit(toVersion("a", "v2", keepsStarting));
    await w.until(() => w.pods().filter(isStarting).length >= 2);
    await w.rest();
    expect(w.removed().map(replicaOf).sort()).toEqual([0, 1]);
    const turns = () => w.now.sets[0]?.status?.updateProgress?.currentlyUpdating;
    await w.until(() => expect(turns()?.map((it) => it.replicaIndex)).toEqual([0, 1]));
    await w.edit(toVersion("a", "v3"));
    await w.finished(5);
  },
);

test.for(components)(
  "the broken units of a $kind do not use up the budget that their repair needs",
  async ({ build, name, role, unitPods }, { w }) => {
    await w.start(build(3, { minAvailable: 1 }), 3 * unitPods);
    const broken = (role === "a" ? ["w-0-a-1", "w-0-a-2"] : ["w-0-x-1-b-0", "w-0-x-2-c-0"]).map(
      (hostname) => w.pod(hostname),
    );
    await w.annotate(broken, failsBy("crash"));
    await w.until(
      () => w.object(name)?.status?.[role === "a" ? "readyReplicas" : "availableReplicas"] === 1,
    );
    await w.edit(toVersion(role, "v2", startsIn(0.5)));
    await w.finished(3 * unitPods);
    expect(w.removed().at(-1)?.spec?.hostname).toMatch(/^w-0-(a|x)-0/);
  },
);

test.for(components)(
  "minReadySeconds holds the next unit of a $kind back, and the end of its update",
  async ({ build, role, unitPods }, { w }) => {
    await w.start(build(2, { rollingUpdate: { minReadySeconds: 2 } }), 2 * unitPods);
    await w.edit(toVersion(role, "v2", keepsStarting));
    for (const next of [
      () => w.until(() => w.removed().length > unitPods),
      () => w.finished(2 * unitPods),
    ]) {
      await w.until(() => w.pods().some(isStarting));
      const released = Date.now();
      await w.finishStarting(w.pods().filter(isStarting));
      await next();
      expect(Date.now() - released).toBeGreaterThanOrEqual(2000);
    }
  },
);

test.for(components)(
  "past its progressDeadline a $kind says what is stuck, and so does the set",
  async ({ build, name, role, unitPods }, { w }) => {
    const due = (progressDeadline: string) => build(2, { rollingUpdate: { progressDeadline } });
    await w.start(due("1h"), 2 * unitPods);
    const bothSay = (condition: object) =>
      w.until(() => {
        for (const it of ["w", name])
          expect(w.condition(it, "UpdateInProgress")).toMatchObject(condition);
      });
    await bothSay({ status: "False", reason: "NoActiveUpdate" });
    const bad = toVersion(role, "bad", failsBy("image-pull"));
    await w.edit(bad);
    await bothSay({ status: "True", reason: "Progressing" });
    const stuck = await w.until(() => w.pods().find((pod) => versionOf(pod) === "bad") ?? false);
    await w.edit(() => due("2s"), bad);
    await bothSay({
      status: "Unknown",
      reason: "ProgressDeadlineExceeded",
      message: expect.stringMatching(`${stuck.metadata.name}.*ImagePullBackOff`),
    });
    expect(w.removed()).toHaveLength(unitPods);
    await w.edit(toVersion(role, "v1"));
    await w.finished(2 * unitPods);
    await bothSay({ status: "False", reason: "NoActiveUpdate" });
    expect(w.removed(), "the revert spares what never changed").toHaveLength(2 * unitPods);
  },
);
