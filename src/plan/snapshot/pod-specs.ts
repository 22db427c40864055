import { canonicalJson } from "../../api/json.ts";
import type { PodSpec } from "../../api/kubernetes/index.ts";
import { normalisePodSpec } from "../../api/normalise.ts";

export interface NormalisedPodSpec {
  readonly podSpec: PodSpec;
  /** Equal for pod specs that mean the same. */
  readonly text: string;
}

export function normalised(podSpec: PodSpec): NormalisedPodSpec {
  return { podSpec, text: canonicalJson(normalisePodSpec(podSpec)) };
}

const poolSize = 512;

/** Thousands of cliques hold the same few pod specs: this keeps and normalises one copy of each. */
export class PodSpecPool {
  readonly #known = new Map<string, NormalisedPodSpec>();

  intern(podSpec: PodSpec): NormalisedPodSpec {
    const key = JSON.stringify(podSpec);
    const known = this.#known.get(key);
    if (known) return known;
    if (this.#known.size >= poolSize) this.#known.clear();
    const shared = normalised(podSpec);
    this.#known.set(key, shared);
    return shared;
  }
}
