/** Group replicas with former members start in their revision's order, beside roles that follow another. */
import type { DefaultedTemplate } from "../../api/defaults.ts";
import { dependenciesIn } from "../../api/startup.ts";

/** By clique, those that it may start after. */
export type StartupOrder = ReadonlyMap<string, ReadonlySet<string>>;

/** All of their dependencies, but for those that would close a cycle. The first templates prevail. */
export function mergedOrder(templates: readonly DefaultedTemplate[]): StartupOrder {
  const order = new Map<string, Set<string>>();
  for (const template of templates) {
    for (const clique of template.cliques) {
      const own = order.get(clique.name) ?? new Set();
      order.set(clique.name, own);
      for (const other of dependenciesIn(template, clique))
        if (!own.has(other) && !awaitedFrom(order, other).has(clique.name)) own.add(other);
    }
  }
  return order;
}

function awaitedFrom(order: StartupOrder, clique: string): Set<string> {
  const reached = new Set([clique]);
  for (const name of reached) for (const next of order.get(name) ?? []) reached.add(next);
  return reached;
}
