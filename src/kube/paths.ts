import type { ApiRequest } from "./transport.ts";

/** The path and query of a request. No name can reach beyond its own segment. */
export function pathOf(request: ApiRequest): string {
  const { verb, resource, namespace, name, subresource } = request;
  const { apiVersion, kind } = resource;
  const version = apiVersion.split("/").map((part) => segment(part, "apiVersion"));
  const root = `/${version.length === 1 ? "api" : "apis"}/${version.join("/")}`;
  if (verb === "discover") return root;

  const ofMany = verb === "list" || verb === "watch";
  const scoped = resource.namespaced && !(ofMany && !namespace);
  let path = scoped ? `${root}/namespaces/${segment(namespace, `${kind} namespace`)}` : root;
  path += `/${segment(resource.plural, "resource")}`;
  const named = !ofMany && (verb !== "create" || subresource !== undefined);
  if (named) path += `/${segment(name, `${kind} name`)}`;
  if (subresource !== undefined) path += `/${segment(subresource, "subresource")}`;
  return path + queryOf(request);
}

function segment(text: string | undefined, what: string): string {
  // Without a name, a delete would address the whole collection.
  if (!text) throw new Error(`the ${what} is missing`);
  // The server decodes the path before it routes, so escaping these would not do.
  if (text === "." || text === ".." || text.includes("/")) {
    throw new Error(`${JSON.stringify(text)} is not a valid ${what}`);
  }
  return encodeURIComponent(text);
}

function queryOf({ query = {} }: ApiRequest): string {
  let text = "";
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined) text += `${text ? "&" : "?"}${key}=${encodeURIComponent(value)}`;
  }
  return text;
}
