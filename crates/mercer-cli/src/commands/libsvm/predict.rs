//! `mercer libsvm predict`.

use std::io::{self, Write};

use mercer::{Error, Result};

use super::examples::Examples;
use super::flags::Flags;
use super::model::{Answers, Svm, accuracy, fitness};
use super::model_text;
use super::probability::{LAPLACE, Probability};
use super::text::{exact, load, print, short};

pub(super) const USAGE: &str = "mercer libsvm predict [FLAGS] TEST_FILE MODEL_FILE OUTPUT_FILE";
pub(super) const FLAGS: &str = "Flags:
  -b 0|1       Give probabilities, from a model trained with -b 1 [default: 0]
  -q           Print no summary
  --threads N  [default: all cores]
  --device D   auto, cpu or gpu [default: auto]";

pub(super) fn run(mut flags: Flags) -> Result<()> {
    let mut probabilities = false;
    while let Some(flag) = flags.next_flag()? {
        probabilities = if flag == "-b" {
            flags.switch()?
        } else {
            return Err(flags.unknown());
        };
    }
    let [path, model, output] = flags.files() else {
        return Err(flags.wrong_files());
    };
    let session = flags.session(&[path, model], Some(output))?;
    let svm = load(model, model_text::parse)?;
    let mut summary = match (&svm.probability, probabilities) {
        (None, true) => {
            let fault = "the model does not support probability estimates; train it with -b 1, or predict without";
            return Err(Error::data(fault).at(model.display()));
        }
        (Some(_), false) => {
            "Model supports probability estimates, but disabled in prediction.\n".to_owned()
        }
        (Some(Probability::Laplace(sigma)), true) => format!("{LAPLACE}{}\n", short(*sigma)),
        _ => String::new(),
    };
    let examples = Examples::read(path, &session)?;
    let answers = session.work(path, |context| {
        svm.predict(&examples, &examples.all(), probabilities, context)
    })?;
    session.write(Some(output), |out| write(&svm, &answers, out))?;
    summary += &if svm.formulation.regresses() {
        let (error, correlation) = fitness(&answers.labels, &examples.labels);
        let (error, correlation) = (short(error), short(correlation));
        format!(
            "Mean squared error = {error} (regression)\nSquared correlation coefficient = {correlation} (regression)\n"
        )
    } else {
        let (right, percent) = accuracy(&answers.labels, &examples.labels);
        format!(
            "Accuracy = {}% ({right}/{}) (classification)\n",
            short(percent),
            examples.labels.len()
        )
    };
    if flags.quiet {
        Ok(())
    } else {
        print(&session, &summary)
    }
}

fn write(svm: &Svm, answers: &Answers, out: &mut dyn Write) -> io::Result<()> {
    if answers.probabilities.is_empty() {
        return answers
            .labels
            .iter()
            .try_for_each(|&label| writeln!(out, "{}", exact(label)));
    }
    if svm.formulation.classifies() {
        writeln!(
            out,
            "labels {}",
            svm.classes
                .iter()
                .map(i32::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        )?;
    } else {
        writeln!(out, "label normal outlier")?;
    }
    for (label, shares) in answers.labels.iter().zip(&answers.probabilities) {
        write!(out, "{label}")?;
        shares
            .iter()
            .try_for_each(|&share| write!(out, " {}", short(share)))?;
        writeln!(out)?;
    }
    Ok(())
}
