import type { ReplicaReport, SetReport } from "./tree.ts";

/** A set replica or a group replica. */
export interface NamedReplica {
  /** Its way down the status tree, such as `0` or `0/decode/2`. */
  readonly path: string;
  readonly report: ReplicaReport;
}

export function replicasOf({ replicas }: SetReport): NamedReplica[] {
  const named = (path: string, report: ReplicaReport): NamedReplica => ({
    path,
    report,
  });
  return replicas.flatMap((replica) => [
    named(`${replica.index}`, replica),
    ...replica.groups.flatMap((group) =>
      group.replicas.map((it) => named(`${replica.index}/${group.template}/${it.index}`, it)),
    ),
  ]);
}
