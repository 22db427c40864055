import fc from "fast-check";
import { expect } from "vitest";
import { podCliqueSets, podGangs } from "../../../src/api/index.ts";
import { pods, resourceClaims, services } from "../../../src/api/kubernetes/index.ts";
import { Label } from "../../../src/api/labels.ts";
import { limits } from "../../../src/api/limits.ts";
import { hasStatus } from "../../../src/kube/errors.ts";
import { clusterTest } from "../../support/cluster.ts";
import { clique, setOf } from "../../support/cluster-sets.ts";
import { generatedNames, tangledSets } from "../../support/tangled-sets.ts";
import { inlineClaim } from "../../unit/api/fixtures.ts";

/** The 13 digits that names leave for indices: more than `limits.podsPerSet` lets a template reach. */
const largest = [[limits.setReplicas - 1], [999], [limits.podsPerClique - 1]];

clusterTest(
  "the API server accepts every name of an admitted set, at the largest index",
  async ({ ns, cluster }) => {
    const tryOut = (resource, name, fields, labels) =>
      cluster.api.create(
        resource,
        { metadata: { name, namespace: ns.name, labels }, ...fields },
        { dryRun: true },
      );
    const containers = [{ name: "main", image: "app" }];
    const longest = setOf("s".repeat(15), {
      resourceSharing: [],
      cliques: [
        clique("c".repeat(15), 1, {
          resourceSharing: [{ name: "t".repeat(180), scope: "PerReplica" }],
        }),
      ],
      podCliqueScalingGroups: [
        { name: "g".repeat(15), cliqueNames: ["c".repeat(15)], resourceSharing: [] },
      ],
    });
    await tryOut(podCliqueSets, longest.metadata.name, { spec: longest.spec });

    await fc.assert(
      fc.asyncProperty(tangledSets({ awkward: true }), async (set) => {
        const isRefusal = (error) => hasStatus(error, 403) || hasStatus(error, 422);
        const admitted = await tryOut(podCliqueSets, set.metadata.name, { spec: set.spec }).catch(
          (error) => {
            if (!isRefusal(error)) throw error;
          },
        );
        fc.pre(admitted !== undefined);
        const names = generatedNames(set, largest);
        const [subdomain] = names.services;
        await Promise.all([
          tryOut(
            services,
            subdomain,
            { spec: { clusterIP: "None" } },
            { [Label.partOf]: set.metadata.name },
          ),
          ...[...names.gangs, ...names.scalables].map((name) =>
            tryOut(podGangs, name, { spec: { podgroups: [] } }, { [Label.name]: name }),
          ),
          ...names.claims.map((name) =>
            tryOut(resourceClaims, name, inlineClaim(name).templateSpec),
          ),
          ...names.hostnames.map((hostname, index) =>
            tryOut(
              pods,
              hostname,
              { spec: { hostname, subdomain, containers } },
              { [Label.clique]: names.cliques[index] },
            ),
          ),
        ]);
        for (const list of Object.values(names)) expect(new Set(list).size).toBe(list.length);
      }),
      { numRuns: 40, examples: [[longest]] },
    );
  },
);

clusterTest(
  "the operator builds a set with the longest names and a long, dotted claim",
  async ({ ns }) => {
    const [set, group, member] = ["s", "g", "c"].map((letter) => letter.repeat(15));
    const claim = `links.${"t".repeat(100)}`;
    await ns.apply(
      setOf(set, {
        cliqueStartupType: "CliqueStartupTypeInOrder",
        cliques: [
          clique("f".repeat(30)),
          clique(member, 2, { resourceSharing: [{ name: claim, scope: "PerReplica" }] }),
        ],
        podCliqueScalingGroups: [{ name: group, cliqueNames: [member], replicas: 2 }],
        resourceClaimTemplates: [inlineClaim(claim)],
      }),
    );
    await ns.eventually(async () => {
      expect([(await ns.pods()).length, (await ns.list(resourceClaims)).length]).toEqual([5, 4]);
    });
  },
);
