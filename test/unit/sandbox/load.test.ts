import { expect, test } from "vitest";
import { loadsOf } from "../../../src/sandbox/metrics/load.ts";

test.for([
  { text: "", totals: {}, ignored: [] },
  { text: "cpu=500m, memory = 1Ki,", totals: { cpu: 0.5, memory: 1024 }, ignored: [] },
  { text: "vllm:num_requests_waiting=0", totals: { "vllm:num_requests_waiting": 0 }, ignored: [] },
  { text: "200,a=-1,b=many,=3,c=4", totals: { c: 4 }, ignored: ["200", "a=-1", "b=many", "=3"] },
])("the load $text", ({ text, totals, ignored }) => {
  const problems: string[] = [];
  const metadata = { name: "web", annotations: { "sandbox.coppice.dev/load": text } };
  const loads = loadsOf({ metadata }, (problem) => problems.push(problem));
  expect(Object.fromEntries(loads.map(({ metric, total }) => [metric, total]))).toEqual(totals);
  expect(problems).toEqual(
    ignored.map((entry) => expect.stringMatching(`^Ignoring "${entry}" .* Service web: write`)),
  );
});
