/** What the invariants allow, and their checks must not take for a breach. */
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
    const restart = (which: number) => {
      const steps = [
        { after: 0, do: "create", set: "web", design },
        { after: 30_000, do: "reshape", set: "web", edit: "remove-clique", which: 0 },
        { after: 5_000, do: "restart", set: "web", which },
      ];
      return run({ ...generateScenario(seed), steps }, { history: true });
    };
    // `which` counts in the order of creation, and either member may come first.
    const asked = /user changes PodClique web-0-pf-0-ldr: .*restart-requested/;
    const first = await restart(0.5);
    const { violation, history } = asked.test(first.history.join("\n"))
      ? first
      : await restart(0.9);
    expect(history.join("\n")).toMatch(asked);
    expect(violation).toBeUndefined();
    expect(history.join("\n")).toContain("operator removes PodClique web-0-pf-0-ldr");
  },
);

async function violationIn(design: object, ...later: object[]) {
  const steps = [
    { after: 0, do: "create", set: "web", design: { replicas: 1, ...design } },
    ...later.map((step) => ({ after: 30_000, ...step })),
  ];
  return (await run({ ...generateScenario(1), steps })).violation;
}

const surging = { name: "fe", replicas: 2, minAvailable: 1, rollingUpdate: { maxSurge: 1 } };

test("a role that is removed in mid-update keeps its surge", async () => {
  const violation = await violationIn(
    { components: [surging] },
    { do: "edit", set: "web", which: "all", image: "hangs" },
    { do: "reshape", set: "web", edit: "rename", which: 0 },
    { do: "pod", which: 0, fault: "deleted", for: 0 },
  );
  expect(violation).toBeUndefined();
});

test("a surge is retired although a held pod is down", async () => {
  const violation = await violationIn(
    { components: [surging] },
    { do: "partition", set: "web", which: "all", partition: 1 },
    { do: "pod", which: 0, fault: "crashes", for: 100_000 },
    { do: "edit", set: "web", which: "all", image: "v2" },
  );
  expect(violation).toBeUndefined();
});

test("a replica whose partition holds an idle member is not counted as updated", async () => {
  const violation = await violationIn(
    { components },
    { do: "partition", set: "web", which: "all", partition: 1 },
    { do: "edit", set: "web", which: 0.9, image: "v2" },
    { do: "scale-child", set: "web", which: 0.9, replicas: 0 },
  );
  expect(violation).toBeUndefined();
});

test("the loss of a removed member that still runs restarts its group replica", async () => {
  const violation = await violationIn(
    { components, strategy: { type: "RollingRecreate", paused: true } },
    { do: "restart-policy", set: "web", which: 0, restartPolicy: "RecreateGroupOnPodRestart" },
    { do: "reshape", set: "web", edit: "remove-clique", which: 0 },
    { do: "delete-child", set: "web", which: 0.45, policy: "Background" },
  );
  expect(violation).toBeUndefined();
});
