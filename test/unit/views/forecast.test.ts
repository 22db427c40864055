import { expect, test, vi } from "vitest";
import type { PodCliqueSet } from "../../../src/api/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { merged } from "../../../src/api/merge-patch.ts";
import { forecastApply } from "../../../src/views/forecast/forecast.ts";
import { MemoryCluster } from "../../../src/views/forecast/memory-cluster.ts";
import type { Listed } from "../../../src/views/loaded-set.ts";
import { clique } from "../../support/cluster-sets.ts";
import { chat, type Edit, forecast, newEngine, newRouter } from "../../support/forecasts.ts";
import { deployed, environment } from "../../support/loaded-sets.ts";

test.for<[string, Edit, Edit, object]>([
  [
    "the same in other words restarts nothing",
    {
      router: {
        podSpec: { containers: [{ name: "c", image: "i", resources: { requests: { cpu: 0.5 } } }] },
      },
    },
    {
      router: {
        podSpec: {
          containers: [{ name: "c", image: "i", resources: { requests: { cpu: "500m" } } }],
        },
      },
    },
    { restarted: { pods: 0 }, changes: [], objects: [] },
  ],
  [
    "scaling out only adds",
    { group: { replicas: 5 } },
    {},
    { restarted: { pods: 0 }, added: { pods: 4, gpus: 32 }, steps: [] },
  ],
  [
    "scaling in only removes",
    { group: { replicas: 1 } },
    {},
    { restarted: { pods: 0 }, removed: { pods: 4, gpus: 32 }, capacity: { gpus: { after: 16 } } },
  ],
  [
    "a wider budget takes fewer steps, and dips lower",
    { router: { ...newRouter, rollingUpdate: { maxUnavailable: "50%" } } },
    {},
    { steps: { length: 2 }, capacity: { cliques: { router: { now: 4, lowest: 2 } } } },
  ],
  [
    "a surge keeps all capacity",
    { engine: newEngine, group: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } },
    {},
    { restarted: { pods: 6 }, added: { pods: 0 }, capacity: { gpus: { lowest: 48, after: 48 } } },
  ],
  [
    "minReadySeconds is waited out",
    { router: { ...newRouter, rollingUpdate: { minReadySeconds: 600 } } },
    {},
    { restarted: { pods: 4 }, steps: { length: 4 }, obstacle: undefined },
  ],
  [
    "a coherent step takes the roles together",
    { router: newRouter, engine: newEngine, spec: { updateStrategy: { type: "Coherent" } } },
    {},
    { restarted: { pods: 10 }, steps: { 0: { length: 3 } }, obstacle: undefined },
  ],
  [
    "a partition holds replicas back",
    { router: newRouter, spec: { replicas: 3, updateStrategy: { partition: 2 } } },
    { spec: { replicas: 3 } },
    { restarted: { pods: 4 }, heldBack: 8 },
  ],
  [
    "OnDelete holds everything back",
    { router: newRouter, spec: { updateStrategy: { type: "OnDelete" } } },
    {},
    { restarted: { pods: 0 }, heldBack: 4 },
  ],
])("%s", ([, edit, start, expected]) => {
  expect(forecast(edit, start)).toMatchObject(expected);
});

test.for([
  { rule: "beside its replacement", replaced: true, added: 0 },
  { rule: "that is not replaced yet", replaced: false, added: 1 },
])("a failed pod $rule neither runs nor restarts", ({ replaced, added }) => {
  const [{ object }, ...all] = deployed(chat());
  const live = object as PodCliqueSet;
  const pod = all.find(({ object }) => /^w-0-router-/.test(object.metadata.name)) as Listed;
  const metadata = {
    name: "failed",
    uid: "failed",
    labels: { [Label.templateHash]: "0123456789abcdef" },
  };
  const status = { phase: "Failed", conditions: null };
  const failed = { ...pod, object: merged(pod.object, { metadata, status }) };
  const children = [...all.filter((it) => replaced || it !== pod), failed];
  expect(
    forecastApply({ set: live, live, children, environment }, Date.now()).forecast,
  ).toMatchObject({
    restarted: { pods: 0 },
    added: { pods: added },
    removed: { pods: 0 },
    heldBack: 0,
    unready: 0,
    steps: [],
    capacity: { pods: { now: 10 - added, after: 10 } },
  });
});

test("a longer update of a clique writes the set's status no more often", () => {
  const perform = vi.spyOn(MemoryCluster.prototype, "perform");
  const [few, more] = [10, 20].map((pods) => {
    const sized = (edit?: Edit["router"]) => ({
      spec: { template: { cliques: [clique("router", pods, edit)] } },
    });
    perform.mockClear();
    expect(forecast(sized(newRouter), sized()).steps).toHaveLength(pods);
    return perform.mock.calls.filter(([it]) => it.verb === "patch" && it.target.type === "set");
  });
  perform.mockRestore();
  expect(more).toHaveLength(few.length);
});
