import type { Findings } from "../api/findings.ts";
import type { PodCliqueSet, PodGangSpec } from "../api/index.ts";
import type { Resource, StringMap } from "../api/kubernetes/resource.ts";
import type { SchedulerName } from "../api/settings.ts";

/** A gang as Coppice wants it. */
export interface GangDraft {
  readonly name: string;
  readonly labels: StringMap;
  readonly annotations: StringMap;
  /** `podReferences` are left empty: no backend reads them. */
  readonly spec: PodGangSpec;
}

/** The object through which a scheduler learns of a gang. It takes the gang's name. */
export interface GangObject {
  readonly labels: StringMap;
  readonly annotations: StringMap;
  /** The fields that Coppice keeps as they are here; `null` means "must be absent". */
  readonly spec: Readonly<Record<string, unknown>>;
  /** Fields written on creation, then left to the scheduler. */
  readonly initialSpec?: Readonly<Record<string, unknown>>;
}

export interface PodMetadata {
  readonly labels: StringMap;
  readonly annotations: StringMap;
}

/** What Coppice needs to know about one scheduler. */
export interface Backend {
  readonly name: SchedulerName;
  /** Whether the scheduler binds a gang all or nothing, so that its pods must wait at the gate. */
  readonly enforcesGangs: boolean;
  /** What it refuses or warns of in a defaulted set. */
  check(set: PodCliqueSet): Findings;
  /** What it adds to a pod of the given PodGang and PodClique. */
  podMetadata(gang: string, clique: string): PodMetadata;
  readonly gangObjects?: {
    readonly resource: Resource;
    /** `topology` is the scheduler's own name for the set's topology, if it has one. */
    build(gang: GangDraft, set: PodCliqueSet, topology: string | undefined): GangObject;
  };
}
