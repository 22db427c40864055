import { Command, Option } from "commander";

const examples = `
Examples:
  coppice crds | kubectl apply -f -
  coppice crds -o json > crds.json`;

export function crdsCommand(): Command {
  return new Command("crds")
    .description("Print the CustomResourceDefinitions")
    .addOption(
      new Option("-o, --output <format>", "the format").choices(["yaml", "json"]).default("yaml"),
    )
    .addHelpText("after", examples)
    .action(async ({ output }: { output: "yaml" | "json" }) => {
      const { customResourceDefinitions } = await import("../../api/crds.ts");
      const { printObjects } = await import("../output.ts");
      printObjects(customResourceDefinitions(), output);
    });
}
