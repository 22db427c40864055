import type { Cluster } from "../../placement/cluster.ts";
import type { Assignment } from "../../placement/unit.ts";

/**
 * Room pencilled in for the pods that must later join a gang's domain. It steers other gangs to
 * other domains, and gives way to any gang that needs it.
 */
export class Pencils {
  readonly #cluster: Cluster;
  readonly #byGang = new Map<string, Assignment>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  draw(gang: string, assignment: Assignment): void {
    this.erase(gang);
    this.#byGang.set(gang, assignment);
    for (const [member, node] of assignment) this.#cluster.add(node, member);
  }

  erase(gang: string): void {
    for (const [member, node] of this.#byGang.get(gang) ?? []) this.#cluster.remove(node, member);
    this.#byGang.delete(gang);
  }

  /** Tries around the pencilled room, then without it. If only that works, it stays erased. */
  tryAround<T extends { readonly fits: boolean }>(attempt: () => T): T {
    const polite = attempt();
    if (polite.fits || this.#byGang.size === 0) return polite;
    const drawn = [...this.#byGang];
    for (const [gang] of drawn) this.erase(gang);
    const plain = attempt();
    if (!plain.fits) for (const [gang, assignment] of drawn) this.draw(gang, assignment);
    return plain;
  }
}
