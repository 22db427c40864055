import { expect } from "vitest";
import { editWithRetries } from "../../cluster/updates/scaled-away.ts";
import { startsIn, toVersion, withSpec } from "../../support/scenario/edits.ts";
import { scenarioTest as test } from "../../support/scenario/scenario.ts";
import { cliqueSet } from "../../support/scenario/sets.ts";

// A get and an update must fit between two status writes. Beside other tests they can take a second.
test("300 edits by get, modify and update never run out of tries during rollouts", async ({
  cluster,
  w,
}) => {
  const began = Date.now();
  await w.start(cliqueSet(2), 4, withSpec({ replicas: 2 }));
  for (let edit = 0; edit < 300; edit++) {
    const roll = toVersion("a", `v${2 + Math.floor(edit / 50)}`, startsIn(0.2));
    await editWithRetries(cluster.api, w, (set) => ({
      ...roll(set),
      metadata: { ...set.metadata, annotations: { edit: `${edit}` } },
    }));
  }
  await w.finished(4);

  const statusWrites = w.moments().filter(({ kind, object, previous }) => {
    return kind === "sets" && JSON.stringify(object.status) !== JSON.stringify(previous?.status);
  });
  expect(statusWrites.length).toBeLessThanOrEqual(1 + (Date.now() - began) / 1000);
  const writes = w.moments().filter(({ kind }) => kind === "sets");
  expect(writes.length - statusWrites.length, "writes that are not of status").toBe(300);
});
