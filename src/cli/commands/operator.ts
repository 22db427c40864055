import { Command } from "commander";
import type { OperatorFlags } from "../../operator/process.ts";

const operatorHelp = `
Outside a pod it opens no port unless the configuration gives one, and needs no webhooks.

Examples:
  coppice crds | kubectl apply -f -
  coppice operator
  coppice operator --kubeconfig staging.kubeconfig --config operator.yaml

Environment:
  GROVE_INIT_CONTAINER_IMAGE  the image in which pods wait for their startup order

Exit codes:
  0  stopped by a signal        5  the installed Volcano is too old
  1  bad flags                  6  failed while running, or lost the Lease
  2  bad configuration          7  MNNVL is on without NVIDIA's DRA driver
  4  could not set up (cluster, CRDs, certificates or ports)`;

const installHelp = `
It replaces Grove's CRDs too, and changes no workload. The chart runs it where Helm
does not own the CRDs.

Examples:
  coppice operator install-crds
  coppice operator install-crds --kubeconfig staging.kubeconfig`;

export function operatorCommand(): Command {
  const install = clusterCommand("install-crds")
    .description("Create or upgrade the CRDs, and wait until they are served")
    .addHelpText("after", installHelp)
    .action((_flags, command: Command) => installCrds(command.optsWithGlobals()));
  return clusterCommand("operator")
    .description("Run the operator against a cluster")
    .option("--config <file>", "an OperatorConfiguration, in YAML or JSON")
    .addHelpText("after", operatorHelp)
    .addCommand(install)
    .action(async (flags: OperatorFlags) => {
      const { runOperatorProcess } = await import("../../operator/process.ts");
      await runOperatorProcess(flags);
    });
}

function clusterCommand(name: string): Command {
  return new Command(name)
    .option("--kubeconfig <file>", "else $KUBECONFIG, the pod's service account or ~/.kube/config")
    .option("--context <name>", "the kubeconfig's context to use");
}

async function installCrds({ kubeconfig, context }: OperatorFlags): Promise<void> {
  const [{ connect }, { systemClock }, installer] = await Promise.all([
    import("../../kube/connect.ts"),
    import("../../kube/clock.ts"),
    import("../../operator/install-crds.ts"),
  ]);
  const { api, close } = await connect({ kubeconfig, context });
  const names = await installer.installCrds(api, systemClock).finally(close);
  for (const name of names) process.stdout.write(`${name} is up to date\n`);
}
