import { isDeepStrictEqual } from "node:util";
import { type Node, nodes, type Pod, pods } from "../../api/kubernetes/index.ts";
import { watchCluster } from "../../initc/follow.ts";
import type { ControllerContext } from "../../kube/context.ts";
import { Informer } from "../../kube/informer.ts";
import { podAddress } from "./fleet.ts";
import { isDead, publishHealth } from "./node-health.ts";
import { type PodView, viewOf } from "./pod-view.ts";
import { type NodeView, PodWorker, type WorkerContext } from "./pod-worker.ts";
import { createWorkqueue } from "./workqueue.ts";

export interface KubeletOptions extends ControllerContext {
  /** Hears, once each, of annotations and flags that make no sense. */
  readonly onWarning?: (problem: string) => void;
}

export interface Kubelets {
  readonly synced: Promise<unknown>;
  stop(): void;
}

const writesInFlight = 32;
const retryMilliseconds = 500;

/** Plays the kubelet of every Node in the cluster, whoever created it. */
export function startKubelets({ api, clock, log, onWarning }: KubeletOptions): Kubelets {
  const workers = new Map<string, PodWorker>();
  const cliques = watchCluster({ api, clock, log });
  const warned = new Set<string>();
  let addresses = 0;

  const podQueue = createWorkqueue(writesInFlight, async (worker: PodWorker) => {
    const isCurrent = (): boolean => workers.get(worker.pod.uid) === worker;
    const node = nodeInformer.store.get({ name: worker.pod.node });
    if (node === undefined || !isCurrent()) return;
    await worker.sync(node).catch((err: unknown) => {
      log.warn({ err, pod: worker.pod.name }, "A kubelet's write failed");
      if (isCurrent()) worker.wakeAfter(retryMilliseconds);
    });
  });

  const nodeQueue = createWorkqueue(writesInFlight, async (name: string): Promise<void> => {
    await publishHealth(api, name, clock.now()).catch((err: unknown) => {
      log.warn({ err, node: name }, "A kubelet's write failed");
      clock.after(retryMilliseconds, () => nodeQueue.add(name));
    });
  });

  const context: WorkerContext = {
    api,
    clock,
    follow: cliques.follow,
    nextPodAddress: () => podAddress(addresses++),
    wake: podQueue.add,
    warn(problem) {
      if (!warned.has(problem)) onWarning?.(problem);
      warned.add(problem);
    },
  };

  const nodeInformer = new Informer<Node, NodeView>({
    api,
    clock,
    log,
    resource: nodes,
    project: (node, previous) => unlessSame(nodeView(node), previous),
    onChange(before, after) {
      if (after === undefined) return;
      if (after.dead !== (before?.dead ?? false)) nodeQueue.add(after.name);
      for (const worker of workers.values()) {
        if (worker.pod.node === after.name) podQueue.add(worker);
      }
    },
  });

  const podInformer = new Informer<Pod, PodView>({
    api,
    clock,
    log,
    resource: pods,
    fieldSelector: "spec.nodeName!=",
    project: (pod, previous) => unlessSame(viewOf(pod, context.warn), previous),
    onChange(before, after) {
      if (after !== undefined) {
        const worker = workers.get(after.uid) ?? new PodWorker(after, context);
        worker.pod = after;
        workers.set(after.uid, worker);
        podQueue.add(worker);
      } else if (before !== undefined) {
        workers.get(before.uid)?.dispose();
        workers.delete(before.uid);
      }
    },
  });

  nodeInformer.start();
  podInformer.start();
  return {
    synced: Promise.all([nodeInformer.synced, podInformer.synced]),
    stop() {
      for (const part of [nodeInformer, podInformer, cliques, podQueue, nodeQueue]) part.stop();
      for (const worker of workers.values()) worker.dispose();
      workers.clear();
    },
  };
}

function nodeView(node: Node): NodeView {
  const address = node.status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
  return { name: node.metadata.name, address, dead: isDead(node) };
}

function unlessSame<T>(view: T, previous: T | undefined): T {
  return previous !== undefined && isDeepStrictEqual(view, previous) ? previous : view;
}
