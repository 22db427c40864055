import type { RollingUpdate, UpdateStrategy } from "../../../src/api/index.ts";
import { createRandom, type Random } from "../model/random.ts";
import { withCanaries } from "./canaries.ts";
import { withClusterFaults } from "./cluster-faults.ts";
import { crowdedNodes, withCompetition } from "./competition.ts";
import { withReshapes } from "./reshapes.ts";
import { withRestarts } from "./restarts.ts";
import { withScaleIns } from "./scale-ins.ts";
import {
  brokenImages,
  type ClusterDesign,
  type ComponentDesign,
  type Disruption,
  extras,
  type Fault,
  type Scenario,
  type SetDesign,
  type Step,
  type UserAction,
} from "./scenario.ts";
import { withVolumes } from "./volumes.ts";

const watchedKinds = [
  "Pod",
  "Pod",
  "PodClique",
  "PodClique",
  "PodCliqueScalingGroup",
  "PodCliqueSet",
  "PodGang",
  "ControllerRevision",
  "Service",
];

export function generateScenario(seed: number): Scenario {
  return withVolumes(createRandom(seed, "volumes"), withoutVolumes(seed));
}

function withoutVolumes(seed: number): Scenario {
  const random = createRandom(seed, "scenario");
  const rivalry = createRandom(seed, "competition");
  const cluster = { ...generateCluster(random), release: rivalry.pick(["1.34", "1.35"] as const) };
  const builtIn = cluster.gangs === "built-in";
  if (random.chance(0.04)) return { seed, cluster, steps: updateWithoutRoom(random, cluster) };
  if (builtIn && rivalry.chance(0.05)) {
    // A pod is then gone, and its room open, before the operator can make its replacement.
    const hasty = { ...cluster, hop: 80, podStop: 100 };
    return { seed, cluster: hasty, steps: updateWithoutRoom(random, cluster) };
  }
  if (builtIn && rivalry.chance(0.15)) return { seed, cluster, steps: preemption(random) };
  // One name starts with the other, to catch anything that matches by prefix.
  const sets = random.chance(0.15) ? ["web", "web-b"] : ["web"];
  const designs = new Map(sets.map((set) => [set, generateSet(random)]));
  const create = (set: string, after: number): Step => {
    return { after, do: "create", set, design: designs.get(set) as SetDesign };
  };
  // Runs that lack whole classes of step reach states that an even mix would rarely find.
  const [disruptions, faults] = [random.pick([0, 2, 4]), random.pick([0, 3, 6])];

  const steps = sets.map((set) => create(set, 0));
  for (let left = random.int(2, 12); left > 0; left--) {
    const set = random.pick(sets);
    const settling = steps.length === sets.length && random.chance(0.7);
    const after = settling ? 30_000 : pause(random);
    const action = random.weighted<() => UserAction | Disruption | Fault>([
      [8, () => generateUserAction(random, set)],
      [disruptions, () => generateDisruption(random)],
      [faults, () => generateFault(random)],
    ])();
    steps.push({ after, ...action });
    const updates = action.do === "edit" || action.do === "resize-member";
    if (updates && random.chance(0.3)) steps.push(generateFaultOfAllPods(random));
    if (action.do !== "delete" || random.chance(0.25)) continue;
    if (random.chance(0.25)) designs.set(set, generateSet(random));
    steps.push(create(set, pause(random)));
  }
  const restarts = createRandom(seed, "restarts");
  if (restarts.chance(0.25)) steps.splice(0, Infinity, ...withRestarts(restarts, steps));
  // The stream's name is part of the seed: another would change every scenario.
  const scaled = withScaleIns(createRandom(seed, "gaps"), steps);
  const canaries = withCanaries(createRandom(seed, "canaries"), scaled);
  const upset = withClusterFaults(
    createRandom(seed, "upsets"),
    withReshapes(createRandom(seed, "reshapes"), canaries),
  );
  const competes = rivalry.chance(builtIn ? 0.5 : 0.05);
  return { seed, cluster, steps: competes ? withCompetition(rivalry, upset) : upset };
}

/** A set of high priority comes to a full cluster, and for minutes only the operator has trouble. */
function preemption(random: Random): Step[] {
  const priority = random.pick(["high", "high", "high", "patient"] as const);
  const faults = Array.from({ length: random.int(0, 2) }, () => generateFault(random));
  return [
    { after: 0, set: "web", do: "create", design: generateSet(random) },
    ...crowdedNodes(random, 30_000, random.pick([undefined, "low"] as const), 3_600_000),
    { after: 70_000, set: "web-b", do: "create", design: { ...generateSet(random), priority } },
    ...faults.map((fault) => ({ after: random.int(0, 1_500), ...fault })),
    { after: 300_000, do: "restart-scheduler", for: 0 },
  ];
}

/** In mid-rollout, every pod fails its probe or crashes for a while, or is drained. */
function generateFaultOfAllPods(random: Random): Step {
  const fault = random.pick(["flaps", "crashes", "deleted"] as const);
  const duration = random.pick([3_000, 10_000, 10_000, 90_000, 700_000]);
  return { after: random.int(1_000, 12_000), do: "pod", which: "all", fault, for: duration };
}

/** The cluster is full, the set asks for more, and its update must end all the same. */
function updateWithoutRoom(random: Random, { gangs }: ClusterDesign): Step[] {
  const set = "web";
  const generated = generateSet(random);
  const unpaced = generated.components.map((it) => ({ ...it, rollingUpdate: undefined }));
  // Only built-in placement keeps freed room from another role or replica. The simulator's stand-in
  // for KAI and Volcano would also split it between two group replicas.
  const [first] = unpaced;
  const alone = gangs === "unenforced" ? first : { ...first, members: first.members?.slice(0, 1) };
  const design =
    gangs === "built-in"
      ? { replicas: generated.replicas, components: unpaced }
      : { replicas: 1, components: [alone] };
  const which = fraction(random);
  const priority = random.pick([undefined, "low"] as const);
  const batch: Step = { after: 0, do: "batch", pods: 2, priority, for: 3_600_000 };
  return [
    { after: 0, set, do: "create", design },
    { after: 90_000, do: "fill-nodes", nodes: 4, for: 3_600_000 },
    ...(gangs === "built-in" && random.chance(0.7) ? [batch] : []),
    { after: 1_000, set, do: "resize-template", which, replicas: 5 },
    { after: 30_000, set, do: "edit", which: "all", image: "v2" },
    { after: 1_800_000, set, do: "expect-updated" },
  ];
}

/** From within one round trip to well past a termination delay. */
function pause(random: Random): number {
  return random.int(0, random.pick([20, 300, 3_000, 3_000, 15_000, 60_000]));
}

function fraction(random: Random): number {
  return random.int(0, 99) / 100;
}

const cramped = { planBudget: 8, maxPendingPods: 2 };
const roomy = { planBudget: 400, maxPendingPods: 64 };

function generateCluster(random: Random): Omit<ClusterDesign, "release"> {
  return {
    gangs: random.weighted<ClusterDesign["gangs"]>([
      [4, "unenforced"],
      [2, "kai-scheduler"],
      [1, "volcano"],
      [3, "built-in"],
    ]),
    hop: random.pick([2, 10, 80]),
    turn: random.pick([0, 50, 400, 400, 400]),
    podStart: random.pick([300, 3_000, 12_000]),
    podStop: random.pick([100, 3_000, 25_000]),
    collection: random.pick([20, 1_000, 10_000]),
    longestPage: random.pick([4, 500]),
    webhooks: random.chance(0.5),
    ...random.pick([cramped, roomy, roomy, roomy]),
  };
}

function generateSet(random: Random): SetDesign {
  const sized = (name: string, most: number): ComponentDesign => {
    const replicas = random.int(1, most);
    return { name, replicas, minAvailable: random.int(1, replicas) };
  };
  const paced = (name: string, most: number): ComponentDesign => ({
    ...sized(name, most),
    rollingUpdate: random.chance(0.4) ? generatePace(random) : undefined,
  });
  const group = (name: string, members: string[]) => ({
    ...paced(name, 3),
    members: members.map((member, place) => sized(member, place + 1)),
  });
  const components = random.pick([
    () => [paced("fe", 4)],
    () => [paced("fe", 3), paced("gpu-fe", 2)],
    () => [group("pf", ["ldr", "wrk"])],
    () => [paced("fe", 3), group("pf", ["ldr"])],
    () => [paced("fe", 2), group("pf", ["ldr", "wrk"])],
    () => [group("pf", ["ldr"]), group("dc", ["wrk"])],
  ])();
  return {
    replicas: random.pick([1, 1, 1, 2, 2, 3]),
    components,
    strategy: random.chance(0.5) ? generateStrategy(random) : undefined,
    terminationDelay: random.pick([undefined, "5s", "20s"]),
    extras: extras.filter(() => random.chance(0.12)),
  };
}

function generateStrategy(random: Random): UpdateStrategy {
  return {
    type: random.pick(["RollingRecreate", "RollingRecreate", "Coherent", "Coherent", "OnDelete"]),
    maxUnavailable: random.chance(0.25) ? random.pick([2, "70%"]) : undefined,
    paused: random.chance(0.15) || undefined,
    partition: random.chance(0.15) ? random.int(1, 2) : undefined,
  };
}

function generatePace(random: Random): RollingUpdate {
  const maxSurge = random.pick([undefined, undefined, 1, 1, 2, "30%"]);
  return {
    maxSurge,
    maxUnavailable: random.pick(maxSurge ? [0, 0, 1, undefined] : [2, 3, "50%", undefined]),
    minReadySeconds: random.pick([undefined, undefined, 5]),
    progressDeadline: random.pick([undefined, undefined, "30s"]),
  };
}

function generateUserAction(random: Random, set: string): UserAction {
  const which = fraction(random);
  const replicas = random.pick([0, 1, 1, 2, 2, 3, 4]);
  const image = random.chance(0.25) ? random.pick(brokenImages) : `v${random.int(1, 3)}`;
  const policy = random.pick(["Background", "Background", "Foreground", "Orphan"] as const);
  return random.weighted<UserAction>([
    [5, { set, do: "edit", which, image }],
    [4, { set, do: "edit", which: "all", image }],
    [2, { set, do: "annotate", which, note: random.pick(["a", "b"]) }],
    [2, { set, do: "scale", replicas: Math.min(replicas, 3) }],
    [3, { set, do: "scale-child", which, replicas }],
    [1, { set, do: "resize-template", which, replicas }],
    [2, { set, do: "resize-member", which, replicas: Math.min(replicas, 3) }],
    [2, { set, do: "strategy", strategy: generateStrategy(random) }],
    [1, { set, do: "pace", which, rollingUpdate: generatePace(random) }],
    [1, { set, do: "delete", policy }],
    [2, { set, do: "delete-child", which, policy }],
    [1, { set, do: "tamper", which }],
  ]);
}

function generateDisruption(random: Random): Disruption {
  const which = fraction(random);
  const fault = random.pick(["deleted", "failed", "flaps", "crashes", "sticks"] as const);
  const duration = random.pick([500, 8_000, 100_000]);
  return random.weighted<Disruption>([
    [8, { do: "pod", which, fault, for: fault === "flaps" ? duration / 10 : duration }],
    [2, { do: "fill-nodes", nodes: random.pick([1, 3, 4, 4]), for: duration }],
    [1, { do: "foreign-pod", which }],
  ]);
}

function generateFault(random: Random): Fault {
  const kind = random.pick(watchedKinds);
  const duration = random.pick([200, 3_000, 20_000]);
  const when = random.pick(["before", "after"] as const);
  const fault = random.pick(["closed", "cut", "expired", "expired", "silent"] as const);
  const fate = random.pick([
    "refused",
    "conflict",
    "throttled",
    "error",
    "committed-then-error",
    "committed-then-cut",
    "timeout",
    "timeout-then-committed",
    "timeout-then-committed",
  ] as const);
  return random.weighted<Fault>([
    [3, { do: "crash", writes: random.int(0, 12), when, for: random.pick([0, duration]) }],
    [3, { do: "delay-watch", kind, for: duration }],
    [2, { do: "break-watch", kind: random.chance(0.7) ? kind : undefined, fault }],
    [4, { do: "storm", fate, share: random.pick([0.2, 0.5, 1]), for: duration }],
  ]);
}
