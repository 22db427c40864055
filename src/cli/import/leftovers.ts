/** Finds what still relies on LWS in the result's text, which import does not rewrite. */
import { Label } from "../../api/labels.ts";
import { replicaName } from "../../api/names.ts";
import { isHashed, newKey, newKeys } from "./labels.ts";
import { addressOf } from "./naming.ts";
import type { Notes } from "./notes.ts";
import { type Origin, rootOf, textsIn } from "./origins.ts";
import { leaderWorkerSets } from "./schemas.ts";
import type { Scope } from "./selectors.ts";
import { groupId, subdomain } from "./variables.ts";

interface Surroundings extends Scope {
  /** The object is an imported set. */
  readonly isSet: boolean;
}

const oldKey = /(?:leaderworkerset\.sigs|disaggregatedset\.x-)\.?k8s\.io\/(?!v\d)[a-z-]+/g;
const oldMetric = /leaderworkerset_sigs_k8s_io_\w+|disaggregatedset_x_k8s_io_\w+/;
const oldApi = /\b(?:leaderworkerset|disaggregatedset)\.x-k8s\.io(?![/\w])/;
/** The shell's ways to a StatefulSet's ordinal: `${HOSTNAME##*-}`, a pipe that splits at dashes, and a match. */
const ordinals = [
  /\$\{(?:HOSTNAME|\w*POD_NAME)(?:##\*-|: -1)\}/,
  /(?:hostname|HOSTNAME|POD_NAME)(?: -s)?[}")]*\s*\|\s*(?:rev\s*\|\s*)?(?:awk\s+-F|cut\s+-d)\s*["']?-/,
  /(?:hostname|HOSTNAME|POD_NAME)[}")`]*\s*=~\s*-\(\[0-9\]\+\)\$/,
];
/** Cutting the leader's address apart is how scripts get to the workers'. */
const cutAddress = /\$\{LWS_LEADER_ADDRESS[#%/]|LWS_LEADER_ADDRESS[}")]*\s*\|\s*(?:cut|sed|awk)\b/;
/** As in `$leader-$i.$domain`. */
const numberedHost = /-\$\{?\w+\}?\./;

export function noteLeftovers(object: object, surroundings: Surroundings, notes: Notes): void {
  const { isSet } = surroundings;
  for (const [whole, origin] of textsIn(rootOf(object))) {
    // References by the downward API have had their say.
    if (origin.path.at(-1) === "fieldPath" && isSet) continue;
    const text = whole.replace(/^[ \t]*#.*$/gm, "");
    for (const [key] of text.matchAll(oldKey)) noteKey(key, origin, isSet && key !== text, notes);
    const [metric] = oldMetric.exec(text) ?? [];
    if (metric)
      notes.warn(origin, `the new pods give no ${metric}; use the label that replaces it`);
    if (oldApi.test(text)) {
      notes.warn(origin, "names LWS's API; what it is for must now use podcliquesets of grove.io");
    }
    if (/\$[({]?DISAGGREGATEDSET_REVISION\b/.test(text)) {
      const message =
        "DISAGGREGATEDSET_REVISION goes stale in a role that an update leaves running";
      notes.warn(origin, `${message}; pair roles by the label ${Label.routingRevision}`);
    }
    if (isSet && ordinals.some((it) => it.test(text))) {
      const fix = "use LWS_WORKER_INDEX, or for the group GROVE_PCSG_INDEX";
      notes.fail(origin, `takes a number from the pod's name, which no longer ends in it; ${fix}`);
    }
    if (cutAddress.test(text)) noteCutAddress(text, origin, notes);
    noteHosts(text, origin, surroundings, notes);
  }
}

function noteCutAddress(text: string, origin: Origin, notes: Notes): void {
  const workers = `${groupId}-<clique>-<index>.${subdomain}, with indices from 0`;
  if (numberedHost.test(text)) {
    notes.fail(origin, `makes the workers' names from LWS_LEADER_ADDRESS; they are now ${workers}`);
  } else {
    const fix = `if that is to reach workers, they are now ${workers}`;
    notes.warn(origin, `takes LWS_LEADER_ADDRESS apart; ${fix}`);
  }
}

function noteKey(key: string, origin: Origin, inCommand: boolean, notes: Notes): void {
  const hasSuccessor = newKey(key) !== key || isHashed(key);
  const fix = hasSuccessor ? `write ${newKeys(key).join(" and ")}` : "do without it";
  const message = `the new pods have no ${key}; if this is about them, ${fix}`;
  if (inCommand) notes.fail(origin, message);
  else notes.warn(origin, message);
}

/** Names under LWS's headless Service, which goes with it. */
function noteHosts(
  text: string,
  origin: Origin,
  { workloads, services }: Surroundings,
  notes: Notes,
): void {
  for (const workload of workloads) {
    const { name, kind, roles, setName } = workload;
    const [role] = roles;
    if (kind !== leaderWorkerSets.kind || !role || !text.includes(name)) continue;
    const own = name.replace(/[^\w-]/g, "\\$&");
    const index = String.raw`\d+|\$[({]?\w+[)}]?`;
    const pod = `(?<![\\w.-])${own}-(${index})(?:-(${index}))?\\.${own}(?:-\\d+)?(?![\\w-])`;
    const [found, group, rank = "0"] = new RegExp(pod).exec(text) ?? [];
    if (found) {
      const exact = /^\d+$/.test(group + rank) && addressOf(workload, role, Number(group), +rank);
      const fix = exact
        ? `write ${exact}`
        : `the first leader is ${addressOf(workload, role, 0, 0)}`;
      notes.fail(origin, `no pod will be named ${found}; ${fix}`);
    } else if (
      !services.has(name) &&
      new RegExp(`//${own}(:\\d|/|$)|(?<![\\w.-])${own}\\.[\\w$(){}-]+\\.svc\\b`).test(text)
    ) {
      const fix = `the set's is ${replicaName(setName, 0)}`;
      notes.warn(origin, `names the Service ${name}; if that is LWS's headless one, ${fix}`);
    }
  }
}
