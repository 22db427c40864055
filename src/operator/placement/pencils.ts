import type { Cluster } from "../../placement/cluster.ts";
import type { Host } from "../../placement/host.ts";
import type { Tenant } from "../../placement/shape.ts";
import type { Solution } from "../../placement/solve.ts";
import type { Assignment } from "../../placement/unit.ts";

/**
 * Room pencilled in for the pods that must later join a gang's domain. It steers other gangs to
 * other domains, and gives way to any gang that needs it.
 */
export class Pencils {
  readonly #cluster: Cluster;
  readonly #byGang = new Map<string, Assignment>();
  readonly #marks = new WeakSet<Tenant>();

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  draw(gang: string, assignment: Assignment): void {
    this.erase(gang);
    this.#byGang.set(gang, assignment);
    for (const [member, node] of assignment) {
      this.#marks.add(member);
      this.#cluster.add(node, member);
    }
  }

  erase(gang: string): void {
    for (const [member, node] of this.#byGang.get(gang) ?? []) this.#cluster.remove(node, member);
    this.#byGang.delete(gang);
  }

  /** Whether some of a node's room only seems taken. */
  touch(host: Host): boolean {
    return this.#byGang.size > 0 && [...host.tenants].some((tenant) => this.#marks.has(tenant));
  }

  /** Runs `use` with all pencilled room free. */
  without<T>(use: () => T): T {
    const drawn = [...this.#byGang];
    for (const [gang] of drawn) this.erase(gang);
    try {
      return use();
    } finally {
      for (const [gang, assignment] of drawn) this.draw(gang, assignment);
    }
  }

  /** Tries around the pencilled room, then without it. A gang whose nodes that takes loses its marks. */
  tryAround(attempt: () => Solution): Solution {
    const polite = attempt();
    if (polite.fits || this.#byGang.size === 0) return polite;
    const plain = this.without(attempt);
    if (!plain.fits) return plain;
    const taken = new Set(plain.assignment.values());
    for (const [gang, marks] of this.#byGang) {
      if ([...marks.values()].some((node) => taken.has(node))) this.erase(gang);
    }
    return plain;
  }
}
