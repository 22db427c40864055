/** A set whose revisions were deleted while the operator was away is held to one that kept them. */
import { describe, expect, test } from "vitest";
import { podCliques, type SetTemplate } from "../../../../src/api/index.ts";
import { undoEdit } from "../../../../src/views/rollout/edits.ts";
import { revisionsOf } from "../../../../src/views/rollout/history.ts";
import { clique, setOf } from "../../../support/cluster-sets.ts";
import { withGpus } from "../../../support/gpu-pool.ts";
import { hasEnded } from "../../../support/plan-fixtures.ts";
import { World } from "../../../support/plan-world.ts";
import { cliqueWithClaims } from "../../../support/volume-claims.ts";

const [a, b, c] = [clique("a", 2), clique("b", 2), clique("c", 1)];
const group = (name: string, cliqueNames: string[], more = {}) => ({
  podCliqueScalingGroups: [{ name, cliqueNames, replicas: 2, ...more }],
});

const topologyConstraint = { topologyName: "net", pack: { required: "rack" } };
const binding = { metadata: { name: "net" }, spec: { levels: [{ domain: "rack", key: "r" }] } };
const devices = { requests: [{ name: "gpu", exactly: { deviceClassName: "gpu" } }] };
const resourceClaimTemplates = ["one", "two"].map((name) => ({
  name,
  templateSpec: { spec: { devices } },
}));
const resourceSharing = [
  { name: "one", scope: "AllReplicas" },
  { name: "two", scope: "PerReplica" },
] as const;
const onlyForB = resourceSharing.map((it) => ({ ...it, filter: { childCliqueNames: ["b"] } }));
const scaling = { minReplicas: 1, maxReplicas: 5 };
const inDomain = { annotations: { "grove.io/mnnvl-group": "model" }, podSpec: withGpus(1) };

const edits: Record<string, readonly [SetTemplate, SetTemplate]> = {
  "a clique is renamed": [{ cliques: [a, b] }, { cliques: [a, c] }],
  "a clique is removed": [{ cliques: [a, b] }, { cliques: [a] }],
  "a clique moves into a group": [{ cliques: [a, b] }, { cliques: [a, b], ...group("x", ["b"]) }],
  "a member is removed": [
    { cliques: [b, a, c], ...group("x", ["b", "a"]) },
    { cliques: [a, c], ...group("x", ["a"]) },
  ],
  "a group is renamed": [
    {
      cliques: [a, b],
      resourceClaimTemplates,
      ...group("x", ["b"], { topologyConstraint, resourceSharing, scaleConfig: scaling }),
    },
    { cliques: [a, c], ...group("y", ["c"]) },
  ],
  "a clique with volumes is renamed": [
    { cliques: [a, cliqueWithClaims("b", 2)] },
    { cliques: [a, c] },
  ],
  "a packed clique with claims of its own is renamed": [
    {
      cliques: [a, clique("b", 2, { topologyConstraint, resourceSharing })],
      resourceClaimTemplates,
    },
    { cliques: [a, c] },
  ],
  "a clique with claims of the set's is renamed": [
    { cliques: [a, b], resourceClaimTemplates, resourceSharing: onlyForB },
    { cliques: [a, c] },
  ],
  "a clique in an MNNVL group is renamed": [
    { cliques: [a, clique("b", 2, inDomain)] },
    { cliques: [a, c] },
  ],
  "two cliques are removed": [{ cliques: [a, b, clique("d")] }, { cliques: [a, c] }],
  "a clique that another waits for is renamed": [
    { cliques: [b, a], cliqueStartupType: "CliqueStartupTypeInOrder" },
    { cliques: [c, a], cliqueStartupType: "CliqueStartupTypeInOrder" },
  ],
};

const dropped = {
  podCliqueScalingGroups: null,
  resourceClaimTemplates: null,
  resourceSharing: null,
};

const settings = {
  schedulers: ["kai-scheduler"],
  defaultScheduler: "kai-scheduler",
  topologyAware: true,
  autoMnnvl: true,
} as const;

function loseRevisions(world: World): World {
  for (const name of world.names("ControllerRevision")) world.remove("ControllerRevision", name);
  return world;
}

/** The edit, made to a set that has lost its revisions and to one that has not. */
function edited(
  [before, after]: readonly [SetTemplate, SetTemplate],
  updateStrategy = {},
): World[] {
  return [true, false].map((loses) => {
    const metadata = { name: "w", labels: { "kai.scheduler/queue": "q" } };
    const world = new World(
      { ...setOf("w", before, 3), metadata },
      settings,
      new Map([["net", binding]]),
    ).settle();
    if (loses) loseRevisions(world);
    return world.forget().setSpec({ updateStrategy, template: { ...dropped, ...after } });
  });
}

const disruptions = ({ writes }: World): string[] => writes.filter((it) => it.startsWith("delete"));

const kinds = ["Pod", "PodClique", "PodCliqueScalingGroup", "PodGang", "HorizontalPodAutoscaler"];
const claimKinds = ["PersistentVolumeClaim", "ResourceClaim", "ComputeDomain"];

/** Every object's spec, less the names of pods, which are random. */
function specsIn(world: World): object {
  const entries = [...kinds, ...claimKinds].flatMap((kind) =>
    world.names(kind).map((name) => [`${kind} ${name}`, world.get(kind, name).spec]),
  );
  const withoutPods = (key: string, value) => (key === "podReferences" ? value.length : value);
  return JSON.parse(JSON.stringify(Object.fromEntries(entries), withoutPods));
}

describe.for(Object.entries(edits))("when %s", ([, edit]) => {
  test("no more goes down than with the revisions, and the update ends alike", () => {
    const worlds = edited(edit);
    for (const world of worlds) world.newPods = "starting";
    const [lost, kept] = worlds.map((world) => world.settle());
    expect(disruptions(lost)).toEqual(disruptions(kept));

    for (const world of worlds) {
      world.newPods = "ready";
      world.turn("ready", ...world.names("Pod")).settle(30);
    }
    expect(hasEnded(lost)).toBe(true);
    expect(disruptions(lost)).toEqual(disruptions(kept));
    expect(specsIn(lost)).toEqual(specsIn(kept));
  });

  test("set replicas that are held get their pods and volumes back as they were", () => {
    const [lost, kept] = edited(edit, { partition: 2 }).map((world) => {
      for (const kind of ["Pod", "PersistentVolumeClaim"]) {
        const held = world.settle(30).names(kind);
        for (const name of held.filter((it) => it.includes("w-1-"))) world.remove(kind, name, true);
      }
      return world.settle(30);
    });
    expect(lost.names("Pod").filter((it) => /^w-1-.*b-0$/.test(it))).not.toEqual([]);
    expect(specsIn(lost)).toEqual(specsIn(kept));
    expect(lost.condition("PodCliqueSet", "w", "UpdateInProgress")).toBe("False/Partitioned");
  });

  test("what the first set replica lacks is read off the others", () => {
    const [lost, kept] = edited(edit, { paused: true }).map((world) => {
      for (const kind of ["Pod", "PersistentVolumeClaim"])
        for (const name of world.names(kind)) if (name.includes("w-0-")) world.remove(kind, name);
      if (world.get("PodClique", "w-0-d")) world.remove("PodClique", "w-0-d");
      return world.settle(30);
    });
    expect(specsIn(lost)).toEqual(specsIn(kept));
  });

  test("a revision that is deleted while the update is paused is rebuilt too", () => {
    const [, world] = edited(edit, { paused: true }).map((it) => it.settle());
    const before = specsIn(world);
    world.remove("ControllerRevision", world.get("PodCliqueSet").status.currentRevision);
    for (const name of world.names("Pod").slice(-2)) world.remove("Pod", name, true);
    expect(specsIn(world.settle(30))).toEqual(before);
  });

  test("a revision that is deleted in a set replica's turn takes nothing down", () => {
    const [, world] = edited(edit);
    world.newPods = "starting";
    const before = [specsIn(world.settle()), world.get("PodCliqueSet").status.availableReplicas];
    loseRevisions(world).forget().settle(30);
    expect(disruptions(world)).toEqual([]);
    expect([specsIn(world), world.get("PodCliqueSet").status.availableReplicas]).toEqual(before);
  });

  test("undoing the edit restarts nothing that was held", () => {
    const [world] = edited(edit, { paused: true }).map((it) => it.settle());
    world.setSpec({ updateStrategy: { paused: false }, template: { ...dropped, ...edit[0] } });
    expect(disruptions(world.settle(30))).toEqual([]);
  });
});

test.for([
  ["w-0-a", "it is edited"],
  ["w-0-x-0-b", "it is edited"],
  ["w-0-a", "it has no revision"],
])("a copy of %s is deleted, and is no role of a set while %s", ([name, state]) => {
  const world = World.running(setOf("w", { cliques: [a, b], ...group("x", ["b"]) }, 2));
  if (state === "it has no revision") loseRevisions(world);
  else world.setSpec({ revisionHistoryLimit: 5 });
  const { metadata, spec } = world.get("PodClique", name);
  world.create(podCliques, { metadata: { ...metadata, name: `${name}-copy` }, spec });
  world.restart().settle();
  expect(disruptions(world)).toEqual([`delete PodClique ${name}-copy`]);
  expect(world.names("ControllerRevision")).toHaveLength(1);
});

test("the only set replica keeps its old role until the new one serves", () => {
  const world = World.running(setOf("w", { cliques: [a, b] }));
  world.newPods = "starting";
  const before = specsIn(world.setSpec({ template: { cliques: [a, c] } }).settle());
  expect(specsIn(loseRevisions(world).settle(30))).toEqual(before);
  world.turn("ready", "w-0-c-0").settle();
  expect(disruptions(world)).toContain("delete PodClique w-0-b");
});

test("a rebuilt revision does not make the template invalid", () => {
  const legacy = { topologyConstraint: { packDomain: "rack" } };
  const named = (role: string) => ({ cliques: [clique("a", 2, legacy), clique(role, 2, legacy)] });
  const [world] = edited([named("b"), named("c")]);
  expect(world.settle(30).names("PodClique")).toContain("w-2-c");
});

test("no undo goes back to a rebuilt revision", () => {
  const [world] = edited(edits["a clique is renamed"], { paused: true });
  const set = world.settle().get("PodCliqueSet");
  expect(undoEdit(set, revisionsOf(world.snapshot().revisions, set.metadata.uid))).toEqual({
    code: "Impossible",
    message: expect.stringContaining("apply its manifest again"),
  });
});

test("a volume that the role gave up does not come back from its retained claims", () => {
  const world = World.running(setOf("w", { cliques: [cliqueWithClaims("b", 1)] }));
  const volumes = [{ name: "data", emptyDir: {} }];
  const podSpec = { ...cliqueWithClaims("b", 1).spec.podSpec, volumes };
  world.setSpec({ template: { cliques: [clique("b", 1, { podSpec })] } }).settle(30);
  loseRevisions(world).setSpec({ updateStrategy: { paused: true }, template: { cliques: [c] } });
  world.settle().remove("Pod", "w-0-b-0", true).settle(30);
  expect(world.get("Pod", "w-0-b-0").spec.volumes).toEqual(volumes);
});

test("a revision is not pruned and rebuilt by turns while its last set replica goes", () => {
  const world = World.running(setOf("w", { cliques: [a, b] }, 2));
  const canary = { updateStrategy: { partition: 1 }, template: { cliques: [a, c] } };
  world.setSpec({ revisionHistoryLimit: 0, ...canary }).settle(30);
  world.setSpec({ updateStrategy: { paused: true }, template: { cliques: [a] } }).settle(30);
  world.forget().setSpec({ replicas: 1 });
  for (let step = 0; step < 20; step++) world.step((it) => it.target?.type !== "clique");
  expect(world.wrote("create ControllerRevision").length).toBeLessThan(2);
});
