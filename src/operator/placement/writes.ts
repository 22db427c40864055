import { Annotation } from "../../api/labels.ts";
import type { Action } from "../../plan/actions/actions.ts";
import { liftGate } from "../../plan/objects/pod.ts";
import type { BaseView } from "../../plan/snapshot/views.ts";
import type { Gang } from "./gang.ts";
import type { Ledger } from "./ledger.ts";
import { pinTo } from "./pin.ts";
import { encodeRecord, recordedNodes } from "./record.ts";
import { type GangPod, isShort } from "./standing.ts";

type Latest = <V extends BaseView>(view: V) => V | undefined;

/** Whether `writesOf` could yield anything before the gang's next review. */
export function hasWrites(gang: Gang, ledger: Ledger): boolean {
  if (gang.doomed.size > 0 || (gang.trial?.troubledAt !== undefined && !gang.recordText))
    return true;
  return (
    gang.request.releasable &&
    !isShort(gang.standing) &&
    gang.standing.some(({ placed }) =>
      placed.some(({ view }) => view.gated && ledger.promiseOf(view.uid)),
    )
  );
}

/** The record goes first, so that an operator that takes over halfway knows what was under way. */
export function* writesOf(gang: Gang, ledger: Ledger, latest: Latest): Generator<Action> {
  const target = latest(gang.request.gang);
  if (!target) return;
  const text = recordText(gang, ledger);
  if (target.annotations[Annotation.placement] !== text) {
    yield {
      verb: "patch",
      target,
      reason: "to record the nodes promised to its pods",
      subject: target,
      eventPrefix: "PlacementRecord",
      quiet: true,
      patch: () => ({ metadata: { annotations: { [Annotation.placement]: text } } }),
    };
    return;
  }

  const pinning = gang.request.releasable && !isShort(gang.standing) && isStillWhole(gang, latest);
  for (const { placed } of gang.standing) {
    for (const { view, occupant } of placed) {
      const reason = gang.doomed.get(view.uid);
      const node = pinning ? ledger.promiseOf(view.uid) : undefined;
      const pod = reason || node ? latest(view) : undefined;
      if (!pod || pod.terminating) continue;
      if (reason) {
        const ifUnchanged = !gang.trial?.failed;
        if (ifUnchanged && pod.scheduled) continue;
        const message = `Deleted pod ${pod.name}: ${reason}`;
        const event = {
          on: target,
          type: "Warning",
          reason: "PlacementRefused",
          message,
        } as const;
        yield { verb: "delete", target: pod, reason, ifUnchanged, event };
      } else if (node && pod.gated) {
        if (gang.trial) gang.trial.pinning = true;
        yield liftGate(
          pod,
          `its gang fits, with this pod on ${node}`,
          pinTo(node, occupant.shape.nodeTerms),
        );
      }
    }
  }
}

/** A standing is as old as the last round, so a pin gets a fresh count. */
function isStillWhole({ standing }: Gang, latest: Latest): boolean {
  const remains = ({ view }: GangPod): boolean => latest(view)?.terminating === false;
  return standing.every(({ placed, request }) => placed.filter(remains).length >= request.minimum);
}

function recordText(gang: Gang, ledger: Ledger): string {
  if (gang.recordText !== undefined) return gang.recordText;
  const lists = gang.standing.map(({ request, placed }) => {
    const nodes = [...recordedNodes(gang.record, request.name)];
    for (const { view, occupant } of placed) {
      const node = ledger.nodeOf(ledger.pod(view.uid) ?? occupant);
      if (node) nodes[view.index] = node;
    }
    return [request.name, Array.from(nodes, (node) => node ?? null)];
  });
  gang.record = { ...gang.record, nodes: Object.fromEntries(lists) };
  gang.recordText = encodeRecord(gang.record);
  return gang.recordText;
}
