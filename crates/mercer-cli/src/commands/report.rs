//! `--report`, which several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use mercer::{Context, Result};
use mercer_report::Report;

use crate::session::Session;

#[derive(Args)]
#[command(about = None, long_about = None)]
pub(super) struct ReportArgs {
    /// Also write a report with figures, as one file that opens offline
    #[arg(id = "report", long = "report", value_name = "FILE.html")]
    pub(super) path: Option<PathBuf>,
}

impl ReportArgs {
    /// Makes and writes the report of `subcommand` on `data`, if one was asked for.
    pub(super) fn write(
        &self,
        session: &Session,
        subcommand: &str,
        data: &Path,
        make: impl FnOnce(&Context) -> Result<Report>,
    ) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        let name = data.file_name().unwrap_or(data.as_os_str());
        let report = session.work(data, make)?;
        let page = report
            .with_origin(&name.to_string_lossy(), &command_line(subcommand))
            .html();
        session.write(Some(path), |out| out.write_all(page.as_bytes()))?;
        session.note(format!("the report is in {}", path.display()));
        Ok(())
    }
}

/// The command of this process, as one would type it again.
fn command_line(subcommand: &str) -> String {
    // Under Python, the interpreter's own arguments come before the subcommand.
    let words: Vec<String> = std::env::args_os()
        .skip(1)
        .skip_while(|word| word != subcommand)
        .map(|word| shell_quoted(&word.to_string_lossy()))
        .collect();
    format!("mercer {}", words.join(" "))
}

/// One word for a POSIX shell.
fn shell_quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=,+@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
