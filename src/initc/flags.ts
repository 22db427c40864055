import { parseArgs } from "node:util";

/** So many pods of a PodClique must be Ready. */
export interface Need {
  readonly clique: string;
  readonly count: number;
}

export interface Flags {
  readonly needs: readonly Need[];
  readonly serviceAccountDirectory: string;
  readonly podInfoDirectory: string;
  readonly help: boolean;
}

/** Names the pod's own PodClique. Not a flag, which the image of another release would refuse. */
export const cliqueVariable = "GROVE_PCLQ_NAME";

export const usage = `Usage: grove-initc --podcliques=NAME:COUNT...

Waits until each PodClique has COUNT Ready pods, or all of its pods if it has fewer.
A long wait follows the startsAfter of the PodClique that ${cliqueVariable} names.

  -p, --podcliques NAME:COUNT  what to wait for; repeat it, or separate entries with commas
  --service-account-dir DIR    where token and ca.crt are mounted
  --pod-info-dir DIR           where the file "namespace" is mounted
`;

/** Throws on a malformed flag. */
export function parseFlags(args: readonly string[]): Flags {
  const { values } = parseArgs({
    args: [...args],
    options: {
      podcliques: { type: "string", short: "p", multiple: true, default: [] },
      "service-account-dir": {
        type: "string",
        default: "/var/run/secrets/kubernetes.io/serviceaccount",
      },
      "pod-info-dir": { type: "string", default: "/var/grove/pod-info" },
      help: { type: "boolean", short: "h", default: false },
    },
  });
  return {
    needs: values.podcliques.flatMap((value) => value.split(",")).map(parseNeed),
    serviceAccountDirectory: values["service-account-dir"],
    podInfoDirectory: values["pod-info-dir"],
    help: values.help,
  };
}

export function parseNeeds(args: readonly string[]): readonly Need[] {
  return parseFlags(args).needs;
}

function parseNeed(entry: string): Need {
  const [, clique, count] = /^([a-z0-9][-a-z0-9.]{0,252}):(\d{1,10})$/.exec(entry.trim()) ?? [];
  if (clique === undefined || Number(count) < 1) {
    throw new Error(
      `--podcliques takes a PodClique's name and a count above 0, such as demo-0-db:2, not ${JSON.stringify(entry)}`,
    );
  }
  return { clique, count: Number(count) };
}
