import { Command } from "commander";
import { outputOption, withClusterFlags } from "../cluster/flags.ts";
import type { MigrateFlags } from "../migrate/run.ts";

const help = `
It changes nothing, and is safe to run beside Grove. One operator serves the whole
cluster, so it checks the sets of every namespace unless -n is given.

Examples:
  coppice migrate
  coppice migrate --config operator.yaml
  coppice migrate -o json | jq -r '.sets[].replaced[].pod'

Exit codes:
  0  Coppice can take over now
  1  something must be done first
  2  bad flags or configuration`;

export function migrateCommand(): Command {
  return withClusterFlags(new Command("migrate"))
    .description("Show what taking over from Grove would do, and what stands in the way")
    .option("--config <file>", "the OperatorConfiguration that Coppice will run with")
    .addOption(outputOption())
    .addHelpText("after", help)
    .action(async (flags: MigrateFlags) => {
      const { runMigrate } = await import("../migrate/run.ts");
      await runMigrate(flags);
    });
}
