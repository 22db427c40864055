import type { DefaultedTemplate } from "../../api/defaults.ts";
import type { ResolvedSpec } from "../../plan/spec/resolve.ts";
import { topologyCondition } from "../../plan/spec/topology.ts";

/** Earlier releases of Grove acted on it. */
const autoMnnvlAnnotation = "grove.io/auto-mnnvl";

/** What costs no pod now, but makes the set's next pods differ from those that Grove made. */
export function cautionsFor({ set, topology, roles }: ResolvedSpec): string[] {
  const { template } = set.spec;
  const cautions = Object.entries({
    "spec.replicaSpreadConstraints": "replicaSpreadConstraints" in set.spec,
    "spec.template.schedulingPolicyConfig": "schedulingPolicyConfig" in template,
  }).flatMap(([path, present]) =>
    present ? [`${path} is no longer in the API, and is dropped`] : [],
  );

  const [status, , message] = topologyCondition(topology, template) ?? ["False"];
  if (status !== "False") cautions.push(`its topology constraints can't be followed: ${message}`);

  const askedTheOldWay = [
    set.metadata,
    ...(template.podCliqueScalingGroups ?? []),
    ...template.cliques,
  ]
    .map(({ annotations }) => annotations?.[autoMnnvlAnnotation])
    .some((value) => value !== undefined && value !== "disabled");
  if (askedTheOldWay && ![...roles.values()].some((role) => role.mnnvlGroup)) {
    cautions.push(`${autoMnnvlAnnotation} has no effect: new pods will join no ComputeDomain`);
  }
  return [...cautions, ...podCautions(template)];
}

/** What Grove left out of its pods, or got wrong. */
export function podCautions({ cliques, priorityClassName }: DefaultedTemplate): string[] {
  const inherits = cliques.some(({ spec }) => !spec.podSpec.priorityClassName);
  const priority = `new pods get the PriorityClass ${priorityClassName}, which must exist`;
  return [
    ...(priorityClassName && inherits ? [priority] : []),
    ...cliques.flatMap(({ name, spec }, index) => {
      const mistaken = cliques.slice(0, index).find((earlier) => name.endsWith(earlier.name));
      return [
        ...(spec.podSpec.schedulingGates?.length
          ? [`new pods of ${name} keep their schedulingGates, and wait until those are removed`]
          : []),
        ...(mistaken
          ? [`Grove may have built ${name} from ${mistaken.name}; new pods get its own template`]
          : []),
      ];
    }),
  ];
}

/** The settings that the set relies on, as the configuration file names them. */
export function featuresOf({ backend, topology, roles }: ResolvedSpec): string[] {
  return Object.entries({
    [`${backend.name} in scheduler.profiles`]: backend.name !== "default-scheduler",
    "topologyAwareScheduling.enabled": topology.name !== undefined,
    "network.autoMNNVLEnabled": [...roles.values()].some((role) => role.mnnvlGroup),
  }).flatMap(([feature, used]) => (used ? [feature] : []));
}
