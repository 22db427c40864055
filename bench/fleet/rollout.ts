import { watchReadyPods } from "../rig/observe.ts";
import { namespace, type Rig } from "../rig/rig.ts";
import { podSpecOf } from "../shapes.ts";
import { type Deploy, submissions } from "./drivers.ts";
import type { Figures } from "./results.ts";

/** Changes the image, waits until every pod is new and Ready, and does so `edits` times. */
export async function rollOut(rig: Rig, deploy: Deploy, edits: number): Promise<Figures> {
  const { api, audit } = rig;
  const first = podSpecOf(deploy);
  const rolloutSeconds: number[] = [];
  let position = 0;
  for (let edit = 1; edit <= edits; edit++) {
    const image = `registry:5001/nginx:edit-${edit}`;
    const spec = { ...first, containers: first.containers.map((it) => ({ ...it, image })) };
    const ready = await watchReadyPods(api, (pod) => pod.spec?.containers[0]?.image === image);
    try {
      await rig.settled();
      position = audit.position;
      const start = performance.now();
      for (const [resource, object] of submissions(deploy, spec)) {
        await api.patch(resource, { ...object.metadata, namespace }, { spec: object.spec });
      }
      await rig.until("the rollout", () => ready.names.size >= deploy.pods);
      rolloutSeconds.push((performance.now() - start) / 1000);
    } finally {
      ready.stop();
    }
  }
  await rig.quiet();
  return { rolloutSeconds, rolloutWrites: await audit.since(position, namespace) };
}
