import fc from "fast-check";
import {
  claimName,
  componentName,
  memberName,
  podHostname,
  replicaName,
  scaledGangName,
} from "../../src/api/names.ts";

/** Few words, most of which look like parts of a generated name, so that collisions are common. */
const word = fc.constantFrom("a", "a", "a", "b", "0", "1", "all");
const tangled = fc.array(word, { minLength: 1, maxLength: 3 }).map((words) => words.join("-"));
const long = fc.integer({ min: 10, max: 44 }).map((length) => "x".repeat(length));
const odd = fc.constantFrom("a.b", "A", "-a", "a_b", "9");

/** Sets whose names are chosen to collide, and with `awkward`, also to be too long or malformed. */
export function tangledSets({ awkward }) {
  const name = awkward
    ? fc.oneof(
        { arbitrary: tangled, weight: 10 },
        { arbitrary: long, weight: 5 },
        { arbitrary: odd, weight: 1 },
      )
    : tangled;
  const scope = fc.constantFrom("AllReplicas", "PerReplica");
  const resourceSharing = fc.array(fc.record({ name, scope }), { maxLength: 1 });
  const part = fc.record({ name, resourceSharing, group: fc.nat(2) });
  const parts = (minLength, maxLength) =>
    fc.uniqueArray(part, { minLength, maxLength, selector: (each) => each.name });
  return fc
    .tuple(awkward ? name : fc.constant("s"), resourceSharing, parts(1, 4), parts(0, 2))
    .map(([name, resourceSharing, cliques, groups]) => ({
      metadata: { name },
      spec: {
        replicas: 0,
        template: {
          resourceSharing,
          cliques: cliques.map(({ group: _, ...clique }) => ({
            ...clique,
            spec: {
              roleName: clique.name,
              podSpec: { containers: [{ name: "main", image: "app" }] },
            },
          })),
          podCliqueScalingGroups: groups
            .map(({ group: _, ...group }, index) => ({
              ...group,
              cliqueNames: cliques
                .filter((clique) => clique.group === index)
                .map((clique) => clique.name),
            }))
            .filter((group) => group.cliqueNames.length > 0),
        },
      },
    }));
}

/** Every name that a set generates at the given indices of its replicas, its groups' and its pods'. */
export function generatedNames(
  { metadata: { name: set }, spec: { template } },
  [replicas, groupReplicas, pods],
) {
  const names = { services: [], gangs: [], scalables: [], cliques: [], hostnames: [], claims: [] };
  const addClaims = (owner, { resourceSharing }, indices) => {
    for (const { name, scope } of resourceSharing) {
      names.claims.push(
        ...(scope === "AllReplicas" ? ["all"] : indices).map((index) =>
          claimName(owner, index, name),
        ),
      );
    }
  };
  const addClique = (name, clique) => {
    names.cliques.push(name);
    names.hostnames.push(...pods.map((index) => podHostname(name, index)));
    addClaims(name, clique, pods);
  };
  const groups = template.podCliqueScalingGroups;
  addClaims(set, template, replicas);
  for (const replica of replicas) {
    names.services.push(replicaName(set, replica));
    names.gangs.push(replicaName(set, replica));
    for (const group of groups) {
      const name = componentName(set, replica, group.name);
      names.scalables.push(name);
      names.gangs.push(...groupReplicas.map((index) => scaledGangName(name, index + 1, 1)));
      addClaims(name, group, groupReplicas);
    }
    for (const clique of template.cliques) {
      const group = groups.find(({ cliqueNames }) => cliqueNames.includes(clique.name));
      const name = componentName(set, replica, (group ?? clique).name);
      if (!group) names.scalables.push(name);
      for (const each of group
        ? groupReplicas.map((index) => memberName(name, index, clique.name))
        : [name])
        addClique(each, clique);
    }
  }
  return names;
}
