import { figureOf, type Which } from "./report.ts";
import type { Results } from "./results.ts";

const [width, labelWidth, barWidth, rowHeight, top] = [720, 250, 400, 28, 48];
const [ours, others] = ["#2f7d4f", "#8c959f"];

const bars: readonly (readonly [label: string, which: Omit<Which, "measure">])[] = [
  ["With GPUs: StatefulSets of 2", { driver: "statefulsets", shape: "wide", gpus: true }],
  ["Coppice, wide", { driver: "coppice", shape: "wide", gpus: true }],
  ["Without GPUs: StatefulSets of 2", { driver: "statefulsets", shape: "wide", gpus: false }],
  ["Coppice, wide", { driver: "coppice", shape: "wide", gpus: false }],
  ["Coppice, deep", { driver: "coppice", shape: "deep", gpus: false }],
  ["Coppice, many", { driver: "coppice", shape: "many", gpus: false }],
];

/** The deploys' median times, as an SVG bar chart. */
export function chart(results: Results, pods: number): string {
  const measured = bars.flatMap(([label, which]) => {
    const colour = which.driver === "coppice" ? ours : others;
    const seconds = figureOf(results, { measure: "deploy", ...which }, (it) => it.seconds);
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
