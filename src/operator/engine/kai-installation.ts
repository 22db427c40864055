import { parseDuration } from "../../api/kubernetes/duration.ts";
import {
  type CustomResourceDefinition,
  customResourceDefinitions,
} from "../../api/kubernetes/index.ts";
import type { KubeObject, Resource, StringMap } from "../../api/kubernetes/resource.ts";
import type { StaleGangEviction } from "../../backends/backend.ts";
import { kaiPodGroups } from "../../backends/kai.ts";
import { graceFlag } from "../../backends/kai-staleness.ts";
import type { Cancel, Clock } from "../../kube/clock.ts";
import { hasStatus } from "../../kube/errors.ts";
import type { Informer, InformerOptions } from "../../kube/informer.ts";

export type StartInformer = <T extends KubeObject, V>(
  options: Omit<InformerOptions<T, V>, "api" | "clock" | "log">,
) => Informer<T, V>;

interface SchedulingShard extends KubeObject {
  readonly spec?: { readonly args?: StringMap };
}

export const schedulingShards: Resource<SchedulingShard> = {
  apiVersion: "kai.scheduler/v1",
  kind: "SchedulingShard",
  plural: "schedulingshards",
  namespaced: false,
};

/**
 * For about a second after a CRD changes, open watches still prune by its old schema. A field
 * written then is stored, but the cache would never show it.
 */
const schemaSettlingTime = 5000;

/** One answer for each object of a kind. */
interface Answers {
  /** Resolves on the first list, or its refusal: a role written by hand may lack the right. */
  readonly synced: Promise<void>;
  /** Undefined until a list has succeeded. */
  read(): boolean[] | undefined;
}

/** Follows how KAI is installed, since it may be upgraded or reconfigured under the operator. */
export class KaiInstallation {
  readonly synced: Promise<unknown>;
  readonly #hasField: Answers;
  readonly #neverEvicts: Answers;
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
    this.#hasField = watchAnswers(start, onDefinition, {
      resource: customResourceDefinitions,
      fieldSelector: "metadata.name=podgroups.scheduling.run.ai",
      project: hasGracePeriod,
    });
    this.#neverEvicts = watchAnswers(start, onChange, {
      resource: schedulingShards,
      project: ({ spec }) => (parseDuration(spec?.args?.[graceFlag] ?? "") ?? 0) < 0,
    });
    this.synced = Promise.all([this.#hasField.synced, this.#neverEvicts.synced]);
  }

  stop(): void {
    this.#cancelSettling?.();
  }

  /** Undefined while KAI is not installed. */
  get staleGangEviction(): StaleGangEviction | undefined {
    const [definitions, shards] = [this.#hasField.read(), this.#neverEvicts.read()];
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

function watchAnswers<T extends KubeObject>(
  start: StartInformer,
  onChange: (before?: boolean, after?: boolean) => void,
  question: Pick<InformerOptions<T, boolean>, "resource" | "fieldSelector" | "project">,
): Answers {
  let onRefused = (): void => {};
  const refused = new Promise<void>((resolve) => {
    onRefused = resolve;
  });
  const informer = start<T, boolean>({
    ...question,
    optional: true,
    onChange,
    onError: (error) => hasStatus(error, 403) && onRefused(),
  });
  let listed = false;
  const firstList = informer.synced.then(() => {
    listed = true;
    onChange();
  });
  return {
    synced: Promise.race([firstList, refused]),
    read: () => (listed ? [...informer.store.values()] : undefined),
  };
}
