//! The subcommands, a file each.

mod compare;
mod evaluate;
mod explain;
mod fit;
mod gram;
mod inspect;
mod libsvm;
mod manual;
mod populations;
mod predict;
mod project;
mod report;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, FromArgMatches, Parser};

/// Kernel machines for cells, signals, molecules, text, graphs and tables
///
/// A model is three choices: an embedding, a kernel and a learner, each written NAME[:KEY=VALUE]...
/// One value fixes a parameter, a list is searched, and what is left out is chosen from the data.
#[derive(Parser)]
#[command(
    name = "mercer",
    bin_name = "mercer",
    version,
    max_term_width = 120,
    after_help = "Example: mercer evaluate cells.csv --report scores.html"
)]
pub(crate) enum Command {
    Fit(fit::Fit),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    Explain(explain::Explain),
    Populations(populations::Populations),
    Gram(gram::Gram),
    Inspect(inspect::Inspect),
    Project(project::Project),
    Compare(compare::Compare),
    Libsvm(libsvm::Libsvm),
    Completions(manual::Completions),
    Man(manual::Man),
}

impl Command {
    /// Parses `args`, of which the first is the program's name. Help comes back as an error.
    pub(crate) fn from_args(args: Vec<OsString>) -> Result<Self, clap::Error> {
        let mut definition = Self::command();
        if args.iter().any(|arg| arg == "-h") {
            definition = crate::help::shorten(definition);
        }
        Self::from_arg_matches(&definition.try_get_matches_from(args)?)
    }

    /// `called` is the path by which the process was started.
    pub(crate) fn run(self, called: &Path) -> mercer::Result<()> {
        match self {
            Self::Fit(command) => command.run(),
            Self::Predict(command) => command.run(),
            Self::Evaluate(command) => command.run(),
            Self::Explain(command) => command.run(),
            Self::Populations(command) => command.run(),
            Self::Gram(command) => command.run(),
            Self::Inspect(command) => command.run(),
            Self::Project(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::Libsvm(command) => command.run(called),
            Self::Completions(command) => command.run(),
            Self::Man(command) => command.run(),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_arguments_share_a_name() {
        fn check(command: &clap::Command) {
            let mut names: Vec<_> = command.get_arguments().map(clap::Arg::get_id).collect();
            names.sort();
            assert!(
                names.windows(2).all(|pair| pair[0] != pair[1]),
                "{}",
                command.get_name()
            );
            for subcommand in command.get_subcommands() {
                check(subcommand);
            }
        }
        check(&<super::Command as clap::CommandFactory>::command());
    }
}
