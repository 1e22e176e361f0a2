//! The short help of `-h`: the options that most users need, on one screen of 80 × 24.
//!
//! `--help` has every option under headings, in the words of its definition. clap can hide an option
//! from `-h` alone, but it then spreads `--help` over three times the lines. So `-h` gets a shortened
//! copy of the definition instead.

use clap::{Arg, Command};

/// An option's id, and what it does in a few words.
type Summary = (&'static str, &'static str);

/// What `-h` shows of one subcommand, beside its arguments and the first of its examples.
struct Screen {
    subcommand: &'static str,
    options: &'static [Summary],
}

const LABEL: Summary = ("label", "The column to predict [default: label]");
const LABELS: Summary = ("labels", "A table with the labels, if DATA lacks them");
const ID: Summary = ("id", "The column that names the examples [default: id]");
const GROUP: Summary = ("group", "A unit, such as a donor, that is never split");
const BATCH: Summary = ("batch", "The column with each example's run or site");
const DROP: Summary = ("drop", "Columns to leave out");
const ARCSINH: Summary = ("arcsinh", "Transform cytometry data: 150 flow, 5 mass");
const METRIC: Summary = ("metric", "What to tune for: auc, f1, rmse, ...");
const EMBEDDING: Summary = ("embedding", "How to describe an example [default: chosen]");
const KERNEL: Summary = ("kernel", "How to compare two examples");
const OUTPUT: Summary = ("output", "Write to this file [default: standard output]");
const REPORT: Summary = ("report", "Also write a page with figures");
const JSON: Summary = ("json", "Print one JSON object");

const SCREENS: &[Screen] = &[
    Screen {
        subcommand: "fit",
        options: &[
            ("output", "Where to save the model"),
            LABEL,
            LABELS,
            ID,
            GROUP,
            BATCH,
            DROP,
            ARCSINH,
            METRIC,
            REPORT,
        ],
    },
    Screen {
        subcommand: "predict",
        options: &[
            OUTPUT,
            ("probabilities", "Add the probability of each class"),
            ("intervals", "Add a 90% interval for each predicted number"),
            ("novelty", "Add a p-value that is small for odd examples"),
            JSON,
        ],
    },
    Screen {
        subcommand: "evaluate",
        options: &[
            LABEL,
            LABELS,
            GROUP,
            BATCH,
            DROP,
            ARCSINH,
            METRIC,
            ("test", "Score on this file instead of on folds"),
            (
                "permutations",
                "Give a p-value from N shuffles of the labels",
            ),
            REPORT,
        ],
    },
    Screen {
        subcommand: "explain",
        options: &[
            OUTPUT,
            ("class", "Explain this class [default: the predicted one]"),
            ("fcs", "Copy the FCS files there, with the contributions"),
            REPORT,
        ],
    },
    Screen {
        subcommand: "populations",
        options: &[
            LABEL,
            LABELS,
            GROUP,
            BATCH,
            ARCSINH,
            OUTPUT,
            ("points", "Also write each point's population"),
            ("fcs", "Copy the FCS files there, with the populations"),
            REPORT,
        ],
    },
    Screen {
        subcommand: "gram",
        options: &[OUTPUT, EMBEDDING, KERNEL, ID, DROP],
    },
    Screen {
        subcommand: "inspect",
        options: &[
            LABEL,
            LABELS,
            ID,
            ("kind", "What one example is [default: guessed]"),
            JSON,
        ],
    },
    Screen {
        subcommand: "project",
        options: &[
            OUTPUT,
            ("components", "The number of axes [default: 2]"),
            ("save", "Save the axes as a model"),
            ("model", "Use the axes of a saved model"),
            LABEL,
            REPORT,
        ],
    },
    Screen {
        subcommand: "compare",
        options: &[
            LABEL,
            LABELS,
            GROUP,
            ("permutations", "The number of relabellings"),
            REPORT,
        ],
    },
];

/// `command`, with each subcommand's help cut to its screen. It parses as before.
pub(crate) fn shorten(command: Command) -> Command {
    command.mut_subcommands(|subcommand| {
        let name = subcommand.get_name();
        match SCREENS.iter().find(|screen| screen.subcommand == name) {
            Some(screen) => screen.shorten(subcommand),
            None => subcommand,
        }
    })
}

impl Screen {
    fn shorten(&self, subcommand: Command) -> Command {
        // The examples stand a line each, below a heading.
        let examples = subcommand.get_after_help().unwrap_or_default().to_string();
        let example = examples.lines().nth(1).unwrap_or_default();
        let name = self.subcommand;
        let ending = format!("Example:\n{example}\n\n`mercer {name} --help` has every option.");
        subcommand
            .after_help(ending)
            .mut_args(|argument| self.show_or_hide(argument))
    }

    fn show_or_hide(&self, argument: Arg) -> Arg {
        if argument.is_positional() {
            return argument;
        }
        let id = argument.get_id();
        match self.options.iter().position(|(shown, _)| id == shown) {
            Some(place) => argument
                .help(self.options[place].1)
                .help_heading(None)
                .display_order(place),
            None => argument.hide(true),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn each_short_help_fits_a_screen_and_has_an_example() {
        let mut command = shorten(crate::commands::Command::command()).term_width(80);
        command.build();
        for screen in SCREENS {
            let name = screen.subcommand;
            let subcommand = command.find_subcommand_mut(name).expect(name);
            let help = subcommand.render_help().to_string();
            assert!(help.lines().count() <= 24, "{help}");
            assert!(
                help.contains(&format!("Example:\n  mercer {name} ")),
                "{help}"
            );
            for (_, summary) in screen.options {
                assert!(help.contains(summary), "no `{summary}` in {help}");
            }
        }
    }

    #[test]
    fn the_list_of_subcommands_fits_a_screen() {
        let help = crate::commands::Command::command()
            .term_width(80)
            .render_help()
            .to_string();
        assert!(help.lines().count() <= 24, "{help}");
    }

    #[test]
    fn every_subcommand_with_many_options_has_a_screen() {
        for subcommand in crate::commands::Command::command().get_subcommands() {
            let name = subcommand.get_name();
            let has_screen = SCREENS.iter().any(|screen| screen.subcommand == name);
            assert!(
                has_screen || subcommand.get_arguments().count() < 10,
                "{name}"
            );
        }
    }
}
