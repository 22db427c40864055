import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { parseAllDocuments, type YAMLError } from "yaml";
import { strayAt } from "../../api/yaml-strays.ts";
import { messageOf } from "../../kube/errors.ts";
import { ConfigError } from "../exit.ts";
import { configFrom, type ReadConfig, type Surroundings } from "./config.ts";

/** As much as a ConfigMap holds. */
const largestFile = 1024 * 1024;

/** Reads an OperatorConfiguration in YAML or JSON. Without a path, it gives the defaults. */
export async function loadConfig(
  path: string | undefined,
  surroundings: Surroundings,
): Promise<ReadConfig> {
  if (path === undefined) return configFrom(undefined, surroundings);
  const source = `The configuration file ${path}`;
  const document = await readDocument(path).catch((error) => {
    throw new ConfigError(source, [messageOf(error)]);
  });
  return configFrom(document, surroundings, source);
}

async function readDocument(path: string): Promise<unknown> {
  const bytes = await buffer(createReadStream(path, { end: largestFile }));
  if (bytes.length > largestFile) throw new Error("it is larger than 1 MiB");
  const text = decode(bytes).replace(/\r\n?/g, "\n");
  // Kubernetes reads YAML 1.1, in which `yes` and `off` are booleans.
  const documents = parseAllDocuments(text, { version: "1.1" })
    .map((document) => {
      const [error] = document.errors;
      if (error) throw new Error(`it is not YAML or JSON: ${explain(error, text)}`);
      return document.toJS();
    })
    .filter((document) => document !== null);
  if (documents.length === 1) return documents[0];
  throw new Error(`it must hold one OperatorConfiguration, and has ${documents.length} documents`);
}

function explain({ message, pos: [offset], linePos }: YAMLError, text: string): string {
  const stray = strayAt(text, offset);
  return stray ? `line ${linePos?.[0].line}: ${stray}` : message.replace(/:\n.*/s, "");
}

function decode(bytes: Buffer): string {
  const mark = bytes.toString("hex", 0, 2);
  const encoding = mark === "fffe" ? "utf-16le" : mark === "feff" ? "utf-16be" : "utf-8";
  return new TextDecoder(encoding).decode(bytes);
}
