import { total } from "../rig/audit.ts";
import type { ClusterCpu } from "../rig/cpu.ts";
import { nameOf, type ShapeName, shapeNames, type Workload, workloads } from "../shapes.ts";
import { commandRows } from "./commands.ts";
import { type Figures, median, percentile, type Results, type Trial, titleOf } from "./results.ts";
import { type Row, ratio, type Section, show, table } from "./rows.ts";

export type Which = Omit<Trial, "pods" | "round">;
type Read = (figures: Trial & Figures) => number | undefined;

/** An eighth of the time between two renewals of the Lease. */
const stallLimit = 250;

function roundsOf({ trials }: Results, which: Which): (Trial & Figures)[] {
  const { measure, driver } = which;
  return trials.filter(
    (it) => it.measure === measure && it.driver === driver && nameOf(it) === nameOf(which),
  );
}

/** The median over the rounds of one kind of trial. */
export function figureOf(results: Results, which: Which, read: Read): number {
  return median(roundsOf(results, which).flatMap((it) => read(it) ?? []));
}

/** One baseline for every shape, as in Grove's figures. */
export function baselineOf(which: Which): Which {
  return which.measure === "rollout"
    ? { ...which, driver: "deployment" }
    : { ...which, driver: "statefulsets", shape: "wide" };
}

const coppice = (measure: Trial["measure"], workload: Workload): Which => ({
  ...workload,
  measure,
  driver: "coppice",
});

const seconds: Read = (it) => it.seconds;
const writesAPod: Read = (it) => it.writes && total(it.writes) / it.pods;

/** In milliseconds. */
const perPod =
  (read: Read): Read =>
  (it) =>
    ((read(it) ?? Number.NaN) * 1000) / it.pods;

/** The ways to make a row of one kind of trial. */
function rowsOf(results: Results, which: Which) {
  const of = (read: Read, other?: Partial<Which>): number =>
    figureOf(results, { ...which, ...other }, read);
  return {
    of,
    plain: (measure: string, read: Read, unit: string, limit?: number): Row => {
      return { measure, value: of(read), unit, limit };
    },
    overBaseline: (measure: string, read: Read, unit: string, limit?: number): Row =>
      ratio(measure, of(read), of(read, baselineOf(which)), unit, limit),
    growth: (measure: string, read: Read, limit?: number): Row =>
      ratio(measure, of(perPod(read)), of(perPod(read), { measure: "deploy" }), "ms", limit),
  };
}

/** The rows that the project is judged by. */
function targetRows(results: Results): Row[] {
  const wide = { shape: "wide", gpus: true } as const;
  const small = rowsOf(results, coppice("deploy", wide));
  const large = rowsOf(results, coppice("scale", wide));
  const rollout = rowsOf(results, coppice("rollout", { shape: "fat", gpus: true }));
  const withoutGpus = (shape: ShapeName): Row => {
    const { overBaseline } = rowsOf(results, coppice("deploy", { shape, gpus: false }));
    return overBaseline(`the same without GPUs: ${shape}`, seconds, "s", 1);
  };
  const repair = (measure: string, read: (all: readonly number[]) => number): Row =>
    large.overBaseline(measure, (it) => read(it.repairMilliseconds ?? []), "ms", 1);
  const restart = [
    large.of((it) => it.firstRepairSeconds),
    large.of((it) => it.kubectlSeconds),
  ] as const;
  const peak: Read = (it) =>
    it.peakMegabytes && Math.max(it.peakMegabytes, it.restartPeakMegabytes ?? 0);
  return [
    small.overBaseline("time to Ready, over StatefulSets: wide, with GPUs", seconds, "s", 1.15),
    ...(["wide", "deep", "many"] as const).map(withoutGpus),
    small.plain("writes a pod: wide, with GPUs", writesAPod, "", 5.5),
    large.overBaseline("10 ×: time to Ready, over StatefulSets", seconds, "s", 0.6),
    large.growth("10 ×: time a pod, over that at 1 ×", seconds, 1.2),
    repair("10 ×: deletion to replacement bound, over StatefulSets: median", median),
    repair("10 ×: the same, 99th percentile", (all) => percentile(all, 0.99)),
    rollout.overBaseline(
      "a rollout, a tenth at a time, over a Deployment",
      (it) => median(it.rolloutSeconds ?? []),
      "s",
      1,
    ),
    ratio("10 ×: restart to first repair, over kubectl get pods", ...restart, "s", 1),
    large.plain("10 ×: peak memory, in the deploy or a restart", peak, "MB", 250),
    ...commandRows(results.commands),
  ];
}

/** Over the requests of all rounds. */
function bystanderRows(results: Results, which: Which): Row[] {
  const [ours = [], theirs = []] = [which, baselineOf(which)].map((it) =>
    roundsOf(results, it).flatMap((round) => round.bystander ?? []),
  );
  if (ours.length === 0) return [];
  const time = (all: typeof ours, share: number): number =>
    percentile(
      all.flatMap((it) => it.milliseconds),
      share,
    );
  const latency = (measure: string, share: number): Row => {
    const from = theirs.length > 0 ? `baseline ${show(time(theirs, share))} ms` : "";
    return { measure, value: time(ours, share), unit: "ms", from };
  };
  const count = (measure: string, field: "throttled" | "failed"): Row => {
    const sum = (all: typeof ours): number => all.reduce((sum, it) => sum + it[field], 0);
    const from = theirs.length > 0 ? `baseline ${sum(theirs)}` : "";
    return { measure, value: sum(ours), unit: "", limit: 0, from };
  };
  const throttled = roundsOf(results, which).reduce((sum, it) => sum + (it.throttled ?? 0), 0);
  return [
    latency("a bystander's requests: median", 0.5),
    latency("99th percentile", 0.99),
    latency("slowest", 1),
    count("its 429s", "throttled"),
    count("its other failures", "failed"),
    { measure: "the operator's 429s", value: throttled, unit: "" },
  ];
}

function deployRows(results: Results, which: Which): Row[] {
  const { of, plain, overBaseline } = rowsOf(results, which);
  const baseline = of(seconds, baselineOf(which));
  const alike = which.shape === "wide" ? Number.NaN : of(seconds, { driver: "statefulsets" });
  const baselineWrites = of(writesAPod, { driver: "statefulsets" });
  return [
    overBaseline("time to Ready, over the baseline", seconds, "s"),
    ratio(
      "the same until every set says so",
      of((it) => it.reportedSeconds),
      baseline,
      "s",
    ),
    overBaseline("the last write, over the baseline's", (it) => it.lastWriteSeconds, "s"),
    ratio("time to Ready, over StatefulSets of this shape", of(seconds), alike, "s"),
    ratio("bare pods, over the baseline", of(seconds, { driver: "bare" }), baseline, "s"),
    plain("writes a pod", writesAPod, ""),
    { measure: "the same for StatefulSets", value: baselineWrites, unit: "" },
    ...bystanderRows(results, which),
  ];
}

function scaleRows(results: Results, which: Which): Row[] {
  const { of, plain, growth } = rowsOf(results, which);
  const slowest = (measure: string, field: "smallSetSeconds" | "neighbourSeconds"): Row =>
    ratio(
      measure,
      of((it) => it[field] && Math.max(...it[field])),
      of(seconds),
      "s",
      1 / 20,
    );
  const cpuOf =
    (part: keyof ClusterCpu): Read =>
    (it) =>
      it.clusterCpuSeconds?.[part];
  return [
    growth("time a pod, over that at 1 ×", seconds),
    growth("the same for the operator's CPU", (it) => it.cpuSeconds, 1.5),
    growth("the same for the API server's CPU", cpuOf("kube-apiserver")),
    growth("the same for kube-scheduler's CPU", cpuOf("kube-scheduler")),
    plain("writes at rest", (it) => it.restWrites && total(it.restWrites), "", 0),
    plain("writes on restart", (it) => it.restartWrites && total(it.restartWrites), "", 0),
    plain("peak memory", (it) => it.peakMegabytes, "MB"),
    plain("the same on restart", (it) => it.restartPeakMegabytes, "MB"),
    plain("longest stall", (it) => it.stallMilliseconds, "ms", stallLimit),
    plain("the same on restart", (it) => it.restartStallMilliseconds, "ms", stallLimit),
    plain("the same on an edit", (it) => it.editStallMilliseconds, "ms", stallLimit),
    plain("the most CPU in a stall of the deploy", (it) => it.stallCpuMilliseconds, "ms"),
    slowest("a small set, over the deploy", "smallSetSeconds"),
    slowest("the same in the deploy's namespace", "neighbourSeconds"),
  ];
}

function workloadSections(results: Results, workload: Workload): Section[] {
  const name = nameOf(workload);
  const [small, large] = [coppice("deploy", workload), coppice("scale", workload)];
  const rollout = rowsOf(results, coppice("rollout", workload));
  const rolloutWrites: Read = (it) => it.rolloutWrites && total(it.rolloutWrites) / it.pods;
  const { of } = rowsOf(results, coppice("delete", workload));
  return [
    [name, deployRows(results, small)],
    [
      name,
      [rollout.overBaseline("writes a pod in a rollout, over a Deployment", rolloutWrites, "")],
    ],
    [
      name,
      [
        ratio(
          "deletion, over the deploy",
          of((it) => it.deleteSeconds),
          of(seconds),
          "s",
          1,
        ),
      ],
    ],
    [`${name}, 10 ×`, [...deployRows(results, large), ...scaleRows(results, large)]],
  ];
}

function plannerRows({ planner = [] }: Results, shape: ShapeName): Row[] {
  const [small, large] = planner.filter((it) => it.shape === shape);
  if (!small || !large) return [];
  const sizes = `planner, ${large.pods} pods over ${small.pods}`;
  return [
    ratio(`${sizes}: cold`, large.coldMilliseconds, small.coldMilliseconds, "ms", 12),
    ratio(`${sizes}: one event`, large.eventMicroseconds, small.eventMicroseconds, "µs", 2),
  ];
}

function memoryRows({ memory }: Results): Row[] {
  if (!memory) return [];
  const { pods, otherPods, nodes } = memory;
  const row = (measure: string, value: number, limit?: number): Row => {
    return { measure, value, unit: "MB", limit };
  };
  return [
    row(`peak with ${otherPods} pods of others and ${nodes} nodes`, memory.startMegabytes),
    row(`the same after a deploy of ${pods} pods with gangs`, memory.deployMegabytes, 400),
    row("the same on restart", memory.restartMegabytes, 400),
    row("live heap after the deploy", memory.liveHeapMegabytes),
  ];
}

/** Whatever has been measured, with the targets last, where a terminal leaves them in view. */
export function report(results: Results): string {
  const lines = table([
    ...workloads.flatMap((workload) => workloadSections(results, workload)),
    ...shapeNames.map((shape): Section => [shape, plannerRows(results, shape)]),
    ["memory", memoryRows(results)],
    ["TARGET", targetRows(results)],
  ]);
  const failures = results.trials.flatMap(({ error, ...trial }) =>
    error ? [`FAILED, and so left out: ${titleOf(trial)}: ${error}`] : [],
  );
  return [results.machine, "", ...lines, ...failures].join("\n");
}

/** One trial in a line, with who used how much CPU in its deploy. */
export function summary(trial: Trial & Figures): string {
  const { clusterCpuSeconds, cpuSeconds, rolloutSeconds, repairMilliseconds: repairs } = trial;
  const cpu = Object.entries({ ...(cpuSeconds && { operator: cpuSeconds }), ...clusterCpuSeconds });
  return [
    `${show(trial.seconds ?? Number.NaN)} s`,
    `${show(writesAPod(trial) ?? Number.NaN)} writes a pod`,
    `CPU s: ${cpu.map(([part, used]) => `${part.replace("kube-", "")} ${used.toFixed(1)}`).join(", ")}`,
    rolloutSeconds && `rollouts ${rolloutSeconds.map(show).join(", ")} s`,
    repairs && `repairs ${show(median(repairs))} ms, 99th ${show(percentile(repairs, 0.99))} ms`,
  ]
    .filter(Boolean)
    .join("; ");
}
