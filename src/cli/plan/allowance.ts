import { withDefaults } from "../../api/defaults.ts";
import { footprintOfSet, footprintsOf } from "../../api/footprint.ts";
import { CliError, ExitCode } from "../errors.ts";
import type { Manifest } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";
import { figure } from "../text.ts";
import type { Proposal } from "./forecast.ts";

const mostObjects = 100_000;
const mostBytes = 512 * 2 ** 20;

/**
 * A rehearsal makes every object in memory, and a few lines can ask for a million. So one command
 * may add only so much to what runs, which it plans at any size.
 */
export class Allowance {
  #objects = 0;
  #bytes = 0;

  /** Throws if the set, with those before it, passes a limit. */
  take({ set, live, children }: Proposal, { locate }: Manifest): void {
    const defaulted = withDefaults(set, live);
    const whole = footprintOfSet(footprintsOf(defaulted), defaulted.spec.replicas);
    // With its revision.
    const objects = whole.objects + 1;
    const added = Math.max(0, objects - children.length);
    const earlier = this.#objects > 0;
    this.#objects += added;
    this.#bytes += (whole.storedBytes * added) / objects;

    const [asked, limit] =
      this.#objects > mostObjects
        ? [`${figure(this.#objects)} objects`, figure(mostObjects)]
        : this.#bytes > mostBytes
          ? [`${mebibytes(this.#bytes)} of objects`, mebibytes(mostBytes)]
          : [];
    if (!limit) return;
    const [who, fix] = earlier
      ? ["this set and those before it", "fewer sets or replicas"]
      : ["this set", "fewer replicas"];
    throw new CliError(
      `${formatPosition(locate("spec.replicas"))}: ${who} would add ${asked}, and the limit of a plan is ${limit}; plan ${fix}, and check the full size with "coppice validate"`,
      ExitCode.usage,
    );
  }
}

function mebibytes(bytes: number): string {
  return `${figure(Math.ceil(bytes / 2 ** 20))} MiB`;
}
