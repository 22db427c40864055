import { parseDuration } from "../../api/kubernetes/duration.ts";
import {
  type CustomResourceDefinition,
  customResourceDefinitions,
} from "../../api/kubernetes/index.ts";
import { clusterResource, type KubeObject, type StringMap } from "../../api/kubernetes/resource.ts";
import type { StaleGangEviction } from "../../backends/backend.ts";
import { kaiPodGroups } from "../../backends/kai.ts";
import { graceFlag } from "../../backends/kai-staleness.ts";
import type { Cancel, Clock } from "../../kube/clock.ts";
import type { InformerOptions, StartInformer } from "../../kube/informer.ts";

interface SchedulingShard extends KubeObject {
  readonly spec?: { readonly args?: StringMap };
}

export const schedulingShards = clusterResource<SchedulingShard>(
  "kai.scheduler/v1",
  "SchedulingShard",
);

/**
 * For about a second after a CRD changes, open watches still prune by its old schema. A field
 * written then is stored, but the cache would never show it.
 */
const schemaSettlingTime = 5000;

/** One flag for each object of a kind. Undefined until a list has succeeded. */
type ReadFlags = () => boolean[] | undefined;

/** Follows how KAI is installed, since it may be upgraded or reconfigured under the operator. */
export class KaiInstallation {
  readonly #hasField: ReadFlags;
  readonly #neverEvicts: ReadFlags;
  #cancelSettling: Cancel | undefined;

  constructor(start: StartInformer, clock: Clock, onChange: () => void) {
    const onDefinition = (had?: boolean, has?: boolean): void => {
      if (had === false && has) {
        this.#cancelSettling?.();
        this.#cancelSettling = clock.after(schemaSettlingTime, () => {
          this.#cancelSettling = undefined;
          onChange();
        });
      }
      onChange();
    };
    this.#hasField = watchFlags(start, onDefinition, {
      resource: customResourceDefinitions,
      fieldSelector: "metadata.name=podgroups.scheduling.run.ai",
      project: hasGracePeriod,
    });
    this.#neverEvicts = watchFlags(start, onChange, {
      resource: schedulingShards,
      project: ({ spec }) => (parseDuration(spec?.args?.[graceFlag] ?? "") ?? 0) < 0,
    });
  }

  stop(): void {
    this.#cancelSettling?.();
  }

  /** Undefined while KAI is not installed. */
  get staleGangEviction(): StaleGangEviction | undefined {
    const [definitions, shards] = [this.#hasField(), this.#neverEvicts()];
    if (definitions?.length === 0) return undefined;
    if (definitions?.[0] && !this.#cancelSettling) return "PerPodGroup";
    if (shards?.length && shards.every(Boolean)) return "Disabled";
    return definitions && shards ? "Enabled" : "Unknown";
  }
}

function hasGracePeriod({ spec }: CustomResourceDefinition): boolean {
  const version = spec.versions.find(
    ({ name }) => `${spec.group}/${name}` === kaiPodGroups.apiVersion,
  );
  const fields = version?.schema.openAPIV3Schema.properties?.spec?.properties;
  return fields?.stalenessGracePeriod !== undefined;
}

function watchFlags<T extends KubeObject>(
  start: StartInformer,
  onChange: (before?: boolean, after?: boolean) => void,
  options: Pick<InformerOptions<T, boolean>, "resource" | "fieldSelector" | "project">,
): ReadFlags {
  const informer = start<T, boolean>({ ...options, optional: true, onChange });
  let listed = false;
  void informer.synced.then(() => {
    listed = true;
    onChange();
  });
  return () => (listed ? [...informer.store.values()] : undefined);
}
