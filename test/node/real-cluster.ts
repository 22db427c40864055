import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { connect, createServer } from "node:tls";
import { nodes } from "../../src/api/kubernetes/index.ts";
import { issueAuthority, issueServerPair } from "../../src/operator/certificates/issue.ts";
import type { KeyPair } from "../../src/operator/certificates/source.ts";
import { locateBinaries } from "../../src/sandbox/binaries/locate.ts";
import { startControlPlane } from "../../src/sandbox/control-plane/control-plane.ts";
import type { Access } from "../../src/sandbox/control-plane/credentials.ts";
import { claimDirectory, type SandboxDirectory } from "../../src/sandbox/directory.ts";
import { supervise, untilReady } from "../../src/sandbox/processes.ts";
import { connectAs } from "../../src/sandbox/sandbox.ts";
import { installed } from "../support/chart.ts";
import { kubectlFor } from "../support/cluster-commands.ts";
import type { Cluster } from "../support/cluster-launch.ts";
import { conditionOf } from "../support/cluster-namespace.ts";
import { buildImages, images } from "./images.ts";
import { cniDirectory, isolate, network } from "./isolation.ts";

const containerdSocket = "/run/containerd/containerd.sock";
const nodeName = "real";

export function ctr(...args: string[]): string {
  const prefix = ["--address", containerdSocket, "--namespace", "k8s.io"];
  return execFileSync("ctr", [...prefix, ...args], { encoding: "utf8" });
}

export interface RealCluster extends Cluster {
  /** Freezes the kubelet, as if its node were cut off, until the returned function is called. */
  loseNode(): () => void;
}

/** A control plane and one real node. It all ends with the namespaces that it runs in. */
export async function startRealCluster(): Promise<RealCluster> {
  const directory = claimDirectory(isolate());
  const binaries = await locateBinaries();
  const authority = await issueAuthority(Date.now());
  const plane = await startControlPlane({
    directory,
    binaries,
    flags: {
      "kube-apiserver": [
        `--service-cluster-ip-range=${network.services}`,
        // There is no kube-proxy, so the API server must dial the webhooks' pods itself.
        "--enable-aggregator-routing",
        "--kubelet-preferred-address-types=InternalIP",
      ],
      "kube-controller-manager": [
        "--controllers=endpoints-controller,endpointslice-controller,node-lifecycle-controller",
        "--node-monitor-grace-period=20s",
        `--root-ca-file=${write(directory, "pods-ca.crt", authority.cert)}`,
      ],
    },
  });
  await serveApiToPods(plane.admin, authority);
  await plane.startControllers();
  await startContainerd(directory);
  for (const archive of await buildImages(join(directory.root, "images"))) {
    ctr("images", "import", archive);
  }

  const { api } = connectAs(plane.admin, "coppice-test");
  const kubelet = await startKubelet(directory);
  await untilReady("the kubelet", kubelet, async () => {
    return conditionOf(await api.get(nodes, { name: nodeName }), "Ready")?.status === "True";
  });
  return {
    api,
    admin: plane.admin,
    kubeconfig: directory.kubeconfig,
    kubectlPath: binaries.kubectl,
    kubectl: kubectlFor(binaries.kubectl, directory.kubeconfig),
    operatorLog: directory.logFile("operator"),
    metricsUrl: undefined,
    loseNode() {
      process.kill(kubelet.pid, "SIGSTOP");
      return () => void process.kill(kubelet.pid, "SIGCONT");
    },
  };
}

/** Plays the `kubernetes` Service. Each pod's own token passes through. */
async function serveApiToPods({ server, ca }: Access, authority: KeyPair): Promise<void> {
  const { hostname: host, port } = new URL(server);
  const pair = await issueServerPair(authority, [network.apiService], Date.now());
  const front = createServer(pair, (pod) => {
    pipeline(pod, connect({ host, port: Number(port), ca }), pod, () => {});
  });
  await once(front.listen(443, network.apiService), "listening");
}

async function startContainerd(directory: SandboxDirectory): Promise<void> {
  const home = join(directory.root, "containerd");
  const cniConfig = join(directory.state, "cni");
  mkdirSync(cniConfig);
  const ipam = { type: "host-local", subnet: network.pods, routes: [{ dst: "0.0.0.0/0" }] };
  const plugins = [{ type: "bridge", bridge: network.bridge, ipam }];
  write(directory, "cni/pods.conflist", { cniVersion: "0.4.0", name: "pods", plugins });
  const config = `
    version = 2
    root = "${home}"
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${images.shell}"
    restrict_oom_score_adj = true
    disable_apparmor = true
    cni = { bin_dir = "${cniDirectory}", conf_dir = "${cniConfig}" }`;
  const containerd = await supervise({
    name: "containerd",
    command: "containerd",
    args: ["--config", write(directory, "containerd.toml", config)],
    logFile: directory.logFile("containerd"),
  });
  await untilReady("containerd", containerd, () => existsSync(containerdSocket));
}

function startKubelet(directory: SandboxDirectory): ReturnType<typeof supervise> {
  const config = {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: `unix://${containerdSocket}`,
    address: network.node,
    authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
    authorization: { mode: "AlwaysAllow" },
    cgroupDriver: "cgroupfs",
    cgroupsPerQOS: false,
    enforceNodeAllocatable: [],
    failSwapOn: false,
    failCgroupV1: false,
    makeIPTablesUtilChains: false,
    resolvConf: "",
    clusterDomain: "cluster.local",
    oomScoreAdj: 0,
    // A heartbeat every 2 s, well within the node controller's shortened grace period.
    nodeLeaseDurationSeconds: 8,
    // A nearly full disk must not cost the pods or their images.
    evictionHard: { "memory.available": "1Mi" },
    imageGCHighThresholdPercent: 100,
    podLogsDir: join(directory.root, "logs/pods"),
    volumePluginDir: join(directory.state, "volume-plugins"),
  };
  return supervise({
    name: "the kubelet",
    command: installed("kubelet") ?? "kubelet",
    args: [
      `--config=${write(directory, "kubelet.json", config)}`,
      `--kubeconfig=${directory.kubeconfig}`,
      `--root-dir=${join(directory.root, "kubelet")}`,
      `--cert-dir=${join(directory.state, "kubelet-certificates")}`,
      `--hostname-override=${nodeName}`,
      `--node-ip=${network.node}`,
    ],
    logFile: directory.logFile("kubelet"),
  });
}

function write({ state }: SandboxDirectory, name: string, content: string | object): string {
  writeFileSync(join(state, name), typeof content === "string" ? content : JSON.stringify(content));
  return join(state, name);
}
