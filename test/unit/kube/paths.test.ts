import { expect, test } from "vitest";
import { leases, nodes, pods } from "../../../src/api/kubernetes/index.ts";
import { pathOf } from "../../../src/kube/paths.ts";
import { named } from "./fixture.ts";

test.each([
  [{ verb: "list", resource: pods }, "/api/v1/pods"],
  [{ verb: "get", resource: nodes, ...named("a") }, "/api/v1/nodes/a"],
  [{ verb: "create", resource: pods, ...named("a") }, "/api/v1/namespaces/ns/pods"],
  [
    { verb: "create", resource: pods, ...named("a"), subresource: "eviction" },
    "/api/v1/namespaces/ns/pods/a/eviction",
  ],
  [{ verb: "get", resource: pods, ...named("a?b#c") }, "/api/v1/namespaces/ns/pods/a%3Fb%23c"],
  [
    { verb: "list", resource: leases, query: { labelSelector: "a=b&c", continue: undefined } },
    "/apis/coordination.k8s.io/v1/leases?labelSelector=a%3Db%26c",
  ],
] as const)("path %#", (request, path) => {
  expect(pathOf(request)).toBe(path);
});

test.each(["", ".", "..", "a/status"])("the name %j addresses nothing", (name) => {
  expect(() => pathOf({ verb: "delete", resource: pods, ...named(name) })).toThrow(/Pod name/);
});
