//! `mercer libsvm predict`, which stands in for `svm-predict`.

use std::ffi::OsString;
use std::io::{self, Write};

use mercer::{Error, Result};

use crate::examples::Examples;
use crate::flags::Flags;
use crate::lines::load;
use crate::model::{Predictions, Svm};
use crate::model_file;
use crate::numbers::{exact, short};
use crate::probability::{LAPLACE_HEADING, Probability};
use crate::scores::Outcomes;
use crate::session::StartHost;

/// The shape of the command line.
pub const USAGE: &str = "mercer libsvm predict [FLAGS] TEST_FILE MODEL_FILE OUTPUT_FILE";
/// The help on the flags.
pub const FLAGS: &str = "Flags:
  -b 0|1       Give probabilities, from a model trained with -b 1 [default: 0]
  -q           Print no summary
  --threads N  [default: all cores]
  --device D   auto, cpu or gpu [default: auto]";

/// Runs the program on the `words` that follow its name.
pub fn run(words: Vec<OsString>, start_host: StartHost) -> Result<()> {
    let mut flags = Flags::new(words, USAGE);
    let mut probabilities = false;
    while let Some(flag) = flags.next_flag()? {
        match &*flag {
            "-b" => probabilities = flags.switch()?,
            _ => return Err(flags.unknown_flag()),
        }
    }
    let [path, model_path, output] = flags.files() else {
        return Err(flags.wrong_files());
    };
    let session = flags.session(start_host, &[path, model_path], Some(output))?;
    let svm = load(model_path, model_file::parse)?;
    if probabilities && svm.probability.is_none() {
        let fault = "the model does not support probability estimates; \
                     train it with -b 1, or predict without";
        return Err(Error::data(fault).at(model_path.display()));
    }

    let examples = Examples::read(path, &session)?;
    let predictions = session.work(path, |context| {
        svm.predict(&examples, &examples.all_rows(), probabilities, context)
    })?;
    session.save(output, &mut |out| write(&svm, &predictions, out))?;

    let outcomes = Outcomes {
        predicted: predictions.labels,
        truth: examples.labels,
    };
    session
        .print_summary(&(probability_notice(&svm, probabilities) + &score_lines(&svm, &outcomes)))
}

fn probability_notice(svm: &Svm, asked_for: bool) -> String {
    match &svm.probability {
        Some(_) if !asked_for => {
            "Model supports probability estimates, but disabled in prediction.\n".to_owned()
        }
        Some(Probability::Laplace(sigma)) => format!("{LAPLACE_HEADING}{}\n", short(*sigma)),
        _ => String::new(),
    }
}

fn score_lines(svm: &Svm, outcomes: &Outcomes) -> String {
    if svm.svm_type.regresses() {
        format!(
            "Mean squared error = {} (regression)\n\
             Squared correlation coefficient = {} (regression)\n",
            short(outcomes.mean_squared_error()),
            short(outcomes.squared_correlation())
        )
    } else {
        format!(
            "Accuracy = {}% ({}/{}) (classification)\n",
            short(outcomes.percent_correct()),
            outcomes.correct(),
            outcomes.truth.len()
        )
    }
}

/// A label on each line. With probabilities, they follow it, and a first line names their columns.
fn write(svm: &Svm, predictions: &Predictions, out: &mut dyn Write) -> io::Result<()> {
    if predictions.probabilities.is_empty() {
        for &label in &predictions.labels {
            writeln!(out, "{}", exact(label))?;
        }
        return Ok(());
    }
    if svm.svm_type.classifies() {
        let classes: Vec<String> = svm.classes.iter().map(i32::to_string).collect();
        writeln!(out, "labels {}", classes.join(" "))?;
    } else {
        writeln!(out, "label normal outlier")?;
    }
    for (label, probabilities) in predictions.labels.iter().zip(&predictions.probabilities) {
        write!(out, "{label}")?;
        for &probability in probabilities {
            write!(out, " {}", short(probability))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
