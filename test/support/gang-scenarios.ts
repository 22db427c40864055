/** The gang-scheduling scenarios, for any scheduler that binds a gang's minimum all or nothing. */
import { expect } from "vitest";
import {
  type PodCliqueSet,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../src/api/index.ts";
import type { Pod } from "../../src/api/kubernetes/index.ts";
import { Label } from "../../src/api/labels.ts";
import { isReady, type TestNamespace } from "./cluster.ts";
import { workload } from "./cluster-sets.ts";

/** How one scheduler takes part. */
export interface Stage {
  readonly ns: TestNamespace;
  /** Points a set at the scheduler. It may rename it. */
  adapt(set: PodCliqueSet): PodCliqueSet;
  /** Waits until the scheduler has said that this gang does not fit. */
  refused(gang: string): Promise<unknown>;
  /** Hides a change from the scheduler until it is complete. */
  atOnce?(change: () => Promise<void>): Promise<void>;
}

type Step =
  | { readonly open: number }
  | { readonly scaleGroup: number }
  | { readonly scaleSet: number }
  /** The gang `<set>-<refused>` is reported as not fitting. */
  | { readonly refused: string }
  /** `ready` lists the Ready pods by clique, without the set's name, or counts them. */
  | { readonly total: number; readonly ready: number | readonly string[] };

interface Scenario {
  readonly name: string;
  readonly shape: "strict" | "elastic";
  readonly open: number;
  readonly steps: readonly Step[];
}

const base = (replica: number) => ["a", "x-0-b", "x-0-c"].map((clique) => `${replica}-${clique}`);
const scaled = (replica: number, index: number) =>
  ["b", "c"].map((clique) => `${replica}-x-${index}-${clique}`);
const all = (total: number): Step => ({ total, ready: total });
const oneShort: readonly Step[] = [{ refused: "0" }, { total: 10, ready: 0 }, { open: 1 }, all(10)];
const starved: readonly Step[] = [{ refused: "0" }, { total: 10, ready: 0 }];

export const gangScenarios: readonly Scenario[] = [
  { name: "one node short places nothing", shape: "strict", open: 9, steps: oneShort },
  {
    name: "an added group replica waits alone",
    shape: "strict",
    open: 9,
    steps: [
      ...oneShort,
      { scaleGroup: 3 },
      { refused: "0-x-0" },
      { total: 14, ready: 10 },
      { open: 4 },
      all(14),
    ],
  },
  {
    name: "an added set replica waits alone",
    shape: "strict",
    open: 9,
    steps: [
      ...oneShort,
      { scaleSet: 2 },
      { refused: "1" },
      { total: 20, ready: 10 },
      { open: 10 },
      all(20),
    ],
  },
  {
    name: "the minimum starts without the rest",
    shape: "elastic",
    open: 2,
    steps: [...starved, { open: 1 }, { total: 10, ready: base(0) }, { open: 7 }, all(10)],
  },
  {
    name: "a group grows before anything runs",
    shape: "elastic",
    open: 2,
    steps: [
      ...starved,
      { scaleGroup: 3 },
      { total: 14, ready: 0 },
      { open: 1 },
      { total: 14, ready: base(0) },
      { refused: "0-x-0" },
      { refused: "0-x-1" },
      { open: 4 },
      { total: 14, ready: [...base(0), ...scaled(0, 1), ...scaled(0, 2)] },
      { open: 7 },
      all(14),
    ],
  },
  {
    name: "two starved set replicas fill in tiers",
    shape: "elastic",
    open: 2,
    steps: [
      ...starved,
      { scaleSet: 2 },
      { refused: "1" },
      { total: 20, ready: 0 },
      { open: 4 },
      { total: 20, ready: [...base(0), ...base(1)] },
      { refused: "0-x-0" },
      { refused: "1-x-0" },
      { open: 4 },
      { total: 20, ready: [...base(0), ...base(1), ...scaled(0, 1), ...scaled(1, 1)] },
      { open: 10 },
      all(20),
    ],
  },
];

export async function playGangScenario(
  { shape, open, steps }: Scenario,
  stage: Stage,
): Promise<void> {
  const { ns, atOnce = (change) => change() } = stage;
  const opened = steps.reduce((sum, step) => sum + ("open" in step ? step.open : 0), open);
  const pool = await ns.privateNodes(opened, { open });
  const { name } = (await ns.apply(stage.adapt(workload(shape)))).metadata;
  const cliqueOf = (pod: Pod) => pod.metadata.labels?.[Label.clique]?.slice(name.length + 1);

  for (const step of steps) {
    if ("open" in step) await atOnce(() => pool.open(step.open));
    else if ("scaleSet" in step) await ns.scale(podCliqueSets, name, step.scaleSet);
    else if ("scaleGroup" in step)
      await ns.scale(podCliqueScalingGroups, `${name}-0-x`, step.scaleGroup);
    else if ("refused" in step) await stage.refused(`${name}-${step.refused}`);
    else {
      const check = async () => {
        const pods = await ns.pods();
        const ready = pods.filter(isReady);
        expect(pods).toHaveLength(step.total);
        expect(pods.filter((pod) => pod.spec?.nodeName)).toHaveLength(ready.length);
        if (typeof step.ready === "number") expect(ready).toHaveLength(step.ready);
        else expect(ready.map(cliqueOf).sort()).toEqual(step.ready.toSorted());
      };
      await ns.eventually(check);
      if (step.ready !== step.total) await ns.stays(check, 2);
    }
  }

  const nodes = (await ns.pods()).map((pod) => pod.spec?.nodeName);
  expect(new Set(nodes).size).toBe(nodes.length);
  await expectCleanDeletion(ns, name);
}

export async function expectCleanDeletion(ns: TestNamespace, set: string): Promise<void> {
  await ns.delete(podCliqueSets, set);
  await ns.eventually(async () => {
    const left = [
      ns.pods(),
      ns.list(podCliques),
      ns.list(podCliqueScalingGroups),
      ns.list(podGangs),
    ];
    expect((await Promise.all(left)).flat().map(({ metadata }) => metadata.name)).toEqual([]);
  }, 60);
}
