import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { installed } from "../support/chart.ts";
import { cniDirectory } from "./isolation.ts";

export const unshare = "--net --mount --uts --ipc --pid --fork --kill-child --mount-proc".split(
  " ",
);

const programs = [
  ...["containerd", "ctr", "runc", "busybox", "ip", "unshare"],
  ...["etcd", "kube-apiserver", "kubelet", "kubectl", "helm"],
];

const cgroups = ["/sys/fs/cgroup/memory", "/sys/fs/cgroup"].find(existsSync) ?? "/sys/fs/cgroup";

/** Root in a container may lack any of these. Each is tried in namespaces, and in the directory `$1`. */
const abilities = {
  "make Linux namespaces": "true",
  "make a bridge and a veth pair":
    "ip link add name br0 type bridge && ip link add name veth9 type veth",
  "mount an overlay in the temporary directory":
    'cd "$1" && mkdir l u w && mount -n -t overlay -o lowerdir=l,upperdir=u,workdir=w none l',
  "make cgroups": `probe="${cgroups}/$(basename "$1")" && mkdir "$probe" && rmdir "$probe"`,
  "read the kernel's log, as the kubelet must": ": </dev/kmsg",
};

/** Why this machine can't be a node, if it can't. `scratch` is an empty directory. */
export function whyNoNode(scratch: string): string | undefined {
  if (process.platform !== "linux" || process.getuid?.() !== 0) return "it needs root on Linux";
  const missing = programs.filter((name) => installed(name) === undefined);
  if (cniDirectory === undefined) missing.push("the CNI plugins");
  if (missing.length > 0) return `it needs ${missing.join(", ")} (see docs/testing.md)`;
  for (const [ability, script] of Object.entries(abilities)) {
    const args = [...unshare, "sh", "-c", script, "sh", scratch];
    const { status, stderr } = spawnSync("unshare", args, { encoding: "utf8" });
    if (status !== 0) return `it may not ${ability} (${stderr.trim().split("\n")[0]})`;
  }
  return undefined;
}
