import { configFrom } from "../../operator/config/config.ts";
import type { ConfigDocument } from "../../sandbox/operator-config.ts";
import { CliError, ExitCode } from "../errors.ts";
import { type Manifest, readDocument } from "../manifests/manifests.ts";
import { warn } from "../output.ts";
import { readWellFormed } from "../validate/inputs.ts";

export interface Inputs {
  readonly manifests: readonly Manifest[];
  readonly config: ConfigDocument | undefined;
}

export async function readInputs(flags: {
  readonly filename?: readonly string[];
  readonly config?: string;
}): Promise<Inputs> {
  const { filename: paths = [] } = flags;
  const manifests = await readWellFormed(paths);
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
