/** Builders of schemas that a CRD accepts. Each result also carries a deeply readonly type. */
import {
  type Static,
  type TObject,
  type TProperties,
  type TSchema,
  type TUnsafe,
  Type,
} from "@sinclair/typebox";
import type { StringMap } from "../kubernetes/resource.ts";
import { intOrString, type Schema, timestamp } from "../kubernetes/schema.ts";

export const optional = Type.Optional;

/** A schema made elsewhere, whose values have the type `T`. */
export function typed<T>(description: string, schema: Schema): TUnsafe<T> {
  return Type.Unsafe<T>(description ? { description, ...schema } : { ...schema });
}

export function object<P extends TProperties>(
  description: string,
  properties: P,
  rules?: Schema,
): TUnsafe<Readonly<Static<TObject<P>>>> {
  return typed(description, { ...(Type.Object(properties) as Schema), ...rules });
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
