import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const network = {
  bridge: "cni0",
  node: "10.88.0.1",
  pods: "10.88.0.0/24",
  services: "10.96.0.0/24",
  /** The `kubernetes` Service. */
  apiService: "10.96.0.1",
} as const;

export const cniDirectory = ["/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"].find((directory) =>
  existsSync(join(directory, "bridge")),
);

/** The kubelet would set these for the whole host, unless it reads that they are set. */
const kubeletSysctls = {
  "kernel/panic": 10,
  "kernel/panic_on_oops": 1,
  "kernel/keys/root_maxkeys": 1_000_000,
  "kernel/keys/root_maxbytes": 25_000_000,
  "vm/overcommit_memory": 1,
  "vm/panic_on_oom": 0,
};

export function namespaceIds(): string[] {
  return ["mnt", "net", "pid"].map((kind) => readlinkSync(`/proc/self/ns/${kind}`));
}

/** Furnishes the namespaces that run.ts made, and returns the suite's directory. */
export function isolate(): string {
  const { NODE_TEST_DIRECTORY: directory, NODE_TEST_HOST: host } = process.env;
  if (!directory || !host || namespaceIds().some((id) => host.includes(id))) {
    throw new Error("These tests change mounts and the network. Run them by: npm run test:node");
  }
  mount("--make-rshared", "/");
  shieldFiles(directory);
  shieldSysctls(directory);
  ip("link set lo up");
  ip(`address add ${network.apiService}/32 dev lo`);
  // Without an address of its own a bridge borrows a pod's, and loses it when that pod goes.
  ip(`link add ${network.bridge} address 02:00:00:00:00:01 type bridge`);
  ip(`address add ${network.node}/24 dev ${network.bridge}`);
  ip(`link set ${network.bridge} up`);
  return directory;
}

/** The kubelet, containerd and CNI write to these, whatever roots they are given. */
function shieldFiles(directory: string): void {
  mount("-t", "tmpfs", "tmpfs", "/run");
  for (const path of ["/var/lib", "/var/log"]) {
    const [upper, work] = [join(directory, "upper", path), join(directory, "work", path)];
    for (const layer of [upper, work]) mkdirSync(layer, { recursive: true });
    mount(
      "-t",
      "overlay",
      "-o",
      `lowerdir=${path},upperdir=${upper},workdir=${work}`,
      "none",
      path,
    );
  }
}

function shieldSysctls(directory: string): void {
  for (const path of ["/proc/sys/kernel", "/proc/sys/vm"]) mount("-o", "bind,ro", path, path);
  for (const [name, value] of Object.entries(kubeletSysctls)) {
    const standIn = join(directory, name.replaceAll("/", "."));
    writeFileSync(standIn, `${value}\n`);
    if (existsSync(`/proc/sys/${name}`)) mount("--bind", standIn, `/proc/sys/${name}`);
  }
}

function mount(...args: string[]): void {
  execFileSync("mount", ["--no-mtab", ...args]);
}

function ip(command: string): void {
  execFileSync("ip", command.split(" "));
}
