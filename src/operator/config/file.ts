import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { quote } from "../../api/validation/report.ts";
import { decodeText } from "../../api/yaml/read.ts";
import { errorAt, settingsIn } from "../../api/yaml/settings-file.ts";
import { messageOf } from "../../kube/errors.ts";
import { ConfigError } from "../exit.ts";
import { configFrom, type Environment, type ReadConfig } from "./config.ts";

/** As much as a ConfigMap holds. */
const largestFile = 1024 * 1024;
/** A file that sets every field has about a hundredth of this. */
const maxTokens = 100_000;

/** Reads an OperatorConfiguration in YAML or JSON. Without a path, it gives the defaults. */
export async function loadConfig(
  path: string | undefined,
  environment: Environment,
): Promise<ReadConfig> {
  if (path === undefined) return configFrom(undefined, environment);
  const source = `The configuration file ${path}`;
  const document = await readDocument(path).catch((error) => {
    throw new ConfigError(source, [messageOf(error)]);
  });
  return configFrom(document, environment, source);
}

async function readDocument(path: string): Promise<unknown> {
  const bytes = await buffer(createReadStream(path, { end: largestFile }));
  if (bytes.length > largestFile) throw new Error("it is larger than 1 MiB");
  const documents = settingsIn(decodeText(bytes), {
    maxTokens,
    onRepeatedKey(place, key) {
      throw errorAt(place, `${quote(key)} is repeated; remove one`);
    },
  });
  if (documents.length === 1) return documents[0];
  throw new Error(`it must hold one OperatorConfiguration, and has ${documents.length} documents`);
}
