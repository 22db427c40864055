import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { parseAllDocuments } from "yaml";
import { Label } from "../../../src/api/labels.ts";
import type { TestNamespace } from "../../support/cluster.ts";
import { resourceOf, withLaterOwners } from "../../support/grove-objects.ts";

/** What Grove was given and what it made of that, which alone has UIDs. */
export function readCapture(file: string) {
  const all = parseAllDocuments(readFileSync(file, "utf8")).flatMap((it) => it.toJS() ?? []);
  return {
    inputs: all.filter(({ metadata }) => !metadata.uid),
    outputs: all.filter(({ metadata }) => metadata.uid),
  };
}

/** A pod spec's claims, and which container gets which. */
function claimsIn({ resourceClaims, containers, initContainers = [] }) {
  const uses = [...initContainers, ...containers].map((it) => [it.name, it.resources?.claims]);
  return { resourceClaims, uses };
}

const ownersOf = ({ metadata }) => metadata.ownerReferences.map(({ uid: _, ...owner }) => owner);

/** Compares all that concerns devices. */
export async function expectSameDevices(ns: TestNamespace, outputs): Promise<void> {
  for (const groves of outputs) {
    const { kind, metadata, spec } = groves;
    const all = await ns.list(resourceOf(groves));
    const ours = all.find((it) =>
      kind === "Pod" ? it.spec.hostname === spec.hostname : it.metadata.name === metadata.name,
    );
    expect(ours, `${kind} ${metadata.name}`).toBeDefined();
    expect(ownersOf(ours)).toEqual(ownersOf(withLaterOwners(groves)));
    expect(ours.metadata.annotations ?? {}).toMatchObject(metadata.annotations ?? {});
    if (kind === "Pod") expect(claimsIn(ours.spec)).toEqual(claimsIn(spec));
    if (kind === "PodClique") expect(claimsIn(ours.spec.podSpec)).toEqual(claimsIn(spec.podSpec));
    if (kind !== "ResourceClaim" && kind !== "ComputeDomain") continue;
    expect(ours.spec).toEqual(spec);
    expect(ours.metadata.labels).toMatchObject(metadata.labels);
    expect(ours.metadata.finalizers).toEqual(metadata.finalizers);
    const managed = all.filter((it) => it.metadata.labels?.[Label.partOf]);
    expect(managed).toHaveLength(outputs.filter((it) => it.kind === kind).length);
  }
}
