//! Shell completions and the man page, both made from the command's definition.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use mercer::Result;

use super::Command;
use crate::args::RunArgs;
use crate::session::Session;

/// Print a script that completes this command in a shell
#[derive(Args)]
#[command(
    after_help = "Example:\n  mercer completions bash > ~/.local/share/bash-completion/completions/mercer"
)]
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
            subcommands(&command, "MERCER", out)
        })
    }
}

/// Writes a section for each command under `parent`, whose own heading is `title`.
fn subcommands(parent: &clap::Command, title: &str, out: &mut dyn Write) -> io::Result<()> {
    for command in parent
        .get_subcommands()
        .filter(|command| command.get_name() != "help")
    {
        let title = format!("{title} {}", command.get_name().to_uppercase());
        writeln!(
            out,
            ".SH \"{title}\"\n{}",
            command.get_about().unwrap_or_default()
        )?;
        let (page, mut sections) = (clap_mangen::Man::new(command.clone()), Vec::new());
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        out.write_all(
            String::from_utf8_lossy(&sections)
                .replace(".SH ", ".SS ")
                .as_bytes(),
        )?;
        if let Some(text) = command.get_after_help() {
            // `.nf` keeps the lines as they are, and `\&` keeps one from being taken for a request.
            let text = text
                .to_string()
                .replace('\\', "\\e")
                .replace('-', "\\-")
                .replace('\n', "\n\\&");
            writeln!(out, ".PP\n.nf\n{text}\n.fi")?;
        }
        subcommands(command, &title, out)?;
    }
    Ok(())
}
