/** The cliques of a group: its leader, and its workers by subgroup. */
import type { StringMap } from "../../api/kubernetes/resource.ts";
import { limits } from "../../api/limits.ts";
import { OldLabel } from "./labels.ts";
import type { Notes } from "./notes.ts";
import { at } from "./origins.ts";
import { type GroupSpec, leaveOut, type PodTemplate } from "./schemas.ts";

export interface Member {
  readonly isLeader: boolean;
  readonly replicas: number;
  readonly subgroup?: number;
  readonly template: PodTemplate;
}

type Shape = Pick<
  GroupSpec["leaderWorkerTemplate"],
  "size" | "leaderTemplate" | "workerTemplate" | "subGroupPolicy"
>;

/** In the order of their ranks. */
export function membersOf(shape: Shape, notes: Notes): Member[] {
  const { size = 1, leaderTemplate, workerTemplate, subGroupPolicy, ...unknown } = shape;
  leaveOut(unknown, notes);
  const leader = { isLeader: true, replicas: 1, template: leaderTemplate ?? workerTemplate };
  if (size === 1 && leaderTemplate) {
    const message = "makes no pods at size 1, and is left out; to have workers, raise size first";
    notes.warn(at(workerTemplate), message);
  }
  const workers = { isLeader: false, replicas: size - 1, template: workerTemplate };
  const subgroups = subGroupPolicy && subgroupsOf(size, subGroupPolicy, notes);
  const members = subgroups
    ? [
        { ...leader, subgroup: subgroups.withLeader ? 0 : undefined },
        ...subgroups.workers.map((replicas, subgroup) => ({ ...workers, replicas, subgroup })),
      ]
    : [leader, workers];
  return members.filter(({ replicas }) => replicas > 0);
}

function subgroupsOf(
  size: number,
  policy: NonNullable<Shape["subGroupPolicy"]>,
  notes: Notes,
): { withLeader: boolean; workers: number[] } | undefined {
  const { subGroupSize, subGroupPolicyType, ...unknown } = policy;
  leaveOut(unknown, notes);
  const withLeader = subGroupPolicyType !== "LeaderExcluded";
  // Otherwise the leader comes on top of the first subgroup, or is in none.
  const leaderCounts = withLeader && size % subGroupSize === 0;
  const count = (leaderCounts ? size : size - 1) / subGroupSize;
  const origin = at(policy, "subGroupSize");
  if (!Number.isInteger(count) || subGroupSize > size) {
    const wholes = withLeader ? `size (${size}) or ` : "";
    notes.fail(origin, `must divide ${wholes}the number of workers (${size - 1})`);
  } else if (count >= limits.cliquesPerSet) {
    notes.fail(
      origin,
      `makes ${count} cliques, and a set may have ${limits.cliquesPerSet}; raise it`,
    );
  } else {
    const workersIn = (_: unknown, index: number): number =>
      index === 0 && leaderCounts ? subGroupSize - 1 : subGroupSize;
    return { withLeader, workers: Array.from({ length: count }, workersIn) };
  }
  return undefined;
}

/** The labels that LWS gave to all pods of this member, and to no other of the group. */
export function memberLabels({ isLeader, subgroup }: Member): StringMap {
  return {
    [OldLabel.role]: isLeader ? "leader" : "worker",
    ...(subgroup !== undefined && { [OldLabel.subgroupIndex]: String(subgroup) }),
  };
}
