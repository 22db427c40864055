import { Command } from "commander";
import { outputOption, withClusterFlags } from "../cluster/flags.ts";
import type { ImportFlags } from "../import/run.ts";
import { append } from "./values.ts";

const help = `
It changes nothing in a cluster. Commands in pods stay as they are, since the set defines the LWS_*
variables. Other objects in the files are printed too, with their selectors and scale targets
mended. Given a name, it prints those of the namespace that need mending. What can't be carried
over is named on standard error.

Examples:
  coppice import -f lws.yaml > set.yaml
  coppice import vllm -n serving > set.yaml
  helm template . | coppice import -f - | coppice sandbox --once -f -

Exit codes:
  0  the result was printed
  1  it would not work, or the cluster could not be read
  2  bad flags, unreadable files, or nothing to import`;

export function importCommand(): Command {
  const command = new Command("import")
    .description("Print the PodCliqueSet for a LeaderWorkerSet or a DisaggregatedSet")
    .argument("[names...]", "in the cluster: NAME, lws/NAME or disaggregatedset/NAME")
    .option("-f, --filename <file>", "a file, a directory or - (repeatable)", append)
    .option("--force", "print a result that has errors, for you to finish")
    .addOption(outputOption());
  return withClusterFlags(command)
    .addHelpText("after", help)
    .action(async (names: string[], flags: ImportFlags) => {
      const { runImport } = await import("../import/run.ts");
      await runImport(names, flags);
    });
}
