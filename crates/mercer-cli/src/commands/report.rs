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
    /// Makes and writes the report of `command` on `data`, if one was asked for.
    pub(super) fn write(
        &self,
        session: &Session,
        (command, data): (&str, &Path),
        make: impl FnOnce(&Context) -> Result<Report>,
    ) -> Result<()> {
        let Some(path) = &self.path else {
            return Ok(());
        };
        // Under Python, the interpreter's own arguments come first.
        let words = std::env::args_os()
            .skip(1)
            .skip_while(|word| word != command);
        let words: Vec<String> = words.map(|word| quoted(&word.to_string_lossy())).collect();
        let name = data
            .file_name()
            .unwrap_or(data.as_os_str())
            .to_string_lossy();
        let page = session
            .work(data, make)?
            .with_origin(&name, &format!("mercer {}", words.join(" ")))
            .html();
        session.write(Some(path), |out| out.write_all(page.as_bytes()))?;
        session.note(&format!("the report is in {}", path.display()));
        Ok(())
    }
}

/// One word for a POSIX shell.
fn quoted(word: &str) -> String {
    let plain = !word.is_empty()
        && word
            .chars()
            .all(|own| own.is_alphanumeric() || "-_./:=,+@%".contains(own));
    if plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
