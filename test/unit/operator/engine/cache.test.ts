import { expect, test } from "vitest";
import { podCliqueScalingGroups, podCliqueSets } from "../../../../src/api/index.ts";
import { Label } from "../../../../src/api/labels.ts";
import { ViewCache } from "../../../../src/operator/engine/cache.ts";
import { PodSpecPool } from "../../../../src/plan/snapshot/pod-specs.ts";
import { projectClique, projectGroup } from "../../../../src/plan/snapshot/project.ts";

function child(name, { apiVersion, kind }, owner, labels = {}) {
  const ownerReferences = [{ apiVersion, kind, name: owner, uid: owner, controller: true }];
  const metadata = { name, uid: name, namespace: "a", labels, ownerReferences };
  return { metadata, spec: { podSpec: { containers: [] } } };
}

const group = projectGroup(child("web-0-pf", podCliqueSets, "web"), undefined, 0);
const member = projectClique(
  child("web-0-pf-2-ldr", podCliqueScalingGroups, "web-0-pf", { [Label.partOf]: "other" }),
  undefined,
  0,
  new PodSpecPool(),
);

test.each([
  { order: "after", views: [group, member] },
  { order: "before", views: [member, group] },
])("a member without its set's label, seen $order its group, is in its set", ({ views }) => {
  const cache = new ViewCache(() => undefined);
  for (const view of views) cache.update(undefined, view);
  expect(cache.get(member.uid)?.set).toBe("web");

  cache.update(group, undefined);
  expect([...cache.sets.keys()]).toEqual(["a/web"]);
  cache.update(member, undefined);
  expect(cache.sets.size).toBe(0);
});

test("a member that has gone does not come back with its group", () => {
  const cache = new ViewCache(() => undefined);
  cache.update(undefined, member);
  cache.update(member, undefined);
  cache.update(undefined, group);
  expect(cache.get(member.uid)).toBeUndefined();
});
