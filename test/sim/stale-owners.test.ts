import { expect, test } from "vitest";
import { run } from "./run.ts";
import { generateScenario } from "./scenario/generate.ts";

const components = [{ name: "a", replicas: 2, minAvailable: 1 }];
const design = { replicas: 3, components, extras: [] };

test.for([0, 1, 2, 3, 4])(
  "a set that was deleted unseen soon gets no more children (%i)",
  async (seed) => {
    // With no news of the cliques or pods, no status write finds out that the set is gone.
    const silent = ["PodCliqueSet", "PodClique", "PodGang", "Pod"];
    const steps = [
      { after: 0, do: "create", set: "web", design },
      ...silent.map((kind) => ({ after: 10_000, do: "break-watch", kind, fault: "silent" })),
      { after: 10, do: "delete", set: "web", policy: "Background" },
    ];
    const scenario = { ...generateScenario(seed), steps };
    const { violation, history } = await run(scenario, { history: true });
    const afterwards = history.slice(history.findIndex((line) => line.includes("== delete")));
    expect(afterwards.filter((line) => line.includes("operator creates")).length).toBeLessThan(20);
    expect(violation).toBeUndefined();
  },
);

test("a scale-in that the read of an owner brings to light stops the create", async () => {
  for (let seed = 0; seed < 10; seed++) {
    const steps = [
      { after: 0, do: "create", set: "web", design: { ...design, replicas: 1 } },
      { after: 5_000, do: "delay-watch", kind: "PodClique", for: 20_000 },
      { after: 10, do: "scale-child", set: "web", which: 0, replicas: 1 },
      { after: 10, do: "pod", which: seed / 10, fault: "deleted", for: 0 },
    ];
    const { violation } = await run({ ...generateScenario(seed), steps });
    expect(violation, `seed ${seed}`).toBeUndefined();
  }
});
