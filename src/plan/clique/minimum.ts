import { podCliqueScalingGroups } from "../../api/index.ts";
import type { Running } from "../counts/clique.ts";
import { sumCounts } from "../counts/pods.ts";
import { declaredSize, followsTemplate } from "../snapshot/sizes.ts";
import type { Role } from "../spec/resolve.ts";
import type { CliqueSize } from "../spec/templates.ts";

/**
 * `size`, with the `minAvailable` that applies now. A higher one waits until the clique has that
 * many pods Ready, or none on a node: an edit alone must not breach what serves.
 */
export function withMinimumInForce(
  role: Role,
  size: CliqueSize,
  { view, buckets }: Running,
  held: boolean,
): CliqueSize {
  const stored = view?.spec.minAvailable;
  // One that no revision has was not ours, and is put right.
  if (!view || stored === undefined || stored === size.minAvailable || !role.minimums.has(stored))
    return size;
  const isMember = view.controller?.kind === podCliqueScalingGroups.kind;
  if (isMember && declaredSize(view) !== size.replicas) return size;
  const { ready, scheduled } = sumCounts(buckets);
  const follows = followsTemplate(view, role.template.spec.autoScalingConfig !== undefined);
  const wanted = Math.min(size.minAvailable, follows ? size.replicas : view.spec.replicas);
  const waits = stored < size.minAvailable && scheduled > 0 && ready < wanted;
  return held || waits ? { replicas: size.replicas, minAvailable: stored } : size;
}
