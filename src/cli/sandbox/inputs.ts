import { configFrom } from "../../operator/config/config.ts";
import type { ConfigDocument } from "../../sandbox/operator-config.ts";
import { CliError, ExitCode } from "../errors.ts";
import { type Manifest, readDocument, readManifests } from "../manifests/manifests.ts";
import { formatPosition } from "../manifests/position.ts";

export interface Inputs {
  readonly manifests: readonly Manifest[];
  readonly config: ConfigDocument | undefined;
}

export async function readInputs(
  flags: { readonly filename?: readonly string[]; readonly config?: string },
  warn: (message: string) => void,
): Promise<Inputs> {
  const { filename: paths = [] } = flags;
  const manifests = await readManifests(paths, (position, message) =>
    warn(`${formatPosition(position)}: ${message}`),
  );
  if (paths.length > 0 && manifests.length === 0) {
    throw new CliError(`there is no object in ${paths.join(", ")}`, ExitCode.usage);
  }
  if (flags.config === undefined) return { manifests, config: undefined };

  const config = await readDocument(flags.config);
  const source = `The configuration file ${flags.config}`;
  const { ignored } = configFrom(config, { inCluster: true, env: {} }, source);
  for (const field of ignored) warn(`${flags.config}: ignoring ${field}`);
  return { manifests, config: config as ConfigDocument };
}
