//! `outcome-loop completions`.

use anyhow::Result;
use bstr::ByteSlice;
use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, Shared};
use crate::report::console;

const EXAMPLES: &str = "\
Examples:
  outcome-loop completions bash > ~/.local/share/bash-completion/completions/outcome-loop
  outcome-loop completions zsh > ~/.zfunc/_outcome-loop     # a folder in $fpath
  outcome-loop completions fish > ~/.config/fish/completions/outcome-loop.fish";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell to write them for
    shell: Shell,
}

pub fn run(args: Args, _: &Shared) -> Result<u8> {
    let mut command = Arguments::command();
    if args.shell == Shell::Zsh {
        // After a positional argument, the zsh script looks for the subcommand in the wrong word.
        let flags = command.get_arguments().filter(|argument| !argument.is_positional()).cloned();
        let subcommands = command.get_subcommands().cloned();
        command = clap::Command::new("outcome-loop").args(flags).subcommands(subcommands);
    }
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "outcome-loop", &mut script);
    // The bash script spells the hyphen in our name in two ways, and then never finds a subcommand.
    console::print_content(&script.replace("outcome__subcmd__loop", "outcome__loop"));
    Ok(0)
}
