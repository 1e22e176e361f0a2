//! `mercer libsvm`, which hands its words to one of the programs of `mercer-libsvm`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, Subcommand};
use mercer::{Context, Result};
use mercer_libsvm::{Contents, Host, predict, scale, train};

use crate::args::RunArgs;
use crate::links;
use crate::session::Session;

/// Stand in for svm-train, svm-predict and svm-scale
#[derive(Args)]
pub(crate) struct Libsvm {
    #[command(subcommand)]
    program: Program,
}

#[derive(Subcommand)]
enum Program {
    /// Train a model, as svm-train does
    #[command(override_usage = train::USAGE, after_help = train::FLAGS)]
    Train(Words),
    /// Predict from a model file, as svm-predict does
    #[command(override_usage = predict::USAGE, after_help = predict::FLAGS)]
    Predict(Words),
    /// Scale features to a range, as svm-scale does
    #[command(override_usage = scale::USAGE, after_help = scale::FLAGS)]
    Scale(Words),
    /// Make links named svm-train, svm-predict and svm-scale, for scripts such as grid.py
    Link {
        /// Where to put them
        folder: PathBuf,
        /// Replace other files of those names
        #[arg(long)]
        force: bool,
    },
}

// Flags such as `-w-1 5` and `-h 0` fit no usual parser, so the words are taken as they come.
#[derive(Args)]
#[command(disable_help_flag = true, arg_required_else_help = true)]
struct Words {
    /// The flags below, then the files
    #[arg(
        allow_hyphen_values = true,
        trailing_var_arg = true,
        value_name = "FLAGS AND FILES"
    )]
    words: Vec<OsString>,
    /// Print help
    #[arg(long, action = ArgAction::Help)]
    help: Option<bool>,
}

impl Libsvm {
    /// `called` is the path by which the process was started.
    pub(super) fn run(self, called: &Path) -> Result<()> {
        match self.program {
            Program::Train(Words { words, .. }) => train::run(words, start_host),
            Program::Predict(Words { words, .. }) => predict::run(words, start_host),
            Program::Scale(Words { words, .. }) => scale::run(words, start_host),
            Program::Link { folder, force } => {
                let links = links::make(called, &folder, force)?;
                mercer_io::write_atomic(Path::new("-"), |out| {
                    links
                        .iter()
                        .try_for_each(|link| writeln!(out, "{}", link.display()))
                })
            }
        }
    }
}

fn start_host(quiet: bool) -> Box<dyn Host> {
    let args = RunArgs {
        quiet,
        ..RunArgs::default()
    };
    Box::new(Session::new(&args))
}

impl Host for Session {
    fn context(&self) -> &Context {
        &self.context
    }

    fn end_progress(&self) {
        Session::end_progress(self);
    }

    fn write(&self, path: Option<&Path>, contents: Contents) -> Result<()> {
        Session::write(self, path, contents)
    }
}
