//! `mercer libsvm`: LIBSVM's three programs over Mercer's solver.

mod examples;
mod flags;
mod folds;
mod model;
mod model_text;
mod parameters;
mod predict;
mod probability;
#[cfg(any(test, feature = "fuzzing"))]
pub(crate) mod probe;
mod ranges;
mod scale;
mod text;
mod train;
mod trainer;

use std::ffi::OsString;

use clap::{ArgAction, Args, Subcommand};

/// LIBSVM's three programs, with their flags, defaults and files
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
    pub(super) fn run(self) -> mercer::Result<()> {
        match self.program {
            Program::Train(Words { words, .. }) => {
                train::run(flags::Flags::new(words, train::USAGE))
            }
            Program::Predict(Words { words, .. }) => {
                predict::run(flags::Flags::new(words, predict::USAGE))
            }
            Program::Scale(Words { words, .. }) => {
                scale::run(flags::Flags::new(words, scale::USAGE))
            }
        }
    }
}
