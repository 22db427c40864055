import { type Pod, pods } from "../../api/kubernetes/index.ts";
import { merged } from "../../api/merge-patch.ts";
import type { KubeApi } from "../../kube/api.ts";
import { ApiError } from "../../kube/errors.ts";
import { groupBy } from "../../plan/data/collections.ts";
import type { Stored } from "../../views/forecast/memory-cluster.ts";

/**
 * Kubernetes checks a podSpec only when a pod is made from it, by when an update has taken the old
 * one down. So one new pod of each template is tried in a dry run.
 */
export async function podRefusals(api: KubeApi, created: readonly Stored[]): Promise<string[]> {
  const byTemplate = groupBy(created, ({ view }) => view.type === "pod" && view.hash);
  const answers = await Promise.all(
    Array.from(byTemplate.values(), ([{ object }]) => {
      const metadata = { uid: null, resourceVersion: null, ownerReferences: null };
      const pod = merged(object as Pod, { metadata });
      return api.create(pods, pod, { dryRun: true }).then(() => [], refusalIn);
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
