/** Invariant 10: after a restore, the operator reads the cluster afresh before it writes to a set. */
import {
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../../../src/api/index.ts";
import { controllerRevisions, pods } from "../../../src/api/kubernetes/index.ts";
import type { ApiRequest } from "../../../src/kube/transport.ts";
import type { Knowledge } from "../world/knowledge.ts";
import { type Violation, violated } from "./check.ts";

const decisive = [
  podCliqueSets,
  podCliqueScalingGroups,
  podCliques,
  podGangs,
  pods,
  controllerRevisions,
];

export function writeBeforeRelist(
  { namespace }: ApiRequest,
  known: Knowledge,
): Violation | undefined {
  const unread = namespace && decisive.find((resource) => !known.hasListed(resource));
  if (!unread) return undefined;
  return violated("10 (blind write)", `it has not listed ${unread.plural} since the restore`);
}
