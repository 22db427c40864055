import { messageOf } from "../../kube/errors.ts";
import type { EventRecorder } from "../../kube/events.ts";
import type { Logger } from "../../kube/log.ts";
import { type Action, describeAction, type PlannedEvent } from "../../plan/actions/actions.ts";
import type { Failure } from "./backoff.ts";
import type { ViewCache } from "./cache.ts";
import { isDisruptive, type Result } from "./writer.ts";

const pastTense = { create: "Created", patch: "Updated", delete: "Deleted" } as const;

/** Tells people what the executor did and could not do: in logs, events and `lastErrors`. */
export class Reporter {
  readonly #log: Logger;
  readonly #events: EventRecorder;
  readonly #cache: ViewCache;
  /** By set: the objects that carry a note of failure. */
  readonly #noted = new Map<string, ReadonlySet<string>>();

  constructor(log: Logger, events: EventRecorder, cache: ViewCache) {
    this.#log = log;
    this.#events = events;
    this.#cache = cache;
  }

  settled(action: Action, result: Result, failure: Failure | undefined): void {
    const { subject: on, eventPrefix, reason } = action;
    const { resource, namespace, name } = action.verb === "create" ? action : action.target;
    const fields = { namespace, action: describeAction(action), reason };
    if (result.status === "failed") {
      this.#log[failure ? "warn" : "debug"](
        { ...fields, error: messageOf(result.error) },
        "Write failed",
      );
      const message = failure?.error.description;
      if (on && message)
        this.#record({
          on,
          type: "Warning",
          reason: `${eventPrefix ?? `${resource.kind}Write`}Failed`,
          message,
        });
      return;
    }
    if (result.status === "stale") {
      this.#log.debug(fields, "Write overtaken by a newer version");
      return;
    }
    this.#log[isDisruptive(action) ? "info" : "debug"](fields, "Wrote");
    if (action.event) this.#record(action.event);
    if (!on || !eventPrefix || action.quiet) return;
    const message = `${pastTense[action.verb]} ${resource.kind} ${name}: ${reason}`;
    this.#record({ on, type: "Normal", reason: `${eventPrefix}Successful`, message });
  }

  /** Each failure shows on the object that it concerns, and the first on the set as well. */
  showFailures(set: string, failures: readonly Failure[]): void {
    const setUid = this.#cache.sets.get(set)?.set?.uid;
    const notes = new Map(
      failures
        .toReversed()
        .flatMap(({ subject, error }) =>
          [subject, setUid].flatMap((uid) => (uid ? [[uid, error] as const] : [])),
        ),
    );
    for (const uid of [...(this.#noted.get(set) ?? []), ...notes.keys()]) {
      const refusals = failures.flatMap(({ subject, template, error }) =>
        subject === uid && template ? [[template, error.observedAt]] : [],
      );
      const refusedSince = refusals.length > 0 ? Object.fromEntries(refusals) : undefined;
      this.#cache.note(uid, { failure: notes.get(uid), refusedSince });
    }
    if (notes.size > 0) this.#noted.set(set, new Set(notes.keys()));
    else this.#noted.delete(set);
  }

  #record({ on, type, reason, message }: PlannedEvent): void {
    const { resource, namespace, name, uid } = on;
    const { apiVersion, kind } = resource;
    const source = `${kind.toLowerCase()}-controller`;
    this.#events.record({
      on: { apiVersion, kind, namespace, name, uid },
      type,
      reason,
      message,
      source,
    });
  }
}
