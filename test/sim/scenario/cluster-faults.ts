/** Adds to a scenario what others do to a whole cluster: webhooks, restores and labelling tools. */
import { Label } from "../../../src/api/labels.ts";
import type { Random } from "../model/random.ts";
import type { Effect, Policy, Step, UserAction } from "./scenario.ts";

const podLabels = [
  Label.managedBy,
  Label.partOf,
  Label.templateHash,
  Label.clique,
  Label.podIndex,
  Label.replicaIndex,
  Label.gang,
];
const childKinds = [
  "PodClique",
  "PodCliqueScalingGroup",
  "PodGang",
  "ControllerRevision",
  "Service",
  "ResourceClaim",
];

export function withClusterFaults(random: Random, original: readonly Step[]): Step[] {
  const steps = [...original];
  const insert = (from: number, step: Step) => {
    const place = random.int(from, steps.length);
    steps.splice(place, 0, step);
    return place;
  };
  const soon = () => random.int(0, random.pick([300, 3_000, 30_000]));
  const is = random.pick(["removed", "overwritten"] as const);

  if (random.chance(0.2)) insert(0, { after: 0, ...generateHarmfulPolicy(random) });
  if (random.chance(0.1)) insert(0, { after: 0, ...generateHarmlessPolicy(random) });
  if (random.chance(0.1)) {
    const labels = random.chance(0.2) ? podLabels : [random.pick(podLabels)];
    const which = random.chance(0.3) ? "all" : random.int(0, 99) / 100;
    insert(2, { after: soon(), do: "relabel", which, labels, is });
  }
  if (random.chance(0.15)) {
    const backup = insert(1, { after: soon(), do: "backup" });
    const version = random.pick(["behind", "overtaken", "bumped"] as const);
    const outage = random.pick([3_000, 20_000]);
    const restore = insert(backup + 1, { after: soon(), do: "restore", version, for: outage });
    if (random.chance(0.6)) steps.splice(restore, 0, { after: soon(), ...generateMistake(random) });
  }
  return steps;
}

/** What people restore a backup for. */
function generateMistake(random: Random): UserAction {
  const set = "web";
  return random.pick<UserAction>([
    { set, do: "delete", policy: "Background" },
    { set, do: "scale", replicas: 0 },
    { set, do: "edit", which: "all", image: "v3" },
  ]);
}

function generateHarmfulPolicy(random: Random): Policy {
  const overwrites = (...labels: string[]): Effect => ({
    label: random.pick(labels),
    is: "overwritten",
  });
  const anyKind = [random.pick(["Pod", "Pod", ...childKinds])];
  const onPods = (effect: Effect) => ({ kinds: ["Pod"], effects: [effect] });
  const what = random.pick<Pick<Policy, "kinds" | "effects"> & Partial<Policy>>([
    onPods(overwrites(Label.managedBy, Label.partOf)),
    { ...onPods("sets-hostname"), verbs: ["create"] },
    onPods({ label: Label.templateHash, is: "removed" }),
    onPods("strips-annotations"),
    { kinds: ["ControllerRevision"], effects: [overwrites(Label.managedBy)] },
    {
      kinds: random.pick([["Service", "PodClique"], anyKind]),
      effects: [overwrites(Label.managedBy, Label.partOf, Label.name), "stamps-time"],
    },
    { kinds: anyKind, effects: [], refuses: true },
    { kinds: anyKind, effects: [], delay: 8_000 },
  ]);
  return {
    do: "webhook",
    verbs: random.pick<Policy["verbs"]>([["create"], ["patch"], ["create", "patch"]]),
    delay: random.pick([0, 0, 300]),
    for: random.pick([3_000, 40_000, 200_000]),
    ...what,
  };
}

/** These stay to the end, as they must hold nothing up. */
function generateHarmlessPolicy(random: Random): Policy {
  const what = random.pick<Pick<Policy, "kinds" | "verbs" | "effects">>([
    { kinds: ["Pod"], verbs: ["create"], effects: ["adds-sidecar", "adds-label"] },
    {
      kinds: ["Pod", ...childKinds],
      verbs: ["create", "patch"],
      effects: ["adds-label", "stamps-time"],
    },
  ]);
  return { do: "webhook", delay: random.pick([0, 300]), ...what };
}
