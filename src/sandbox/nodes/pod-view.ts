import type { Container, Pod } from "../../api/kubernetes/index.ts";
import { startupNames } from "../../api/names.ts";
import { cliqueVariable } from "../../initc/flags.ts";
import { podCondition } from "../../plan/snapshot/pod-health.ts";
import { type Behaviour, behaviourOf, type PodFault } from "./annotations.ts";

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

export function viewOf(pod: Pod, report: (problem: string) => void): PodView {
  const { metadata, spec, status } = pod;
  const initContainers = spec?.initContainers ?? [];
  const startup = initContainers.find(({ name }) => name === startupNames.container);
  const isTrue = (type: string): boolean => podCondition(pod, type)?.status === "True";
  const behaviour = behaviourOf(metadata.annotations ?? {}, report);
  const inits = initContainers.map(containerView);
  const lacking = lackedFor(behaviour.fault, inits);
  if (lacking) report(`Ignoring the fault ${behaviour.fault} on a pod that has no ${lacking}`);
  return {
    ...behaviour,
    fault: lacking ? undefined : behaviour.fault,
    namespace: metadata.namespace ?? "",
    name: metadata.name,
    uid: metadata.uid ?? "",
    node: spec?.nodeName ?? "",
    containers: (spec?.containers ?? []).map(containerView),
    initContainers: inits,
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

/** An init container of the user's that runs to its end. */
export function isPlainInit({ name, sidecar }: ContainerView): boolean {
  return !sidecar && name !== startupNames.container;
}

function lackedFor(fault: PodFault | undefined, inits: readonly ContainerView[]): string | false {
  if (fault === "sidecar-unready") return !inits.some((it) => it.sidecar) && "sidecar";
  const inInit = fault === "init-retry" || fault === "init-crash";
  return inInit && !inits.some(isPlainInit) && "init container of its own";
}

function containerView({ name, image = "", restartPolicy }: Container): ContainerView {
  return { name, image, sidecar: restartPolicy === "Always" };
}
