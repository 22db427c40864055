/** Real containers that get into each state of `readings`. */
import { expect } from "vitest";
import { type Container, type Pod, type PodSpec, pods } from "../../src/api/kubernetes/index.ts";
import { healthOf } from "../../src/plan/snapshot/pod-health.ts";
import { isReady, type TestNamespace } from "../support/cluster-namespace.ts";
import { expectReading, type HealthCase, readingOf } from "../support/pod-health-cases.ts";
import { images, unprivileged } from "./images.ts";

const exists = (file: string) => ({
  exec: { command: ["test", "-e", `/state/${file}`] },
  periodSeconds: 1,
  failureThreshold: 1,
});

function running(name: string, script: string, more: Partial<Container> = {}): Container {
  return {
    name,
    image: images.shell,
    command: ["sh", "-c", `cd /state; ${script}`],
    volumeMounts: [{ name: "state", mountPath: "/state" }],
    securityContext: unprivileged,
    ...more,
  };
}

const probed = { readinessProbe: exists("ready") };
const idle = "sleep 86400";
const firstRun = (script: string) => `if ! test -e ran; then touch ran; ${script}; fi`;
/** Until the test has seen the pod Ready. */
const serve = "touch ready; until test -e seen; do sleep 0.2; done";
const loading = running("main", idle, probed);

const main = (pod: Pod) => pod.status?.containerStatuses?.[0];
const init = (pod: Pod) => pod.status?.initContainerStatuses?.[0];
const isUnready = (pod: Pod) => main(pod)?.started === true && !isReady(pod);
const restartedTwice = (pod: Pod) => ((init(pod) ?? main(pod))?.restartCount ?? 0) >= 2;

interface Trial {
  readonly spec: PodSpec;
  /** It serves at first. */
  readonly serves?: boolean;
  /** In the kubelet's own terms. */
  reached(pod: Pod): boolean;
}

const trials: Record<Exclude<HealthCase, "a lost node">, Trial> = {
  "loading without a startup probe": { spec: { containers: [loading] }, reached: isUnready },
  "unready after its startup probe": {
    spec: { containers: [{ ...loading, startupProbe: { ...exists("."), failureThreshold: 60 } }] },
    reached: isUnready,
  },
  "unready after serving": {
    spec: { containers: [running("main", `${serve}; rm ready; ${idle}`, probed)] },
    serves: true,
    reached: isUnready,
  },
  "unready long after a crash": {
    spec: {
      containers: [
        running("main", `${firstRun("exit 1")}; ${serve}; sleep 7; rm ready; ${idle}`, probed),
      ],
    },
    serves: true,
    reached: isUnready,
  },
  "an unready sidecar": {
    spec: {
      initContainers: [
        running("side", `${serve}; rm ready; ${idle}`, { ...probed, restartPolicy: "Always" }),
      ],
      containers: [running("main", idle)],
    },
    serves: true,
    reached: isUnready,
  },
  "an init container's second try": {
    spec: {
      initContainers: [running("init", `${firstRun("exit 1")}; ${idle}`)],
      containers: [loading],
    },
    reached: (pod) => init(pod)?.restartCount === 1,
  },
  "loading after an init container's retry": {
    spec: { initContainers: [running("init", firstRun("exit 1"))], containers: [loading] },
    reached: isUnready,
  },
  "an init container's crash loop": {
    spec: { initContainers: [running("init", "sleep 2; exit 1")], containers: [loading] },
    reached: restartedTwice,
  },
  "a crash loop with exit 0": {
    spec: { containers: [running("main", "sleep 2", probed)] },
    reached: restartedTwice,
  },
  "a crash loop after serving": {
    spec: {
      containers: [
        running("main", `${firstRun(`${serve}; exit 1`)}; rm ready; sleep 2; exit 1`, {
          readinessProbe: { ...exists("ready"), initialDelaySeconds: 1 },
        }),
      ],
    },
    serves: true,
    reached: restartedTwice,
  },
};

/** Runs every trial at once, as each mostly waits for the kubelet's back-off. */
export async function expectHealthAsReported(ns: TestNamespace): Promise<void> {
  const { changes } = await ns.record(pods);
  async function run([title, { spec, serves, reached }]: [string, Trial], index: number) {
    const name = `p${index}`;
    const history = () =>
      changes.map(({ object }) => object).filter(({ metadata }) => metadata.name === name);
    const volumes = [{ name: "state", emptyDir: {} }];
    const pod = {
      metadata: { name },
      spec: { ...spec, volumes, terminationGracePeriodSeconds: 1 },
    };
    await ns.eventually(() => ns.create(pods, pod));
    if (serves) {
      await ns.eventually(() => history().some(isReady));
      await ns.kubectl(["exec", name, "-c", "main", "--", "touch", "/state/seen"]);
    }
    const sinceReady = () => history().slice(history().findLastIndex(isReady) + 1);
    await ns.eventually(() => sinceReady().some(reached));
    const reports = sinceReady();
    expectReading(reports.findLast(reached) as Pod, title as HealthCase);

    // No report in between may read otherwise, as that would start a breach or reset one.
    const unhealthy = reports.map((it) => readingOf(it).unhealthy);
    const first = serves ? 0 : unhealthy.indexOf(true);
    expect(unhealthy, title).toEqual(unhealthy.map((_, at) => first >= 0 && at >= first));
    expect(reports.filter((it) => healthOf(it).wasReady !== Boolean(serves))).toEqual([]);
    await ns.delete(pods, name);
  }
  await Promise.all(Object.entries(trials).map(run));
}
