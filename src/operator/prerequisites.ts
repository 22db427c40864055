import {
  clusterTopologyBindings,
  computeDomains,
  podCliqueScalingGroups,
  podCliqueSets,
  podCliques,
  podGangs,
} from "../api/index.ts";
import { customResourceDefinitions } from "../api/kubernetes/index.ts";
import type { Settings } from "../api/settings.ts";
import type { KubeApi } from "../kube/api.ts";
import { ExitCode, OperatorError } from "./exit.ts";

const kinds = [
  podCliqueSets,
  podCliqueScalingGroups,
  podCliques,
  podGangs,
  clusterTopologyBindings,
];

/** Our kinds that the API server does not serve. */
export async function missingKinds(api: KubeApi): Promise<string[]> {
  const served = await Promise.all(kinds.map((kind) => api.serves(kind)));
  return kinds.filter((_, index) => !served[index]).map(({ kind }) => kind);
}

/** Throws unless the cluster has what these settings need. */
export async function checkPrerequisites(api: KubeApi, settings: Settings): Promise<void> {
  const missing = await missingKinds(api);
  if (missing.length > 0) {
    throw new OperatorError(
      ExitCode.setUp,
      `The cluster lacks the CRDs of ${missing.join(", ")}. Install them with: coppice crds | kubectl apply -f -`,
    );
  }
  if (settings.schedulers.includes("volcano") && !(await volcanoHasSubGroups(api))) {
    throw new OperatorError(
      ExitCode.scheduler,
      "The volcano profile needs Volcano 1.14 or later, whose PodGroup has spec.subGroupPolicy. Install it, or remove volcano from scheduler.profiles.",
    );
  }
  if (settings.autoMnnvl && !(await api.serves(computeDomains))) {
    throw new OperatorError(
      ExitCode.mnnvl,
      `The cluster has no ComputeDomain in ${computeDomains.apiVersion}. Install NVIDIA's DRA driver, or turn network.autoMNNVLEnabled off.`,
    );
  }
}

async function volcanoHasSubGroups(api: KubeApi): Promise<boolean> {
  const crd = await api.get(customResourceDefinitions, { name: "podgroups.scheduling.volcano.sh" });
  const version = crd?.spec.versions.find(({ name, served }) => name === "v1beta1" && served);
  return version?.schema.openAPIV3Schema.properties?.spec?.properties?.subGroupPolicy !== undefined;
}
