import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bundle } from "../../scripts/bundle.ts";
import { installed } from "../support/chart.ts";

export const images = { coppice: "test.invalid/coppice:dev", shell: "test.invalid/shell:dev" };

/** With this, a container of the shell image passes the restricted Pod Security level. */
export const unprivileged = {
  runAsNonRoot: true,
  runAsUser: 1000,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  seccompProfile: { type: "RuntimeDefault" },
};

/** Assembles the images, since none can be pulled, and returns their archives. */
export async function buildImages(directory: string): Promise<string[]> {
  return [await coppiceImage(join(directory, "coppice")), shellImage(join(directory, "shell"))];
}

/** The Dockerfile's last stage, on this machine's Node in place of the base image. */
async function coppiceImage(directory: string): Promise<string> {
  const dockerfile = readFileSync(new URL("../../Dockerfile", import.meta.url), "utf8");
  const argumentOf = (instruction: string): string =>
    new RegExp(`^${instruction} (.+)$`, "m").exec(dockerfile)?.[1] ?? "";
  const root = join(directory, "root");
  addProgram(root, process.execPath, "/usr/bin/node");
  addProgram(root, "/usr/bin/env");
  await bundle(join(root, argumentOf("COPY --from=build /bundle")));
  return pack(directory, images.coppice, {
    Env: argumentOf("ENV").replace("$PATH", "/usr/bin").split(" "),
    User: argumentOf("USER"),
    Entrypoint: JSON.parse(argumentOf("ENTRYPOINT")),
  });
}

/** For the workloads, and for each pod's sandbox. */
function shellImage(directory: string): string {
  const root = join(directory, "root");
  addProgram(root, installed("busybox") ?? "busybox", "/bin/busybox");
  for (const name of ["sh", "sleep", "env", "hostname", "test", "touch", "rm"]) {
    symlinkSync("busybox", join(root, "bin", name));
  }
  return pack(directory, images.shell, { Env: ["PATH=/bin"], Cmd: ["sleep", "86400"] });
}

function addProgram(root: string, program: string, destination = program): void {
  const copy = (from: string, to: string): void => {
    mkdirSync(dirname(join(root, to)), { recursive: true });
    copyFileSync(from, join(root, to));
  };
  copy(program, destination);
  const { stdout } = spawnSync("ldd", [program], { encoding: "utf8" });
  for (const library of stdout.match(/\/\S+/g) ?? []) copy(library, library);
}

function pack(directory: string, name: string, config: object): string {
  const tar = (...args: string[]): unknown => execFileSync("tar", args, { cwd: directory });
  tar("-cf", "layer.tar", "-C", "root", ".");
  const digest = createHash("sha256").update(readFileSync(join(directory, "layer.tar")));
  const files = {
    "config.json": {
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      config,
      rootfs: { type: "layers", diff_ids: [`sha256:${digest.digest("hex")}`] },
    },
    "manifest.json": [{ Config: "config.json", RepoTags: [name], Layers: ["layer.tar"] }],
  };
  for (const [file, content] of Object.entries(files)) {
    writeFileSync(join(directory, file), JSON.stringify(content));
  }
  tar("-cf", "image.tar", "layer.tar", ...Object.keys(files));
  return join(directory, "image.tar");
}
