//! Shell completions and the man page, both made from the command's definition.

use clap::{Args, CommandFactory};
use mercer::Result;

use super::Command;
use crate::args::RunArgs;
use crate::session::Session;

/// Print a script that completes this command in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  mercer completions bash > ~/.local/share/bash-completion/completions/mercer")]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "mercer", &mut script);
        Session::new(&RunArgs::default(), &[], &[])?.write(None, |out| out.write_all(&script))
    }
}

/// Print the man page
#[derive(Args)]
#[command(after_help = "Example:\n  mercer man > ~/.local/share/man/man1/mercer.1")]
pub(crate) struct Man {}

impl Man {
    pub(super) fn run(self) -> Result<()> {
        let mut command = Command::command();
        command.build();
        Session::new(&RunArgs::default(), &[], &[])?.write(None, |out| {
            let page = clap_mangen::Man::new(command.clone());
            page.render_title(out)?;
            page.render_name_section(out)?;
            page.render_synopsis_section(out)?;
            page.render_description_section(out)?;
            for sub in command.get_subcommands().filter(|sub| sub.get_name() != "help") {
                writeln!(
                    out,
                    ".SH \"MERCER {}\"\n{}",
                    sub.get_name().to_uppercase(),
                    sub.get_about().unwrap_or_default()
                )?;
                let page = clap_mangen::Man::new(sub.clone());
                let mut sections = Vec::new();
                page.render_synopsis_section(&mut sections)?;
                page.render_options_section(&mut sections)?;
                out.write_all(String::from_utf8_lossy(&sections).replace(".SH ", ".SS ").as_bytes())?;
            }
            Ok(())
        })
    }
}
