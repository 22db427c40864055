import type { Pod } from "../../../src/api/kubernetes/index.ts";
import type { KubeObject } from "../../../src/api/kubernetes/resource.ts";
import { Annotation } from "../../../src/api/labels.ts";
import type { Webhook } from "../model/admission.ts";
import { mergePatch } from "../model/json.ts";
import type { Effect, Policy } from "../scenario/scenario.ts";
import { damaged } from "./damaged-metadata.ts";
import { operatorActor } from "./operator.ts";
import type { World } from "./world.ts";

export const foreignHostname = "other";
const sidecar = { name: "proxy", image: "proxy" };

export interface Webhooks {
  install(policy: Policy): void;
  /** Whether any that was installed for a while is still there. */
  anyPassing(): boolean;
}

/** Other people's admission webhooks. They let all but the operator pass, whose writes are on trial. */
export function createWebhooks({ clock, server }: World): Webhooks {
  const passing = new Set<Webhook>();

  function apply<T extends KubeObject>(object: T, effect: Effect): T {
    if (typeof effect === "object") return damaged(object, "labels", [effect.label], effect.is);
    switch (effect) {
      case "strips-annotations":
        return damaged(object, "annotations", Object.values(Annotation), "removed");
      case "sets-hostname":
        return mergePatch(object, { spec: { hostname: foreignHostname } });
      case "adds-sidecar": {
        const containers = [...((object as Pod).spec?.containers ?? []), sidecar];
        return mergePatch(object, { spec: { containers } });
      }
      case "adds-label":
        return mergePatch(object, { metadata: { labels: { "example.com/policy": "applied" } } });
      case "stamps-time": {
        const annotations = { "example.com/admitted-at": String(clock.now()) };
        return mergePatch(object, { metadata: { annotations } });
      }
    }
  }

  return {
    install({ kinds, verbs, effects, refuses, delay, for: milliseconds }) {
      const webhook: Webhook = {
        delay,
        matches: ({ verb, resource, subresource }, actor) =>
          actor === operatorActor &&
          subresource === undefined &&
          kinds.includes(resource.kind) &&
          verbs.some((it) => it === verb),
        review: (object) => (refuses ? "it is against policy" : effects.reduce(apply, object)),
      };
      server.webhooks.add(webhook);
      if (milliseconds === undefined) return;
      passing.add(webhook);
      clock.after(milliseconds, () => server.webhooks.delete(webhook));
    },
    anyPassing: () => [...passing].some((it) => server.webhooks.has(it)),
  };
}
