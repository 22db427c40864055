import { realpath, rename } from "node:fs/promises";
import { join } from "node:path";
import { findProgram, kubernetesVersion, pathDirectories, serverNames } from "./binaries.ts";
import { run, type Source } from "./source.ts";

const packages = [
  `kubernetes-server=${kubernetesVersion}`,
  `kubernetes-client=${kubernetesVersion}`,
  "etcd",
];

/** conda-forge, through each of its clients that is installed. */
export function condaSources(env: NodeJS.ProcessEnv): Source[] {
  return ["micromamba", "mamba", "conda"].flatMap((name) => {
    const command = findProgram(name, pathDirectories(env));
    return command === undefined ? [] : [condaSource(name, command, env)];
  });
}

function condaSource(name: string, command: string, env: NodeJS.ProcessEnv): Source {
  return {
    name: `conda-forge through ${name}`,
    async fetch({ target, scratch, progress, signal }) {
      progress(`Installing Kubernetes ${kubernetesVersion} from conda-forge with ${name}`);
      const prefix = join(scratch, "environment");
      const channel = ["--override-channels", "--channel", "conda-forge"];
      const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages];
      await run({ name, command, args, env, logFile: join(scratch, "log") }, signal);
      // Go programs: they need nothing else of the environment.
      for (const program of [...serverNames, "kubectl"]) {
        await rename(await realpath(join(prefix, "bin", program)), join(target, program));
      }
    },
  };
}
