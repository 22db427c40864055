/** What a set makes, counted against the limits. Admission, the planner and the command line share it. */
import {
  byName,
  type DefaultedClique,
  type DefaultedGroup,
  type DefaultedSet,
} from "./defaults.ts";
import type { ResourceSharing } from "./index.ts";
import { limits } from "./limits.ts";
import { mnnvlGroupOf } from "./mnnvl.ts";
import { dependenciesOf } from "./startup.ts";

export interface Footprint {
  readonly pods: number;
  /** Of every kind, pods too. A PodGang and its scheduler's object count as one. */
  readonly objects: number;
  /** The copies of the template's parts that those objects hold. */
  readonly storedBytes: number;
  /** Of those, the ones that the operator keeps in memory for each object. */
  readonly cachedBytes: number;
}

export const noFootprint: Footprint = { pods: 0, objects: 0, storedBytes: 0, cachedBytes: 0 };

export function addFootprints(parts: readonly Partial<Footprint>[]): Footprint {
  const sum = (measure: keyof Footprint): number =>
    parts.reduce((total, part) => total + (part[measure] ?? 0), 0);
  return {
    pods: sum("pods"),
    objects: sum("objects"),
    storedBytes: sum("storedBytes"),
    cachedBytes: sum("cachedBytes"),
  };
}

export function times(count: number, each: Footprint): Footprint {
  return {
    pods: count * each.pods,
    objects: count * each.objects,
    storedBytes: count * each.storedBytes,
    cachedBytes: count * each.cachedBytes,
  };
}

/** The first limit that it passes, in words. */
export function limitPassedBy(footprint: Footprint): string | undefined {
  const { podsPerSet, objectsPerSet, storedBytesPerSet, cachedBytesPerSet } = limits;
  if (footprint.pods > podsPerSet) return `${podsPerSet} pods`;
  if (footprint.objects > objectsPerSet) return `${objectsPerSet} objects`;
  if (footprint.storedBytes > storedBytesPerSet)
    return `${storedBytesPerSet / 2 ** 30} GiB in copies of the template`;
  if (footprint.cachedBytes > cachedBytesPerSet)
    return `${cachedBytesPerSet / 2 ** 20} MiB in copies of metadata and settings`;
  return undefined;
}

/** Something that `/scale` resizes. */
export interface Scalable {
  /** By the template. */
  readonly replicas: number;
  /** What each replica makes. */
  readonly each: Footprint;
}

export interface Footprints {
  /** What the set makes even with no replica. */
  readonly once: Footprint;
  readonly replica: Footprint;
  readonly groups: ReadonlyMap<string, Scalable>;
  readonly cliques: ReadonlyMap<string, Scalable>;
}

/** An idle clique or group counts as one replica, since it is still an object to keep. */
export function footprintAt(replicas: number, { each }: Scalable): Footprint {
  return times(Math.max(1, replicas), each);
}

export function footprintOfSet({ once, replica }: Footprints, replicas: number): Footprint {
  return addFootprints([once, times(replicas, replica)]);
}

function bytesOf(...values: readonly unknown[]): number {
  return values.reduce<number>((sum, it) => sum + Buffer.byteLength(JSON.stringify(it) ?? ""), 0);
}

function cached(bytes: number): Footprint {
  return { ...noFootprint, storedBytes: bytes, cachedBytes: bytes };
}

/** For a set that is within the limits on its size as a document. */
export function footprintsOf(set: DefaultedSet): Footprints {
  const { template } = set.spec;
  const { podCliqueScalingGroups: groups = [], resourceClaimTemplates = [] } = template;
  const copyOf = ({ metadata, spec }: { metadata?: object; spec?: object }): Footprint =>
    addFootprints([cached(bytesOf(metadata)), { objects: 1, storedBytes: bytesOf(spec) }]);
  const inline = new Map(
    resourceClaimTemplates.map(({ name, templateSpec }) => [name, copyOf(templateSpec)]),
  );
  const claims = (
    { resourceSharing = [] }: { readonly resourceSharing?: readonly ResourceSharing[] },
    scope: ResourceSharing["scope"],
  ): Footprint =>
    addFootprints(
      resourceSharing
        .filter((entry) => entry.scope === scope)
        .map(({ name }) => inline.get(name) ?? { objects: 1 }),
    );
  /** A standalone clique's or a group's autoscaler and disruption budget. */
  const ownedResources = (scaling: object | undefined): Footprint => ({
    ...cached(bytesOf(scaling)),
    objects: Number(scaling !== undefined) + Number(template.disruptionBudget !== undefined),
  });
  const groupOf = new Map(groups.flatMap((it) => it.cliqueNames.map((name) => [name, it])));
  /** A PodClique names each PodClique of the base gang that it waits for, or else its siblings. */
  const awaited = (clique: DefaultedClique, siblings?: DefaultedGroup): number =>
    dependenciesOf(set, clique).reduce((sum, name) => {
      const group = groupOf.get(name);
      return sum + limits.nameLength * (group && group !== siblings ? group.minAvailable : 1);
    }, 0);

  const cliques = [...byName(template.cliques).values()].map((clique) => {
    const { name, labels, annotations, spec, volumeClaimTemplates: volumeClaims = [] } = clique;
    const group = groupOf.get(name);
    const [podSpec, metadata] = [bytesOf(spec.podSpec), bytesOf(labels, annotations)];
    const waiting = awaited(clique, group);
    const pod = { pods: 1, objects: 1, storedBytes: podSpec + metadata + waiting };
    const scalable = {
      replicas: spec.replicas,
      each: addFootprints([pod, claims(clique, "PerReplica"), ...volumeClaims.map(copyOf)]),
    };
    const whole = addFootprints([
      { objects: 1, storedBytes: podSpec },
      cached(metadata + waiting + bytesOf(spec.autoScalingConfig)),
      claims(clique, "AllReplicas"),
      footprintAt(spec.replicas, scalable),
    ]);
    const domain = mnnvlGroupOf(set, clique);
    const perSetReplica = addFootprints([
      group ? cached(group.minAvailable * (awaited(clique) - waiting)) : whole,
      group ? noFootprint : ownedResources(spec.autoScalingConfig),
      // Cliques share one copy of a pod spec, unless it names their set replica's ComputeDomain.
      { cachedBytes: domain ? podSpec : 0 },
    ]);
    return { name, group, domain, scalable, whole, perSetReplica };
  });

  const scaledGroups = groups.map((group) => {
    const members = cliques.filter((it) => it.group === group).map((it) => it.whole);
    const scalable = {
      replicas: group.replicas,
      each: addFootprints([...members, claims(group, "PerReplica"), { objects: 1 }]),
    };
    const perSetReplica = addFootprints([
      // The group itself, less the gangs of the replicas that are in the base gang.
      { ...cached(bytesOf(group.annotations)), objects: 1 - group.minAvailable },
      claims(group, "AllReplicas"),
      ownedResources(group.scaleConfig),
      footprintAt(group.replicas, scalable),
    ]);
    return { name: group.name, scalable, perSetReplica };
  });

  const domains = new Set(cliques.flatMap((it) => it.domain ?? []));
  return {
    once: claims(template, "AllReplicas"),
    replica: addFootprints([
      // Its Service, its base gang and its ComputeDomains.
      { objects: 2 + domains.size },
      claims(template, "PerReplica"),
      ...[...cliques, ...scaledGroups].map((it) => it.perSetReplica),
    ]),
    groups: new Map(scaledGroups.map((it) => [it.name, it.scalable])),
    cliques: new Map(cliques.map((it) => [it.name, it.scalable])),
  };
}
