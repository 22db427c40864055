/** Invariant 5, for restart policies: each restart has a failure of its own, and a failure gets its restart. */
import { type PodClique, podCliques } from "../../../src/api/index.ts";
import { type Pod, pods } from "../../../src/api/kubernetes/index.ts";
import { Annotation, restartRequest } from "../../../src/api/labels.ts";
import type { Stored } from "../model/kinds.ts";
import type { Change } from "../model/storage.ts";
import { operatorActor } from "../world/operator.ts";
import { controllerUid, type World } from "../world/world.ts";
import { type Violation, violated } from "./check.ts";
import { isLive, type Place, placesIn, readSetTree, setNameOf } from "./set-tree.ts";
import { dueIncarnation, incarnationOf, isVictim, staying, uidOf } from "./unit-state.ts";

const restartsOf = ({ status }: Stored<Pod>) => status?.containerStatuses?.[0]?.restartCount ?? 0;

/** The policy that covers a clique: its group's, or else its set's. */
function policyOf({ tree, group }: Place) {
  return [group?.template, tree.set.spec.template].find(
    (it) => (it?.restartPolicy ?? "None") !== "None",
  );
}

/** What has really happened to pods, other than by the operator's own plans. */
export class Failures {
  readonly #world: World;
  /** By clique, the highest incarnation of which a pod has failed. */
  readonly #failed = new Map<string, number>();
  /** By clique, the incarnation that must be replaced, unless a user steps in first. */
  readonly #owed = new Map<string, number>();

  constructor(world: World) {
    this.#world = world;
    world.storage.onChange((change) => this.#observe(change));
    world.storage.onRestore(() => this.#owed.clear());
  }

  /** A restart condemns every pod that has failed so far, so no failure can justify two. */
  hasFailure({ clique }: Place, due: number): boolean {
    return (this.#failed.get(uidOf(clique)) ?? -1) >= due;
  }

  missedRestart(): Violation | undefined {
    for (const [uid, incarnation] of this.#owed) {
      const clique = this.#world.storage.withUid(uid);
      if (!clique || incarnationOf(clique) > incarnation) continue;
      return violated("8 (missed restart)", `a pod of ${clique.metadata.name} has failed`);
    }
    return undefined;
  }

  #observe({ actor, before, object, removed }: Change): void {
    const isOurKind = object.kind.startsWith(podCliques.kind);
    if (isOurKind && actor !== operatorActor) this.#owed.clear();
    if (object.kind !== pods.kind || !before) return;
    const [was, pod] = [before, object] as Stored<Pod>[];
    if (!isLive(was) || !was.spec.nodeName) return;
    const lost = (removed || !isLive(pod)) && (actor !== operatorActor || isVictim(pod));
    if (!lost && restartsOf(pod) <= restartsOf(was)) return;
    const uid = controllerUid(was) ?? "";
    this.#failed.set(uid, Math.max(this.#failed.get(uid) ?? 0, incarnationOf(was)));
    if (this.#isOwed(was, uid)) this.#owed.set(uid, incarnationOf(was));
  }

  /** Only where nothing is in doubt: its clique is at rest, and under a policy without a limit. */
  #isOwed(pod: Stored<Pod>, uid: string): boolean {
    const tree = readSetTree(this.#world.storage, setNameOf(pod));
    const place = placesIn(tree).find(({ clique }) => uidOf(clique) === uid);
    const policy = place && policyOf(place);
    if (!place || !policy || policy.maxGroupRestarts !== undefined) return false;
    const { metadata, status }: Partial<PodClique> = place.clique.object ?? {};
    const baseline = status?.restartBaseline;
    return (
      place.tree.set.status?.observedGeneration === place.tree.set.metadata.generation &&
      place.tree.set.status?.currentRevision === place.tree.set.status?.updateRevision &&
      status?.observedGeneration === metadata?.generation &&
      baseline?.replicas === place.clique.replicas &&
      baseline.replicas > 0 &&
      baseline.incarnation === incarnationOf(pod)
    );
  }
}

/** Whether a write that raises an incarnation is a policy's or a request's. */
export function isRestart(before: Stored, after: Stored): boolean {
  const [was, now] = [before, after].map((it) => it.metadata.annotations?.[Annotation.restarts]);
  return was !== now;
}

export function needlessRestart(
  before: Stored,
  after: Stored,
  place: Place,
  failures: Failures,
): Violation | undefined {
  const needless = (why: string) =>
    violated("5 (needless restart)", `${before.metadata.name}: ${why}`);
  if (before.metadata.annotations?.[restartRequest] !== undefined) {
    const isKept = after.metadata.annotations?.[restartRequest] !== undefined;
    return isKept ? needless("its request would be carried out again") : undefined;
  }
  const { tree, replica, group, unit } = place;
  const isMember = before.kind === podCliques.kind && unit !== undefined;
  const policy = isMember ? group?.template : tree.set.spec.template;
  const covered = placesIn(tree).filter(
    (it) => (isMember ? it.unit === unit : it.replica === replica) && policyOf(it) === policy,
  );
  const ordered = dueIncarnation(replica, isMember ? unit : []);
  // Its own failure may race its set replica's restart. Until it has new pods, that restarts none twice.
  const races = isMember && unit.every((it) => staying(it, ordered).length === 0);
  const due = races ? Math.max(...unit.map(({ object }) => incarnationOf(object))) : ordered;
  const hasFailed = (it: Place) =>
    failures.hasFailure(it, due) || (isMember && it.clique.lacksPeer);
  if (!covered.some(hasFailed))
    return needless("no pod under its policy has failed since it last restarted");
  const { count } = JSON.parse(after.metadata.annotations?.[Annotation.restarts] ?? "{}");
  return count > (policy?.maxGroupRestarts ?? Infinity)
    ? needless("its budget is spent")
    : undefined;
}
