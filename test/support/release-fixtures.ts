/** Objects that a released Coppice wrote, put back into a cluster. */
import { readdirSync, readFileSync } from "node:fs";
import { podCliqueSets, podGangs } from "../../src/api/index.ts";
import { controllerRevisions, type KubeObject, pods } from "../../src/api/kubernetes/index.ts";
import { Annotation } from "../../src/api/labels.ts";
import { digestOf } from "../../src/plan/gang/placement-record.ts";
import type { Cluster, TestNamespace } from "./cluster.ts";
import { ofKind, restore } from "./grove-objects.ts";

const folderOf = (release: string) => new URL(`../fixtures/${release}/`, import.meta.url);

export function fixtureNames(release: string): string[] {
  const files = readdirSync(folderOf(release)).filter((file) => file.endsWith(".jsonl"));
  return files.map((file) => file.replace(".jsonl", ""));
}

/** Owners first, and dated as if written just now, so that no deadline has passed meanwhile. */
function readFixture(release: string, name: string): KubeObject[] {
  const text = readFileSync(new URL(`${name}.jsonl`, folderOf(release)), "utf8");
  const time = /\d{4}-\d\d-\d\dT[\d:.]+Z/g;
  const age = Date.now() - Math.max(...(text.match(time) ?? []).map(Date.parse));
  const shifted = (it: string) => new Date(Date.parse(it) + age).toISOString().replace(/\.\d+/, "");
  const lines = text.replace(time, shifted).trim().split("\n");
  return lines.map((line) => JSON.parse(line));
}

/** The API server gives every object a new UID, and what refers to one must follow. */
export async function restoreFixture(
  cluster: Cluster,
  ns: TestNamespace,
  release: string,
  name: string,
): Promise<void> {
  const items = readFixture(release, name);
  const revisions = ofKind(items, controllerRevisions.kind);
  await restore(
    cluster,
    ns,
    items.filter((item) => !revisions.includes(item)),
  );

  const [{ metadata: set }] = ofKind(items, podCliqueSets.kind);
  const { uid = "" } = (await ns.get(podCliqueSets, set.name)).metadata;
  for (const revision of revisions) {
    const moved = JSON.parse(JSON.stringify(revision).replaceAll(set.uid, uid));
    const record = Buffer.from(moved.data.record, "base64").toString().replace(set.uid, uid);
    moved.data.record = Buffer.from(record).toString("base64");
    await ns.create(controllerRevisions, {
      ...moved,
      metadata: { ...moved.metadata, uid: undefined },
    });
  }

  const uids = new Map((await ns.pods()).map(({ metadata }) => [metadata.name, metadata.uid]));
  for (const { metadata } of await ns.list(podGangs)) {
    let placement = metadata.annotations?.[Annotation.placement];
    for (const { metadata: pod } of ofKind(items, pods.kind)) {
      const [was, is] = [digestOf(pod.uid), digestOf(uids.get(pod.name) ?? "")];
      placement = placement?.replace(`"${was}"`, `"${is}"`);
    }
    const annotations = { [Annotation.placement]: placement };
    await ns.patch(podGangs, metadata.name, { metadata: { annotations } });
  }
}
