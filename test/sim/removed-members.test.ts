import { expect, test } from "vitest";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

const one = { replicas: 1, minAvailable: 1 };
const members = ["ldr", "wrk"].map((name) => ({ name, ...one }));
const components = [{ name: "pf", ...one, members }];

test.for([1, 2])(
  "a restart that is asked of a removed member restarts its group replica (%i)",
  async (seed) => {
    const design = { replicas: 1, components, strategy: { type: "OnDelete" } };
    const steps = [
      { after: 0, do: "create", set: "web", design },
      { after: 30_000, do: "reshape", set: "web", edit: "remove-clique", which: 0 },
      { after: 5_000, do: "restart", set: "web", which: 0.5 },
    ];
    const { violation, history } = await run(
      { ...generateScenario(seed), steps },
      { history: true },
    );
    expect(history.join("\n")).toMatch(
      /user changes PodClique web-0-pf-0-ldr: .*restart-requested/,
    );
    expect(violation).toBeUndefined();
    expect(history.join("\n")).toContain("operator removes PodClique web-0-pf-0-ldr");
  },
);
