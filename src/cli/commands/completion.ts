import { Argument, Command } from "commander";
import { type Shell, scripts } from "../completion/scripts.ts";

const help = `
It completes commands and flags, and from the cluster, sets, cliques, revisions and namespaces.
"kubectl coppice" needs no script of its own: kubectl finds kubectl_complete-coppice on PATH.

Examples:
  source <(coppice completion bash)    in ~/.bashrc
  source <(coppice completion zsh)     in ~/.zshrc, after compinit
  coppice completion fish > ~/.config/fish/completions/coppice.fish`;

export function completionCommand(): Command {
  return new Command("completion")
    .description("Print a shell's completion script")
    .addArgument(new Argument("<shell>", "the shell").choices(Object.keys(scripts)))
    .addHelpText("after", help)
    .action((shell: Shell) => void process.stdout.write(scripts[shell]));
}
