import type { Container, Pod } from "../../api/kubernetes/index.ts";
import { startupNames } from "../../api/names.ts";
import { cliqueVariable } from "../../initc/flags.ts";
import { type Behaviour, behaviourOf } from "./annotations.ts";

export interface ContainerView {
  readonly name: string;
  readonly image: string;
  /** An init container that keeps running. */
  readonly sidecar: boolean;
}

/** What a simulated kubelet reads of a pod. */
export interface PodView extends Behaviour {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly node: string;
  readonly containers: readonly ContainerView[];
  readonly initContainers: readonly ContainerView[];
  /** The arguments of `grove-initc`, if the pod has one. */
  readonly startupArgs: readonly string[] | undefined;
  /** The PodClique that `grove-initc` is told is its own. */
  readonly clique: string | undefined;
  readonly restarts: boolean;
  readonly readinessGatesOpen: boolean;
  /** Failed or Succeeded, whoever said so. */
  readonly finished: boolean;
  /** Set once the pod is being deleted. */
  readonly graceSeconds: number | undefined;
  readonly hasFinalizers: boolean;
}

export function viewOf(
  { metadata, spec, status }: Pod,
  report: (problem: string) => void,
): PodView {
  const initContainers = spec?.initContainers ?? [];
  const startup = initContainers.find(({ name }) => name === startupNames.container);
  const isTrue = (type: string): boolean =>
    status?.conditions?.find((condition) => condition.type === type)?.status === "True";
  return {
    ...behaviourOf(metadata.annotations ?? {}, report),
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    uid: metadata.uid ?? "",
    node: spec?.nodeName ?? "",
    containers: (spec?.containers ?? []).map(containerView),
    initContainers: initContainers.map(containerView),
    startupArgs: startup && (startup.args ?? []),
    clique: startup?.env?.find(({ name }) => name === cliqueVariable)?.value,
    restarts: spec?.restartPolicy !== "Never",
    readinessGatesOpen: (spec?.readinessGates ?? []).every((gate) => isTrue(gate.conditionType)),
    finished: status?.phase === "Failed" || status?.phase === "Succeeded",
    graceSeconds: metadata.deletionTimestamp
      ? (metadata.deletionGracePeriodSeconds ?? 0)
      : undefined,
    hasFinalizers: (metadata.finalizers ?? []).length > 0,
  };
}

function containerView({ name, image = "", restartPolicy }: Container): ContainerView {
  return { name, image, sidecar: restartPolicy === "Always" };
}
