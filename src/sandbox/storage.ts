/** Stands in for storage drivers. Kubernetes' own controllers bind and protect what it makes. */
import {
  type PersistentVolume,
  type PersistentVolumeClaim,
  persistentVolumeClaims,
  persistentVolumes,
  type StorageClass,
  storageClasses,
} from "../api/kubernetes/index.ts";
import type { ControllerContext } from "../kube/context.ts";
import { isAlreadyExists, isNotFound } from "../kube/errors.ts";
import { Informer } from "../kube/informer.ts";
import { createWorkqueue } from "./nodes/workqueue.ts";

const driver = "sandbox.coppice.dev";
/** The binder sets it on a claim once a volume is due, and names the class's provisioner. */
const provisionerKey = "volume.kubernetes.io/storage-provisioner";

export const defaultStorageClass: StorageClass = {
  metadata: {
    name: "default",
    annotations: { "storageclass.kubernetes.io/is-default-class": "true" },
  },
  provisioner: driver,
  volumeBindingMode: "WaitForFirstConsumer",
};

const writesInFlight = 8;
const retryMilliseconds = 500;

/** Makes a volume for each claim that asks any provisioner for one, and deletes it after the claim. */
export function startProvisioner(context: ControllerContext): { stop(): void } {
  const { api, clock, log } = context;
  const writes = createWorkqueue(writesInFlight, async (write: () => Promise<unknown>) => {
    await write().catch((err: unknown) => {
      if (isAlreadyExists(err) || isNotFound(err)) return;
      log.warn({ err }, "The provisioner's write failed");
      clock.after(retryMilliseconds, () => writes.add(write));
    });
  });

  async function provision(claim: PersistentVolumeClaim): Promise<void> {
    const storageClass = await api.get(storageClasses, {
      name: claim.spec?.storageClassName ?? "",
    });
    if (storageClass) await api.create(persistentVolumes, volumeFor(claim, storageClass));
  }

  const claims = new Informer<PersistentVolumeClaim, PersistentVolumeClaim>({
    ...context,
    resource: persistentVolumeClaims,
    filter: ({ metadata, spec }) => !!metadata.annotations?.[provisionerKey] && !spec?.volumeName,
    project: (claim) => claim,
    onChange(before, after) {
      if (after && !before) writes.add(() => provision(after));
    },
  });
  const volumes = new Informer<PersistentVolume, PersistentVolume>({
    ...context,
    resource: persistentVolumes,
    filter: isSpent,
    project: (volume) => volume,
    onChange(before, after) {
      if (after && !before) writes.add(() => api.delete(persistentVolumes, after.metadata));
    },
  });
  claims.start();
  volumes.start();
  return {
    stop() {
      for (const part of [claims, volumes, writes]) part.stop();
    },
  };
}

function volumeFor(
  { metadata: { namespace, name, uid }, spec }: PersistentVolumeClaim,
  { metadata, provisioner, reclaimPolicy }: StorageClass,
): PersistentVolume {
  return {
    metadata: {
      name: `pvc-${uid}`,
      annotations: { "pv.kubernetes.io/provisioned-by": provisioner },
    },
    spec: {
      accessModes: spec?.accessModes,
      capacity: spec?.resources?.requests,
      volumeMode: spec?.volumeMode,
      storageClassName: metadata.name,
      persistentVolumeReclaimPolicy: reclaimPolicy,
      claimRef: { namespace, name, uid },
      csi: { driver, volumeHandle: `pvc-${uid}` },
    },
  };
}

function isSpent({ spec, status }: PersistentVolume & { status?: { phase?: string } }): boolean {
  const isDisposable = spec?.persistentVolumeReclaimPolicy === "Delete";
  return spec?.csi?.driver === driver && isDisposable && status?.phase === "Released";
}
