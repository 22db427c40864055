import type { PersistentVolumeClaim } from "../../api/kubernetes/index.ts";
import { merged } from "../../api/merge-patch.ts";
import type { KubeApi } from "../../kube/api.ts";
import { ApiError } from "../../kube/errors.ts";
import { groupBy } from "../../plan/data/collections.ts";
import { isVolumeClaim } from "../../plan/snapshot/volume-claims.ts";
import type { Simulated } from "../../views/forecast/forecast.ts";

/**
 * Kubernetes checks a podSpec or a claim only when an object is made from it, by when an update has
 * taken the old pod down. So one new pod and one new claim of each template are tried in a dry run.
 */
export async function podRefusals(
  api: KubeApi,
  { newPods, objects, forecast }: Simulated,
): Promise<string[]> {
  const created = new Set(forecast.objects.flatMap((it) => (it.verb === "create" ? it.name : [])));
  const claims = objects.filter(({ view }) => isVolumeClaim(view) && created.has(view.name));
  const alike = [
    ...groupBy(newPods, ({ view }) => view.type === "pod" && view.hash).values(),
    ...groupBy(claims, ({ object }) =>
      JSON.stringify((object as PersistentVolumeClaim).spec),
    ).values(),
  ];
  const answers = await Promise.all(
    alike.map(([{ kind, object }]) => {
      const metadata = { uid: null, resourceVersion: null, ownerReferences: null };
      const trial = merged(object, { metadata });
      return api.create(kind.resource, trial, { dryRun: true }).then(() => [], refusalIn);
    }),
  );
  return answers.flat();
}

/** Other failures, such as a full quota or the user's own rights, need not befall the operator. */
function refusalIn(error: unknown): string[] {
  if (!(error instanceof ApiError)) return [];
  return error.status === 422 || error.message.includes("violates PodSecurity")
    ? [error.message]
    : [];
}
