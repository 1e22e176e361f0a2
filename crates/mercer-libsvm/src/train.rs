//! `mercer libsvm train`, which stands in for `svm-train`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mercer::{Error, Result};

use crate::examples::Examples;
use crate::flags::Flags;
use crate::folds::Shuffler;
use crate::model_file;
use crate::numbers::short;
use crate::parameters::{ClassWeight, KernelType, MAX_DEGREE, Parameters, SvmType};
use crate::session::StartHost;
use crate::trainer::{Trainer, largest_nu};

/// The shape of the command line.
pub const USAGE: &str = "mercer libsvm train [FLAGS] TRAINING_FILE [MODEL_FILE]";
/// The help on the flags.
pub const FLAGS: &str = "Flags:
  -s TYPE      0 C-SVC, 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR [default: 0]
  -t KERNEL    0 u'v, 1 (gamma*u'v + coef0)^degree, 2 exp(-gamma*|u-v|^2), \
                  3 tanh(gamma*u'v + coef0),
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

/// What the core's copies of one entry of the data take, in bytes. `-m` comes on top of them.
const BYTES_PER_ENTRY: usize = 24;
const BYTES_PER_MEGABYTE: f64 = 1024.0 * 1024.0;

/// What the flags ask for.
#[derive(Default)]
struct Request {
    parameters: Parameters,
    cache_megabytes: Option<f64>,
    probabilities: bool,
    folds: Option<usize>,
}

impl Request {
    fn read(flags: &mut Flags) -> Result<Self> {
        let mut request = Self::default();
        let parameters = &mut request.parameters;
        while let Some(flag) = flags.next_flag()? {
            match &*flag {
                "-s" => parameters.svm_type = flags.choice(&SvmType::ALL)?,
                "-t" => parameters.kernel.kind = flags.choice(&KernelType::ALL)?,
                "-d" => {
                    let wanted = format!("a whole number from 0 to {MAX_DEGREE}");
                    parameters.kernel.degree = flags.value(&wanted, |&d| d <= MAX_DEGREE)?;
                }
                "-g" => parameters.kernel.gamma = flags.not_negative()?,
                "-r" => parameters.kernel.offset = flags.number()?,
                // Infinity is allowed, as it asks for a hard margin.
                "-c" => parameters.cost = flags.value("a number above 0", |&cost| cost > 0.0)?,
                "-n" => {
                    let wanted = "a number above 0 and at most 1";
                    parameters.nu = flags.value(wanted, |&nu| nu > 0.0 && nu <= 1.0)?;
                }
                "-p" => parameters.epsilon = flags.not_negative()?,
                "-e" => parameters.tolerance = flags.positive()?,
                "-m" => request.cache_megabytes = Some(flags.positive()?),
                "-h" => _ = flags.switch()?,
                "-b" => request.probabilities = flags.switch()?,
                "-v" => {
                    let wanted = "a whole number of 2 or more";
                    request.folds = Some(flags.value(wanted, |&folds| folds >= 2)?);
                }
                _ => {
                    let Some(Ok(class)) = flag.strip_prefix("-w").map(str::parse) else {
                        return Err(flags.unknown_flag());
                    };
                    let factor = flags.positive()?;
                    parameters.weights.push(ClassWeight { class, factor });
                }
            }
        }
        parameters.options(parameters.nu).check()?;
        Ok(request)
    }
}

/// Runs the program on the `words` that follow its name.
pub fn run(words: Vec<OsString>, start_host: StartHost) -> Result<()> {
    let mut flags = Flags::new(words, USAGE);
    let mut request = Request::read(&mut flags)?;
    let (path, model_path) = match flags.files() {
        [path] => (path, default_model_path(path)),
        [path, model_path] => (path, model_path.clone()),
        _ => return Err(flags.wrong_files()),
    };
    let output = request.folds.is_none().then_some(model_path.as_path());
    let mut session = flags.session(start_host, &[path], output)?;
    let examples = Examples::read(path, &session)?;

    if let Some(megabytes) = request.cache_megabytes {
        let cache_bytes = (megabytes * BYTES_PER_MEGABYTE) as usize;
        let budget = cache_bytes.saturating_add(BYTES_PER_ENTRY * examples.entry_count());
        session.context = session.context.with_memory(budget);
    }
    let kernel = &mut request.parameters.kernel;
    let largest_index = examples.vectors.width().saturating_sub(1);
    if kernel.gamma == 0.0 && largest_index > 0 {
        kernel.gamma = 1.0 / largest_index as f64;
    }

    let mut trainer = Trainer {
        parameters: &request.parameters,
        examples: &examples,
        path,
        session: &session,
        shuffler: Shuffler::new(),
    };
    if request.parameters.svm_type.classifies() {
        session.work(path, |_| {
            check_labels(&trainer)?;
            check_class_parameters(&trainer)
        })?;
    }
    match request.folds {
        Some(folds) => cross_validate(&mut trainer, folds, request.probabilities),
        None => {
            let svm = trainer.train(&examples.all_rows(), request.probabilities)?;
            session.save(&model_path, &mut |out| model_file::write(&svm, out))
        }
    }
}

fn default_model_path(input: &Path) -> PathBuf {
    let mut name = input.file_name().unwrap_or_default().to_owned();
    name.push(".model");
    name.into()
}

/// Prints the cross-validated score, which is the result of `-v`, so `-q` does not hide it.
fn cross_validate(trainer: &mut Trainer, folds: usize, probabilities: bool) -> Result<()> {
    let rows = trainer.examples.all_rows();
    if rows.len() < 2 {
        let error = Error::data("one example is too few to cross-validate; leave out -v");
        return Err(error.at(trainer.path.display()));
    }
    if folds > rows.len() {
        trainer.session.warn(format!(
            "{folds} folds are more than the {} examples, so each is left out in turn",
            rows.len()
        ));
    }
    let outcomes = trainer.cross_validate(&rows, folds, probabilities)?;
    let text = if trainer.parameters.svm_type.regresses() {
        format!(
            "Cross Validation Mean squared error = {}\n\
             Cross Validation Squared correlation coefficient = {}\n",
            short(outcomes.mean_squared_error()),
            short(outcomes.squared_correlation())
        )
    } else {
        let accuracy = short(outcomes.percent_correct());
        format!("Cross Validation Accuracy = {accuracy}%\n")
    };
    trainer.session.print(&text)
}

/// Checks that the labels can be classes, which are 32-bit whole numbers.
fn check_labels(trainer: &Trainer) -> Result<()> {
    let examples = trainer.examples;
    let labels = &examples.labels;
    let describe = |row: usize| format!("example {} has the label {}", row + 1, labels[row]);
    let overflows = |&row: &usize| labels[row].trunc() != f64::from(examples.class(row));
    if let Some(row) = (0..labels.len()).find(overflows) {
        return Err(Error::data(format!(
            "{}, which is too large for a class; renumber, or use -s 3",
            describe(row)
        )));
    }
    if let Some(row) = labels.iter().position(|label| label.fract() != 0.0) {
        trainer.session.warn(format!(
            "{}, but class labels are cut to whole numbers; to regress, use -s 3",
            describe(row)
        ));
    }
    Ok(())
}

/// Checks `-w` and `-n` against the classes.
fn check_class_parameters(trainer: &Trainer) -> Result<()> {
    let Trainer {
        parameters,
        examples,
        session,
        ..
    } = *trainer;
    let rows = examples.all_rows();
    let classes = examples.classes(&rows);
    for ClassWeight { class, .. } in &parameters.weights {
        if !classes.contains(class) {
            session.warn(format!(
                "-w{class} has no effect, as no example has the label {class}"
            ));
        }
    }
    if parameters.svm_type == SvmType::NuSvc {
        let nu = parameters.nu;
        let largest = largest_nu(&examples.rows_by_class(&rows, &classes));
        // The slack lets through a nu that is the limit itself, but for rounding.
        if nu > largest * (1.0 + 1e-12) {
            // Rounded down, so that the advice works when it is pasted back.
            let advised = (largest * 1e6).floor() / 1e6;
            return Err(Error::data(format!(
                "nu = {nu} is infeasible for these classes; give -n at most {advised}"
            )));
        }
    }
    Ok(())
}
