import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { podCliqueScalingGroups, podCliques } from "../../../src/api/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { sharedPath, clusterTest as test } from "../../support/cluster.ts";
import { childrenIn } from "../../support/cluster-children.ts";
import { withLaterOwners } from "../../support/grove-objects.ts";

// Kinds, labels and a variable that the captured Grove did not have yet.
const newKinds = ["ControllerRevision", "PodDisruptionBudget"];
const newVariable = "GROVE_PCSG_POD_INDEX";

/** What users and their tools rely on, by kind and name. Pods go by their hostname. */
function essentials(objects: readonly object[], namespace: string) {
  const items = JSON.parse(JSON.stringify(objects).replaceAll(namespace, "NS"));
  const described = {};
  for (const { kind, metadata, spec } of items) {
    if (kind === "PodCliqueSet" || newKinds.includes(kind)) continue;
    const {
      [Label.groupPodIndex]: _,
      [Label.representative]: __,
      [Label.routingRevision]: ___,
      [Label.templateHash]: hash,
      ...labels
    } = metadata.labels;
    described[`${kind} ${kind === "Pod" ? spec.hostname : metadata.name}`] = {
      labels,
      hasHash: hash !== undefined,
      owners: metadata.ownerReferences.map(({ uid: _uid, ...owner }) => owner),
      ...details[kind]?.(spec, metadata),
    };
  }
  return described;
}

const details = {
  Pod: (
    { subdomain, schedulerName, serviceAccountName, containers },
    { name, labels, annotations },
  ) => ({
    subdomain,
    schedulerName,
    serviceAccountName,
    namedAfterClique: new RegExp(`^${labels[Label.clique]}-\\w{5}$`).test(name),
    note: annotations?.note,
    env: containers[0].env.filter((variable) => variable.name !== newVariable),
    resources: containers[0].resources,
  }),
  PodClique: ({ roleName, replicas, minAvailable }) => ({ roleName, replicas, minAvailable }),
  PodCliqueScalingGroup: (spec) => ({ spec }),
  PodGang: ({ podgroups }) => ({
    podgroups: podgroups.map(({ name, minReplicas, podReferences }) => [
      name,
      minReplicas,
      podReferences.length,
    ]),
  }),
  Service: (spec) => ({ spec }),
  HorizontalPodAutoscaler: (spec) => ({ spec }),
};

test("demo.yaml becomes what Grove made of it", async ({ ns, skip }) => {
  const captured = readFileSync(sharedPath("captures/fcc3b3bb/at-rest.json", skip), "utf8");
  await ns.kubectl(["apply", "-f", sharedPath("captures/demo.yaml", skip)]);
  await ns.ready("demo");
  await ns.scale(podCliques, "demo-0-fe", 3);
  await ns.scale(podCliqueScalingGroups, "demo-1-pf", 4);
  await ns.readyPods(26);
  const groves = essentials(JSON.parse(captured).items.map(withLaterOwners), "at-rest");
  await ns.eventually(
    async () => expect(essentials(await childrenIn(ns), ns.name)).toEqual(groves),
    30,
  );
});
