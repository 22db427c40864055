/** `npm run bench:ui`: the web page's first paint, and what one event costs it. See docs/performance.md. */
import { Command } from "commander";
import type { Browser } from "playwright-core";
import { launchBrowser } from "../test/support/browser.ts";
import { multipleOf, someOf } from "./flags.ts";
import { kubectlSeconds } from "./rig/kubectl.ts";
import { withFilledCluster } from "./ui/cluster.ts";
import { type EventCost, eventCost, peakMegabytesOf, viewsOf, withView } from "./ui/measure.ts";
import { podsPerReplica, podsPerSet, type ShapeName, shapeNames, shapes } from "./ui/shapes.ts";

interface Flags {
  readonly pods: number;
  readonly basePods: number;
  readonly shapes: readonly ShapeName[];
  readonly repeats: number;
  readonly events: number;
}

const flags = new Command("npm run bench:ui --")
  .option("--pods <count>", "with a node for every five", multipleOf(podsPerSet), 10_000)
  .option("--base-pods <count>", "to compare an event's cost with", multipleOf(podsPerSet), 1000)
  .option("--shapes <names>", `of ${shapeNames.join(",")}`, someOf(shapeNames), ["many", "wide"])
  .option("--repeats <count>", "of each first paint", multipleOf(1), 3)
  .option("--events <count>", "for each view", multipleOf(2), 30)
  .parse()
  .opts<Flags>();

const paintTarget = 2;

interface Result extends EventCost {
  readonly view: string;
  readonly seconds: number;
  readonly kubectl: number;
  readonly megabytes: number;
}

function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function measure(
  browser: Browser,
  shape: ShapeName,
  pods: number,
  repeats: number,
): Promise<Result[]> {
  const sets = shapes[shape](pods);
  const set = sets[0]?.metadata.name ?? "";
  console.error(`${shape}: storing ${pods} pods`);
  return withFilledCluster(sets, pods / podsPerReplica, async (cluster) => {
    // It fills kubectl's cache of the API's kinds.
    await kubectlSeconds(cluster.kubectl, cluster.kubeconfig);
    const results: Result[] = [];
    for (const view of viewsOf(set)) {
      console.error(`${shape}: ${view.name}`);
      const [baselines, paints]: [number[], number[]] = [[], []];
      // The two alternate, so that other load cancels out.
      for (let run = 1; run <= repeats; run++) {
        baselines.push(await kubectlSeconds(cluster.kubectl, cluster.kubeconfig));
        await withView(browser, cluster, view, async (opened) => {
          paints.push(opened.seconds);
          if (run < repeats) return;
          const cost = await eventCost(cluster, opened, set, flags.events);
          const times = { seconds: median(paints), kubectl: median(baselines) };
          results.push({
            view: view.name,
            ...times,
            ...cost,
            megabytes: peakMegabytesOf(opened.server),
          });
        });
      }
    }
    return results;
  });
}

const browser = await launchBrowser();
try {
  for (const shape of flags.shapes) {
    const base = await measure(browser, shape, flags.basePods, 1);
    const full = await measure(browser, shape, flags.pods, flags.repeats);
    const rows = full.map((it, index) => {
      const both = (key: keyof EventCost, digits: number): string =>
        `${base[index]?.[key].toFixed(digits)} → ${it[key].toFixed(digits)}`;
      const row = {
        "paint, s": it.seconds.toFixed(2),
        "kubectl, s": it.kubectl.toFixed(2),
        ratio: (it.seconds / it.kubectl).toFixed(2),
        "server ms/event": both("serverMilliseconds", 1),
        "page ms/event": both("pageMilliseconds", 1),
        "bytes/event": both("bytes", 0),
        "peak MB": it.megabytes.toFixed(0),
      };
      return [it.view, row];
    });
    console.log(`${shape}, ${flags.pods} pods. Events are at ${flags.basePods} → ${flags.pods}.`);
    console.table(Object.fromEntries(rows));
    if (full.some((it) => it.seconds > paintTarget * it.kubectl)) process.exitCode = 1;
  }
} finally {
  await browser.close();
}
