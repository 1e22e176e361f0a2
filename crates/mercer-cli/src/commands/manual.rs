//! Shell completions and the man page, both made from the command's definition.

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use mercer::Result;

use super::Command;
use crate::args::RunArgs;
use crate::session::Session;

/// Print a script that completes this command in a shell
#[derive(Args)]
#[command(after_help = "Example:
  mercer completions bash > ~/.local/share/bash-completion/completions/mercer")]
pub(crate) struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Command::command(), "mercer", &mut script);
        Session::new(&RunArgs::default()).write(None, |out| out.write_all(&script))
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
        Session::new(&RunArgs::default()).write(None, |out| {
            let page = clap_mangen::Man::new(command.clone());
            page.render_title(out)?;
            page.render_name_section(out)?;
            page.render_synopsis_section(out)?;
            page.render_description_section(out)?;
            write_subcommands(&command, "MERCER", out)
        })
    }
}

/// Writes a section for each command under `parent`, whose own heading is `parent_title`.
fn write_subcommands(
    parent: &clap::Command,
    parent_title: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    for command in parent.get_subcommands() {
        if command.get_name() == "help" {
            continue;
        }
        let title = format!("{parent_title} {}", command.get_name().to_uppercase());
        writeln!(out, ".SH \"{title}\"")?;
        writeln!(out, "{}", command.get_about().unwrap_or_default())?;

        let page = clap_mangen::Man::new(command.clone());
        let mut sections = Vec::new();
        page.render_synopsis_section(&mut sections)?;
        page.render_options_section(&mut sections)?;
        // What would be sections of a page of its own become subsections here.
        let subsections = String::from_utf8_lossy(&sections).replace(".SH ", ".SS ");
        out.write_all(subsections.as_bytes())?;

        if let Some(examples) = command.get_after_help() {
            write_verbatim(&examples.to_string(), out)?;
        }
        write_subcommands(command, &title, out)?;
    }
    Ok(())
}

fn write_verbatim(text: &str, out: &mut dyn Write) -> io::Result<()> {
    // `.nf` keeps the lines as they are, and `\&` keeps one from being taken for a request.
    let escaped = text
        .replace('\\', "\\e")
        .replace('-', "\\-")
        .replace('\n', "\n\\&");
    writeln!(out, ".PP\n.nf\n{escaped}\n.fi")
}
