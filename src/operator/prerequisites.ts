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
import { latestApiVersion, storedApiVersion } from "../api/versions.ts";
import type { KubeApi } from "../kube/api.ts";
import { unlessForbidden } from "../kube/errors.ts";
import type { Logger } from "../kube/log.ts";
import { ExitCode, OperatorError } from "./exit.ts";
import { checkSchedulerRights } from "./scheduler-rights.ts";
import { setDefinition } from "./takeover/conversion.ts";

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

/** The CRDs of Grove before 0.2, and of our first release, have only the stored version. */
export async function findPreferredApiVersion(api: KubeApi): Promise<string> {
  const served = await api.discover(latestApiVersion);
  const hasOwners = [podCliqueSets, podCliqueScalingGroups, podCliques].every(({ kind }) =>
    served.some((it) => it.kind === kind),
  );
  return hasOwners ? latestApiVersion : storedApiVersion;
}

/** Throws if the cluster lacks something that the operator cannot run without. */
export async function checkPrerequisites(
  api: KubeApi,
  settings: Settings,
  log: Logger,
): Promise<void> {
  const missing = await missingKinds(api);
  if (missing.length > 0) {
    throw new OperatorError(
      ExitCode.setUp,
      `The cluster lacks the CRDs of ${missing.join(", ")}. Install them with: coppice crds | kubectl apply -f -`,
    );
  }
  await checkSchema(api, log);
  if (settings.gangPlacement) await checkSchedulerRights(api);
  if (settings.schedulers.includes("volcano")) await checkVolcano(api, log);
  if (settings.autoMnnvl && !(await api.serves(computeDomains))) {
    throw new OperatorError(
      ExitCode.mnnvl,
      `The cluster has no ComputeDomain in ${computeDomains.apiVersion}. Install NVIDIA's DRA driver, or turn network.autoMNNVLEnabled off.`,
    );
  }
}

/** Only warns, since workloads are still looked after under Grove's CRDs. */
async function checkSchema(api: KubeApi, log: Logger): Promise<void> {
  // A role written by hand need not grant this.
  const crd = await unlessForbidden(api.get(customResourceDefinitions, setDefinition));
  const schema = crd?.spec.versions.find(({ storage }) => storage)?.schema.openAPIV3Schema;
  if (!schema || schema.properties?.status?.properties?.currentRevision) return;
  log.warn(
    "The PodCliqueSet CRD is not Coppice's and drops status fields, so status writes will fail and updates can't be held back reliably. Replace it with: coppice operator install-crds",
  );
}

/** One that is absent may yet be installed. One that is too old would drop part of each gang's rules. */
async function checkVolcano(api: KubeApi, log: Logger): Promise<void> {
  const crd = await api.get(customResourceDefinitions, { name: "podgroups.scheduling.volcano.sh" });
  if (crd === undefined) {
    log.warn("Volcano is not installed: the sets that use it wait until it is");
    return;
  }
  const version = crd.spec.versions.find(({ name, served }) => name === "v1beta1" && served);
  if (version?.schema.openAPIV3Schema.properties?.spec?.properties?.subGroupPolicy) return;
  throw new OperatorError(
    ExitCode.scheduler,
    "The volcano profile needs Volcano 1.14 or later, whose PodGroup has spec.subGroupPolicy. Upgrade it, or remove volcano from scheduler.profiles.",
  );
}
