import { shapeNames } from "../shapes.ts";
import type { Driver } from "./drivers.ts";
import { figureOf } from "./report.ts";
import type { Results, Trial } from "./results.ts";

const [width, labelWidth, barWidth, rowHeight, top] = [720, 250, 400, 28, 48];
const [ours, others] = ["#2f7d4f", "#8c959f"];

type Bar = readonly [label: string, shape: Trial["shape"], driver: Driver, colour: string];

const bars: readonly Bar[] = [
  ["Bare pods (the limit)", "wide", "bare", others],
  ["StatefulSets of 2 (the baseline)", "wide", "statefulsets", others],
  ...shapeNames.map((shape): Bar => [`Coppice, ${shape}`, shape, "coppice", ours]),
  ["Coppice, wide, gang placement", "wide", "gangs", ours],
];

/** The deploys' median times, as an SVG bar chart. */
export function chart(results: Results, pods: number): string {
  const measured = bars.flatMap(([label, shape, driver, colour]) => {
    const seconds = figureOf(results, { measure: "deploy", shape, driver }, (it) => it.seconds);
    return Number.isNaN(seconds) ? [] : [{ label, colour, seconds }];
  });
  const longest = Math.max(...measured.map((bar) => bar.seconds));
  const rows = measured.flatMap(({ label, colour, seconds }, row) => {
    const [y, length] = [top + row * rowHeight, Math.round((seconds / longest) * barWidth)];
    return [
      `<text x="${labelWidth - 10}" y="${y + 15}" text-anchor="end">${label}</text>`,
      `<rect x="${labelWidth}" y="${y}" width="${length}" height="20" fill="${colour}"/>`,
      `<text x="${labelWidth + length + 8}" y="${y + 15}">${seconds.toFixed(1)} s</text>`,
    ];
  });
  const height = top + measured.length * rowHeight + 10;
  const title = `Time until ${pods.toLocaleString("en")} pods are Ready`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" font-family="sans-serif" font-size="14" fill="#1f2328">`,
    `<title>${title}</title>`,
    `<rect width="${width}" height="${height}" fill="#fff"/>`,
    `<text x="${labelWidth}" y="28" font-weight="bold">${title}</text>`,
    ...rows,
    "</svg>\n",
  ].join("\n");
}
