//! `mercer libsvm train`.

use std::path::{Path, PathBuf};

use mercer::{Error, Result};

use super::examples::Examples;
use super::flags::Flags;
use super::folds::Shuffler;
use super::model::{accuracy, fitness};
use super::model_text;
use super::parameters::{Family, Formulation, Parameters};
use super::text::{print, short};
use super::trainer::{Trainer, largest_nu};

pub(super) const USAGE: &str = "mercer libsvm train [FLAGS] TRAINING_FILE [MODEL_FILE]";
pub(super) const FLAGS: &str = "Flags:
  -s TYPE      0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR [default: 0]
  -t KERNEL    0 u'v, 1 (gamma*u'v + coef0)^degree, 2 exp(-gamma*|u-v|^2), 3 tanh(gamma*u'v + coef0),
               4 precomputed [default: 2]
  -d DEGREE    [default: 3]
  -g GAMMA     [default: 1 / the largest index]
  -r COEF0     [default: 0]
  -c COST      C of C-SVC and both SVRs [default: 1]
  -n NU        nu of nu-SVC, one-class and nu-SVR [default: 0.5]
  -p EPSILON   The error that epsilon-SVR ignores [default: 0.1]
  -e TOL       The solver's tolerance [default: 0.001]
  -m MB        The memory for kernel values [default: up to 4096]
  -h 0|1       Accepted; the solver decides when to shrink
  -b 0|1       Learn probabilities [default: 0]
  -wLABEL W    Multiply C by W for this class, as in -w-1 5
  -v N         Cross-validate with N folds, and write no model
  -q           Print no summary
  --threads N  [default: all cores]
  --device D   auto, cpu or gpu [default: auto]

MODEL_FILE is by default the training file's name with .model added, in the current folder.";

/// What the core's copies of one value of the data take, in bytes. `-m` comes on top of them.
const BYTES_A_VALUE: usize = 24;

#[derive(Default)]
struct Request {
    parameters: Parameters,
    megabytes: Option<f64>,
    probabilities: bool,
    folds: Option<usize>,
}

impl Request {
    fn read(flags: &mut Flags) -> Result<Self> {
        let mut request = Self::default();
        let parameters = &mut request.parameters;
        while let Some(flag) = flags.next_flag()? {
            match &*flag {
                "-s" => parameters.formulation = flags.choice(&Formulation::ALL)?,
                "-t" => parameters.kernel.family = flags.choice(&Family::ALL)?,
                "-d" => {
                    parameters.kernel.degree =
                        flags.value("a whole number from 0 to 100", |&d| d <= 100)?
                }
                "-g" => parameters.kernel.gamma = flags.not_negative()?,
                "-r" => parameters.kernel.offset = flags.number()?,
                "-c" => parameters.cost = flags.value("a number above 0", |&c| c > 0.0)?,
                "-n" => {
                    parameters.nu = flags.value("a number above 0 and at most 1", |&nu| {
                        nu > 0.0 && nu <= 1.0
                    })?
                }
                "-p" => parameters.epsilon = flags.not_negative()?,
                "-e" => parameters.tolerance = flags.positive()?,
                "-m" => request.megabytes = Some(flags.positive()?),
                "-h" => _ = flags.switch()?,
                "-b" => request.probabilities = flags.switch()?,
                "-v" => {
                    request.folds =
                        Some(flags.value("a whole number of 2 or more", |&folds| folds >= 2)?)
                }
                _ => {
                    let class = flag.strip_prefix("-w").and_then(|class| class.parse().ok());
                    parameters
                        .weights
                        .push((class.ok_or_else(|| flags.unknown())?, flags.positive()?));
                }
            }
        }
        parameters.options(parameters.nu).check()?;
        Ok(request)
    }
}

fn default_output(input: &Path) -> PathBuf {
    let mut name = input.file_name().unwrap_or_default().to_owned();
    name.push(".model");
    name.into()
}

pub(super) fn run(mut flags: Flags) -> Result<()> {
    let Request {
        mut parameters,
        megabytes,
        probabilities,
        folds,
    } = Request::read(&mut flags)?;
    let (path, output) = match flags.files() {
        [input] => (input, default_output(input)),
        [input, output] => (input, output.clone()),
        _ => return Err(flags.wrong_files()),
    };
    let mut session = flags.session(&[path], folds.is_none().then_some(&output))?;
    let examples = Examples::read(path, &session)?;
    if let Some(megabytes) = megabytes {
        let (cache, data) = (
            (megabytes * 1_048_576.0) as usize,
            BYTES_A_VALUE * examples.vectors.parts().1.len(),
        );
        session.context = session.context.with_memory(cache.saturating_add(data));
    }
    if parameters.kernel.gamma == 0.0 && examples.vectors.width() > 1 {
        parameters.kernel.gamma = 1.0 / (examples.vectors.width() - 1) as f64;
    }
    let (session, parameters, examples, rows) = (&session, &parameters, &examples, examples.all());
    let mut trainer = Trainer {
        parameters,
        examples,
        path,
        session,
        quiet: flags.quiet,
        shuffler: Shuffler::new(),
    };
    if parameters.formulation.classifies() {
        session.work(path, |_| check_classes(&trainer, &rows))?;
    }
    let Some(folds) = folds else {
        let svm = trainer.train(&rows, probabilities)?;
        return session.write(Some(&output), |out| model_text::write(&svm, out));
    };
    if rows.len() < 2 {
        return Err(
            Error::data("one example is too few to cross-validate; leave out -v")
                .at(path.display()),
        );
    } else if folds > rows.len() {
        trainer.warn(&format!(
            "{folds} folds are more than the {} examples, so each is left out in turn",
            rows.len()
        ));
    }
    let (predicted, truth) = trainer.cross_validate(&rows, folds, probabilities)?;
    let result = if parameters.formulation.regresses() {
        let (error, correlation) = fitness(&predicted, &truth);
        let (error, correlation) = (short(error), short(correlation));
        format!(
            "Mean squared error = {error}\nCross Validation Squared correlation coefficient = {correlation}"
        )
    } else {
        format!("Accuracy = {}%", short(accuracy(&predicted, &truth).1))
    };
    print(session, &format!("Cross Validation {result}\n"))
}

/// Checks the labels, and the flags that depend on them.
fn check_classes(trainer: &Trainer, rows: &[usize]) -> Result<()> {
    let (parameters, examples) = (trainer.parameters, trainer.examples);
    let about = |row: usize| format!("example {} has the label {}", row + 1, examples.labels[row]);
    if let Some(&row) = rows
        .iter()
        .find(|&&row| examples.labels[row].trunc() != f64::from(examples.class(row)))
    {
        return Err(Error::data(format!(
            "{}, which is too large for a class; renumber, or use -s 3",
            about(row)
        )));
    }
    if let Some(&row) = rows
        .iter()
        .find(|&&row| examples.labels[row].fract() != 0.0)
    {
        trainer.warn(&format!(
            "{}, but class labels are cut to whole numbers; to regress, use -s 3",
            about(row)
        ));
    }
    let classes = examples.classes(rows);
    for (class, _) in parameters
        .weights
        .iter()
        .filter(|given| !classes.contains(&given.0))
    {
        trainer.warn(&format!(
            "-w{class} has no effect, as no example has the label {class}"
        ));
    }
    if parameters.formulation == Formulation::NuSvc {
        let (nu, largest) = (parameters.nu, largest_nu(&examples.members(rows, &classes)));
        if nu > largest * (1.0 + 1e-12) {
            let largest = (largest * 1e6).floor() / 1e6;
            return Err(Error::data(format!(
                "nu = {nu} is infeasible for these classes; give -n at most {largest}"
            )));
        }
    }
    Ok(())
}
