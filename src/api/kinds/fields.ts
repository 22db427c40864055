/** Builders of schemas that a CRD accepts. Each result also carries a deeply readonly type. */
import type { Static, TObject, TOptional, TProperties, TSchema, TUnsafe } from "@sinclair/typebox";
import type { StringMap } from "../kubernetes/resource.ts";
import { intOrString, type Schema, timestamp } from "../kubernetes/schema.ts";

// Only TypeBox's types are used: its 200 modules would be a third of a command's start-up.
const isOptional = Symbol("optional");

export function optional<T extends TSchema>(schema: T): TOptional<T> {
  return { ...schema, [isOptional]: true } as TOptional<T>;
}

/** A schema made elsewhere, whose values have the type `T`. */
export function typed<T>(description: string, schema: Schema): TUnsafe<T> {
  return (description ? { description, ...schema } : schema) as TUnsafe<T>;
}

export function object<P extends TProperties>(
  description: string,
  properties: P,
  rules?: Schema,
): TUnsafe<Readonly<Static<TObject<P>>>> {
  const required = Object.entries(properties).flatMap(([name, field]) =>
    isOptional in field ? [] : name,
  );
  const fields = { ...(required.length > 0 && { required }), properties } as Schema;
  return typed(description, { type: "object", ...fields, ...rules });
}

export function list<T extends TSchema>(
  description: string,
  items: T,
  rules?: Schema,
): TUnsafe<readonly Static<T>[]> {
  return typed(description, { type: "array", items: items as Schema, ...rules });
}

export function text(description: string, rules?: Schema): TUnsafe<string> {
  return typed(description, { type: "string", ...rules });
}

export function texts(description: string): TUnsafe<readonly string[]> {
  return list(description, text(""));
}

export function textMap(description: string): TUnsafe<StringMap> {
  return typed(description, { type: "object", additionalProperties: { type: "string" } });
}

export function counts(description: string): TUnsafe<Readonly<Record<string, number>>> {
  return typed(description, { type: "object", additionalProperties: { type: "integer" } });
}

export function choice<const T extends string>(
  description: string,
  values: readonly T[],
  rules?: Schema,
): TUnsafe<T> {
  return typed(description, { type: "string", enum: values, ...rules });
}

export function flag(description: string, rules?: Schema): TUnsafe<boolean> {
  return typed(description, { type: "boolean", ...rules });
}

export function int32(description: string, rules?: Schema): TUnsafe<number> {
  return typed(description, { type: "integer", format: "int32", ...rules });
}

export function int64(description: string): TUnsafe<number> {
  return typed(description, { type: "integer", format: "int64" });
}

/** A status count, which reads as 0 until it is written. */
export function counter(description: string): TUnsafe<number> {
  return int32(description, { default: 0 });
}

export function countOrPercent(description: string): TUnsafe<number | string> {
  return typed(description, intOrString);
}

export function time(description: string): TUnsafe<string> {
  return typed(description, timestamp);
}
