import { expect, test } from "vitest";
import { podCliques } from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation } from "../../../src/api/labels.ts";
import { merged } from "../../../src/api/merge-patch.ts";
import { diagnose } from "../../../src/views/causes/diagnose.ts";
import type { Listed } from "../../../src/views/loaded-set.ts";
import { reportOn } from "../../../src/views/status/report.ts";
import { cliquesOf, failedPodsOf, podsOf } from "../../../src/views/status/tree.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { deployed, failedTwin, loadedFrom, withGpus } from "../../support/loaded-sets.ts";

const isPod = ({ kind }: Listed) => kind.resource === pods;

function causesOf(objects: Listed[]) {
  const loaded = loadedFrom(objects);
  const report = reportOn(loaded);
  return diagnose({ loaded, report, now: Date.now() }).map(({ code }) => code);
}

test("a failed pod is a fault until it is replaced, and then only a note", () => {
  const objects = deployed(setOf("w", { cliques: [clique("a", 2, withGpus(8))] }));
  const [first, second] = objects.filter(isPod);
  const all = [...objects, failedTwin(first)];
  const without = (gone: Listed) => all.filter((it) => it !== gone);
  expect(causesOf(without(first))).toEqual(["PodStopped", "Creating"]);
  expect(causesOf(without(second))).toEqual(["Creating"]);
  expect(causesOf(all)).toEqual([]);

  const report = reportOn(loadedFrom(all));
  expect(podsOf(report).map(({ state }) => state)).toEqual(["Ready", "Ready"]);
  expect(failedPodsOf(report).map(({ name }) => name)).toEqual(["dead"]);
});

/** The template has five workers, and those of group replica 1 are still three. */
function halfResized(annotation: string | null) {
  const group = { name: "x", cliqueNames: ["b", "c"], replicas: 2 };
  const cliques = [clique("a"), clique("b"), clique("c", 5)];
  const patch = {
    metadata: { annotations: { [Annotation.templateReplicas]: annotation } },
    spec: { replicas: 3, minAvailable: 2 },
  };
  const objects = deployed(setOf("w", { cliques, podCliqueScalingGroups: [group] }))
    .filter(({ object }) => !/^w-0-x-1-c-[34]$/.test((object as Pod).spec?.hostname ?? ""))
    .map(({ kind, object }) => {
      const resized = kind.resource === podCliques && object.metadata.name === "w-0-x-1-c";
      return { kind, object: resized ? merged(object, patch) : object };
    });
  return cliquesOf(reportOn(loadedFrom(objects)));
}

test.for([
  { rule: "made at another size is outdated as a whole", annotation: "3", outdated: 4 },
  { rule: "whose member was scaled by hand is not", annotation: "5", outdated: 0 },
  { rule: "that Grove made is not", annotation: null, outdated: 0 },
])("a group replica $rule", ({ annotation, outdated }) => {
  const cliques = halfResized(annotation);
  const behind = cliques.flatMap((it) => it.pods).filter((pod) => pod.outdated);
  expect(behind.map(({ name }) => name.slice(0, 7))).toEqual(Array(outdated).fill("w-0-x-1"));
  expect(cliques.at(-1)).toMatchObject({ desiredPods: 3, minAvailable: 2, available: true });
});
