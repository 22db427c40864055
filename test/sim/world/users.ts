import { withDefaults } from "../../../src/api/defaults.ts";
import { describeFaults } from "../../../src/api/findings.ts";
import {
  type CliqueTemplate,
  type PodCliqueSet,
  podCliqueSets,
  type SetTemplate,
} from "../../../src/api/index.ts";
import { pods, storageClasses } from "../../../src/api/kubernetes/index.ts";
import { Label, restartRequest } from "../../../src/api/labels.ts";
import { checkSet } from "../../../src/api/validation/index.ts";
import { defaultStorageClass } from "../../../src/sandbox/storage.ts";
import { stored as asStored, mergePatch } from "../model/json.ts";
import type { Stored } from "../model/kinds.ts";
import { manifestOf, namespace, noteAnnotation, withAllowedPaces } from "../scenario/manifest.ts";
import {
  brokenImages,
  type Disruption,
  type SetDesign,
  type UserAction,
} from "../scenario/scenario.ts";
import { cliqueWith } from "../scenario/volumes.ts";
import { damaged } from "./damaged-metadata.ts";
import { reshaped } from "./reshapes.ts";
import { chosen, type World } from "./world.ts";

const actor = "user";
export const foreignLabel = "example.com/team";

export interface Users {
  act(action: UserAction): void;
  /** Copies one of our pods, labels and all, under a foreign owner. */
  plantForeignPod(which: number): void;
  /** Removes or overwrites labels of live pods. */
  relabel(disruption: Disruption & { do: "relabel" }): void;
  /** Corrects broken templates, and lets the correction reach every pod. */
  heal(): void;
}

const tamperings: Readonly<Record<string, object>> = {
  Service: { spec: { selector: { app: "other" } } },
  PodGang: { spec: { priorityClassName: "other" } },
  PodClique: { spec: { podSpec: { containers: [{ name: "main", image: "tampered" }] } } },
  HorizontalPodAutoscaler: { spec: { maxReplicas: 99 } },
};

export function createUsers(world: World): Users {
  const { server, storage, settings, design } = world;
  world.create(storageClasses, defaultStorageClass, actor);
  const formerShapes = new Map<string, SetTemplate>();
  const onceBroken = new Set<string>();
  const damagedKinds = new Map<string, string>();
  const setNamed = (name: string) => storage.get(podCliqueSets, { namespace, name });

  /** An old template has two copies, its revision and its cliques. Nothing can mend the loss of both. */
  function mayDamage(set: string, { kind }: { readonly kind: string }): boolean {
    if (!damagedKinds.has(set)) damagedKinds.set(set, kind);
    return damagedKinds.get(set) === kind;
  }

  /** As the webhooks would. Without them the same edits are made, only without their defaults. */
  function admit(asked: PodCliqueSet, stored?: PodCliqueSet): PodCliqueSet | undefined {
    const set = withAllowedPaces(asked);
    const defaulted = withDefaults(set, stored);
    const { faults } = checkSet(defaulted, { settings, previous: stored && withDefaults(stored) });
    if (faults.length === 0) return design.webhooks ? defaulted : set;
    world.note(() => `refused: ${describeFaults(faults)}`);
    return undefined;
  }

  function create(name: string, wanted: SetDesign): void {
    const extras = wanted.extras?.filter((extra) => extra !== "rack" || settings.topologyAware);
    const set = admit(manifestOf(name, { ...wanted, extras }));
    if (set) world.create(podCliqueSets, set, actor);
  }

  function edit(stored: Stored<PodCliqueSet>, spec: object): void {
    const body = admit(asStored(mergePatch(stored, { spec })), stored);
    if (body)
      server.handle({ verb: "update", resource: podCliqueSets, ...body.metadata, body }, actor);
  }

  function childrenOf(set: string, test: (child: Stored) => boolean): Stored[] {
    return [...storage.everything()].filter(
      (it) => it.metadata.labels?.[Label.partOf] === set && it.kind !== pods.kind && test(it),
    );
  }

  function actOnSet(set: Stored<PodCliqueSet>, action: UserAction): void {
    const { template } = set.spec;
    switch (action.do) {
      case "edit":
        if (isBroken(action.image)) onceBroken.add(action.set);
        edit(
          set,
          editCliques(template, action.which, (it) => withImage(it, action.image)),
        );
        break;
      case "annotate": {
        const annotations = { [noteAnnotation]: action.note };
        edit(
          set,
          editCliques(template, action.which, (it) => ({ ...it, annotations })),
        );
        break;
      }
      case "volumes":
        edit(
          set,
          editCliques(template, action.which, (it) => cliqueWith(it, action.volumes)),
        );
        break;
      case "scale":
        edit(set, { replicas: action.replicas });
        break;
      case "resize-template":
        edit(set, editComponent(template, action.which, { replicas: action.replicas }));
        break;
      case "resize-member":
        edit(set, resizeMember(template, action.which, action.replicas));
        break;
      case "group-minimum":
        edit(set, withGroupMinimum(template, action.which, action.minAvailable));
        break;
      case "pace":
        edit(set, editComponent(template, action.which, { rollingUpdate: action.rollingUpdate }));
        break;
      case "partition":
        edit(set, { template: withPartition(template, action.which, action.partition) });
        break;
      case "strategy": {
        const { type, maxUnavailable = null, paused = null, partition = null } = action.strategy;
        edit(set, { updateStrategy: { type, maxUnavailable, paused, partition } });
        break;
      }
      case "restart-policy":
        edit(set, { template: withRestartPolicy(template, action) });
        break;
      case "reshape": {
        if (action.edit === "repack" && !settings.topologyAware) break;
        const next =
          action.edit === "undo"
            ? formerShapes.get(set.metadata.uid)
            : reshaped(template, action.edit, action.which);
        formerShapes.set(set.metadata.uid, template);
        const {
          podCliqueScalingGroups = null,
          topologyConstraint = null,
          cliqueStartupType = null,
        } = next ?? {};
        if (next)
          edit(set, {
            template: { ...next, podCliqueScalingGroups, topologyConstraint, cliqueStartupType },
          });
        break;
      }
      case "delete":
        server.delete(set, { propagationPolicy: action.policy }, actor);
    }
  }

  function actOnChild(action: UserAction): void {
    const child = (which: number, test: (child: Stored) => boolean) =>
      chosen(childrenOf(action.set, test), which);
    if (action.do === "scale-child" || action.do === "scale-group") {
      const prefix = action.do === "scale-group" ? "PodCliqueScalingGroup" : "PodClique";
      const target = child(action.which, ({ kind }) => kind.startsWith(prefix));
      if (target) server.patch(target, { spec: { replicas: action.replicas } }, actor);
    } else if (action.do === "delete-child") {
      const target = child(action.which, () => true);
      if (target?.kind === "ControllerRevision" && !mayDamage(action.set, target)) return;
      if (target) server.delete(target, { propagationPolicy: action.policy }, actor);
    } else if (action.do === "restart") {
      const target = child(action.which, ({ kind }) => kind.startsWith("PodClique"));
      const metadata = { annotations: { [restartRequest]: `${storage.version}` } };
      if (target) server.patch(target, { metadata }, actor);
    } else if (action.do === "tamper") {
      const target = child(action.which, ({ kind }) => kind in tamperings);
      if (target?.kind === "PodClique" && !mayDamage(action.set, target)) return;
      const metadata = { labels: { [foreignLabel]: "ml" } };
      if (target) server.patch(target, { metadata, ...tamperings[target.kind] }, actor);
    }
  }

  return {
    act(action) {
      const set = setNamed(action.set);
      if (action.do === "create") create(action.set, action.design);
      else if (set) actOnSet(set, action);
      actOnChild(action);
    },

    plantForeignPod(which) {
      const original = chosen(
        storage.all(pods).filter((it) => it.metadata.labels?.[Label.clique]),
        which,
      );
      if (original === undefined) return;
      const resource = { apiVersion: "apps/v1", kind: "ReplicaSet", plural: "", namespaced: true };
      const name = `lookalike-${storage.version}`;
      const owner = world.create(resource, { metadata: { namespace, name } }, actor).body as Stored;
      const { apiVersion, kind } = resource;
      const ownerReferences = [
        { apiVersion, kind, name, uid: owner.metadata.uid, controller: true },
      ];
      const metadata = { namespace, name, labels: original.metadata.labels, ownerReferences };
      const spec = { ...original.spec, nodeName: undefined, nodeSelector: undefined };
      world.create(pods, { metadata, spec }, actor);
    },

    relabel({ which, labels, is }) {
      const live = storage
        .all(pods)
        .filter((it) => it.metadata.ownerReferences && !it.metadata.deletionTimestamp);
      for (const pod of which === "all" ? live : [chosen(live, which) ?? []].flat()) {
        const body = damaged(pod, "labels", labels, is);
        server.handle({ verb: "update", resource: pods, ...pod.metadata, body }, actor);
      }
    },

    heal() {
      for (const set of storage.all(podCliqueSets)) {
        if (!onceBroken.has(set.metadata.name) && !mayHoldSurge(set)) continue;
        const { template, updateStrategy } = set.spec;
        const type = updateStrategy?.type === "Coherent" ? "Coherent" : "RollingRecreate";
        const freed = withPartition(template, "all", undefined);
        const mended = (it: CliqueTemplate) =>
          isBroken(it.spec.podSpec.containers[0].image) ? withImage(it, "v4") : it;
        edit(set, {
          template: { ...freed, cliques: freed.cliques.map(mended) },
          updateStrategy: { type, paused: null, partition: null },
        });
      }
    },
  };
}

/** A pause or a partition leaves a surge standing, so such a set is not at its size until released. */
function mayHoldSurge({ spec: { template, updateStrategy } }: PodCliqueSet): boolean {
  const components = [...template.cliques, ...(template.podCliqueScalingGroups ?? [])];
  const held = Boolean(updateStrategy?.paused || updateStrategy?.partition);
  return held && components.some((it) => it.rollingUpdate?.maxSurge);
}

export function isBroken(image: string | undefined): boolean {
  return brokenImages.some((broken) => broken === image);
}

function withImage(clique: CliqueTemplate, image: string): CliqueTemplate {
  const containers = [{ ...clique.spec.podSpec.containers[0], image }];
  return mergePatch(clique, { spec: { podSpec: { containers } } });
}

function editCliques(
  { cliques }: SetTemplate,
  which: number | "all",
  change: (clique: CliqueTemplate) => CliqueTemplate,
): object {
  const picked = which === "all" ? cliques : [chosen(cliques, which)];
  return { template: { cliques: cliques.map((it) => (picked.includes(it) ? change(it) : it)) } };
}

/** The lists of the template, with this partition on one standalone clique or group, or on each. */
function withPartition(
  { cliques, podCliqueScalingGroups: groups }: SetTemplate,
  which: number | "all",
  partition: number | undefined,
): Pick<SetTemplate, "cliques" | "podCliqueScalingGroups"> {
  const members = groups?.flatMap((group) => group.cliqueNames) ?? [];
  const all = [...cliques.filter((it) => !members.includes(it.name)), ...(groups ?? [])];
  const picked: unknown[] = which === "all" ? all : [chosen(all, which)];
  const change = <T extends { readonly rollingUpdate?: object }>(it: T): T =>
    picked.includes(it) && (it.rollingUpdate || partition !== undefined)
      ? { ...it, rollingUpdate: { ...it.rollingUpdate, partition } }
      : it;
  return { cliques: cliques.map(change), podCliqueScalingGroups: groups?.map(change) };
}

/** For one group, or else for the set. */
function withRestartPolicy(
  { podCliqueScalingGroups: groups = [] }: SetTemplate,
  { which, restartPolicy, maxGroupRestarts }: UserAction & { do: "restart-policy" },
): object {
  const picked = which === undefined ? undefined : chosen(groups, which);
  if (!picked) return { restartPolicy, maxGroupRestarts: maxGroupRestarts ?? null };
  const edited = { ...picked, restartPolicy, maxGroupRestarts };
  return { podCliqueScalingGroups: groups.map((it) => (it === picked ? edited : it)) };
}

function resizeMember(template: SetTemplate, which: number, replicas: number): object {
  const members = template.podCliqueScalingGroups?.flatMap((group) => group.cliqueNames) ?? [];
  const picked = chosen(members, which);
  const spec = { replicas, minAvailable: Math.max(1, replicas) };
  return editCliques(template, "all", (it) =>
    it.name === picked && it.spec.replicas !== replicas ? mergePatch(it, { spec }) : it,
  );
}

function withGroupMinimum(template: SetTemplate, which: number, minAvailable: number): object {
  const picked = chosen(template.podCliqueScalingGroups ?? [], which);
  const podCliqueScalingGroups = template.podCliqueScalingGroups?.map((it) =>
    it === picked
      ? { ...it, minAvailable, replicas: Math.max(it.replicas ?? 1, minAvailable) }
      : it,
  );
  return { template: { podCliqueScalingGroups } };
}

/** Sets fields of a standalone clique or a group, wherever each keeps them. */
function editComponent(
  { cliques, podCliqueScalingGroups: groups }: SetTemplate,
  which: number,
  fields: { readonly replicas?: number; readonly rollingUpdate?: object },
): object {
  const members = groups?.flatMap((group) => group.cliqueNames) ?? [];
  const picked = chosen(
    [...cliques.filter((it) => !members.includes(it.name)), ...(groups ?? [])],
    which,
  );
  const { replicas, ...outer } = fields;
  return {
    template: {
      cliques: cliques.map((it) =>
        it === picked ? mergePatch({ ...it, ...outer }, { spec: { replicas } }) : it,
      ),
      podCliqueScalingGroups: groups?.map((it) => (it === picked ? { ...it, ...fields } : it)),
    },
  };
}
