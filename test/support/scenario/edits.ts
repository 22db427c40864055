import type { CliqueTemplate, PodCliqueSet, SetTemplate } from "../../../src/api/index.ts";
import type { StringMap } from "../../../src/api/kubernetes/index.ts";
import { SandboxAnnotation } from "../../../src/sandbox/nodes/annotations.ts";
import { restartAnnotation, versionVariable } from "./world.ts";

export type Edit = (set: PodCliqueSet) => PodCliqueSet;

/** Annotations that decide how a version's pods behave. */
export const startsIn = (seconds: number) => ({ [SandboxAnnotation.startSeconds]: `${seconds}` });
export const failsBy = (fault: string) => ({ [SandboxAnnotation.fail]: fault });
/** Until the test calls `finishStarting`. */
export const keepsStarting = startsIn(3600);

export const withSpec =
  (fields: Partial<PodCliqueSet["spec"]>): Edit =>
  (set) => ({ ...set, spec: { ...set.spec, ...fields } });

export const withTemplate =
  (fields: Partial<SetTemplate>): Edit =>
  (set) =>
    withSpec({ template: { ...set.spec.template, ...fields } })(set);

/**
 * Scenarios set their scene under the default delay and only then shorten it, since on a busy
 * machine any replacement takes longer than this to be scheduled.
 */
export const briefDelay = withTemplate({ terminationDelay: "1s" });

export const withStrategy =
  (fields: PodCliqueSet["spec"]["updateStrategy"]): Edit =>
  (set) =>
    withSpec({ updateStrategy: { ...set.spec.updateStrategy, ...fields } })(set);

/** `names` is a list of cliques, with spaces between them. */
export const withCliques =
  (names: string, change: (clique: CliqueTemplate) => CliqueTemplate): Edit =>
  (set) => {
    const isNamed = ({ name }: CliqueTemplate) => names.split(" ").includes(name);
    const cliques = set.spec.template.cliques.map((it) => (isNamed(it) ? change(it) : it));
    return withTemplate({ cliques })(set);
  };

/** Sets a variable in the cliques' containers. `v1` takes it out again, which is a revert. */
export const toVersion = (names: string, version: string, annotations?: StringMap): Edit =>
  withCliques(names, (clique) => {
    const env = version === "v1" ? undefined : [{ name: versionVariable, value: version }];
    const containers = clique.spec.podSpec.containers.map((container) => ({ ...container, env }));
    const podSpec = { ...clique.spec.podSpec, containers };
    return { ...clique, annotations, spec: { ...clique.spec, podSpec } };
  });

/** Changes nothing but annotations. */
export const restartedAs = (names: string, version: string, annotations?: StringMap): Edit =>
  withCliques(names, (clique) => ({
    ...clique,
    annotations: { ...annotations, [restartAnnotation]: version },
  }));
