export * from "./extensions.ts";
export type { Quantity } from "./quantity.ts";
export * from "./resource.ts";
export * from "./resources.generated.ts";
export type * from "./types.generated.ts";
