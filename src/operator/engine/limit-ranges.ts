import { type LimitRange, type LimitRangeItem, limitRanges } from "../../api/kubernetes/index.ts";
import { hasStatus } from "../../kube/errors.ts";
import type { Informer, InformerOptions } from "../../kube/informer.ts";
import { sameJson } from "../../plan/data/json.ts";

type Start = (
  options: Omit<InformerOptions<LimitRange, LimitRange>, "api" | "clock" | "log">,
) => Informer<LimitRange, LimitRange>;

interface Filed {
  readonly byName: Map<string, readonly LimitRangeItem[]>;
  /** All of them, once asked for. */
  items?: readonly LimitRangeItem[] | undefined;
}

/** Each namespace's LimitRanges. */
export class LimitRanges {
  /** Most sets need none, so a missing right holds up nothing. */
  readonly synced: Promise<void>;
  readonly #filed = new Map<string, Filed>();

  constructor(start: Start, onChange: (namespace: string) => void) {
    this.synced = new Promise((resolve) => {
      const informer = start({
        resource: limitRanges,
        project: ({ metadata: { namespace, name }, spec }, previous) =>
          previous && sameJson(previous.spec, spec)
            ? previous
            : { metadata: { namespace, name }, spec },
        onChange: (before, after) => {
          const { namespace = "", name = "" } = (after ?? before)?.metadata ?? {};
          this.#file(namespace, name, after?.spec?.limits);
          onChange(namespace);
        },
        onError: (error) => hasStatus(error, 403) && resolve(),
      });
      void informer.synced.then(resolve);
    });
  }

  itemsIn(namespace: string): readonly LimitRangeItem[] | undefined {
    const filed = this.#filed.get(namespace);
    if (filed) filed.items ??= [...filed.byName.values()].flat();
    return filed?.items;
  }

  #file(namespace: string, name: string, items: readonly LimitRangeItem[] | undefined): void {
    const byName =
      this.#filed.get(namespace)?.byName ?? new Map<string, readonly LimitRangeItem[]>();
    if (items) byName.set(name, items);
    else byName.delete(name);
    if (byName.size > 0) this.#filed.set(namespace, { byName });
    else this.#filed.delete(namespace);
  }
}
