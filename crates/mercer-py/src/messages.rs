//! The core's errors and remarks in Python's terms: exceptions, and options spelled as arguments.

use mercer::{Error, ErrorKind, Message, Setting};
use pyo3::exceptions::{
    PyKeyboardInterrupt, PyMemoryError, PyOSError, PyRuntimeError, PyValueError,
};
use pyo3::{IntoPyObject, PyErr};

/// What the user called. `read` names its options as the command does, while the estimators and
/// the other functions follow scikit-learn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Caller {
    Read,
    Estimator,
}

impl Caller {
    /// The text of `message`, with each option as this caller takes it.
    pub(crate) fn word(self, message: &Message) -> String {
        message.spelled(&|setting| self.spell(setting))
    }

    /// The exception for a failure of the core.
    pub(crate) fn exception(self, error: &Error) -> PyErr {
        let message = self.word(error.message());
        match error.kind() {
            ErrorKind::Memory => PyMemoryError::new_err(message),
            ErrorKind::Io => PyOSError::new_err(message),
            ErrorKind::Interrupted => PyKeyboardInterrupt::new_err(message),
            ErrorKind::Internal => PyRuntimeError::new_err(message),
            _ => PyValueError::new_err(message),
        }
    }

    fn spell(self, setting: &Setting) -> String {
        if let Some(words) = stand_in(setting) {
            return words.to_owned();
        }
        let argument = self.argument(setting.name());
        let value = setting.value().map(literal).unwrap_or_default();
        format!("{argument}={value}")
    }

    /// The name of the argument that sets an option.
    fn argument(self, option: &str) -> String {
        match (self, option) {
            (_, "threads") => "n_jobs",
            (Self::Estimator, "seed") => "random_state",
            (Self::Estimator, "metric") => "scoring",
            (Self::Estimator, "positive") => "pos_label",
            (Self::Estimator, "group") => "groups",
            (Self::Estimator, "example-weight") => "sample_weight",
            _ => option,
        }
        .replace('-', "_")
    }
}

/// The exception for a failure of the core outside `read`.
pub(crate) fn raise(error: Error) -> PyErr {
    Caller::Estimator.exception(&error)
}

/// The fields of `mercer.Finding`.
#[derive(IntoPyObject)]
pub(crate) struct Finding {
    code: &'static str,
    message: String,
}

pub(crate) fn findings(findings: &[mercer::Finding]) -> Vec<Finding> {
    let convert = |finding: &mercer::Finding| Finding {
        code: finding.code,
        message: Caller::Estimator.word(&finding.message),
    };
    findings.iter().map(convert).collect()
}

/// What a Python user has in place of an option that is no argument.
fn stand_in(setting: &Setting) -> Option<&'static str> {
    match (setting.name(), setting.value()) {
        ("task", Some("classify")) => Some("mercer.Classifier"),
        ("task", Some("regress")) => Some("mercer.Regressor"),
        ("task", _) => Some("the estimator's class"),
        ("test", _) => Some("a separate test set"),
        ("novelty", _) => Some("novelty_p(X)"),
        ("cache", _) => Some("the command's cache folder"),
        _ => None,
    }
}

/// An option's value as Python source.
fn literal(value: &str) -> String {
    // A word in capitals, such as FILE, stands for a value that the user has to supply.
    let is_placeholder = !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_uppercase());
    let is_number = value.parse().is_ok_and(f64::is_finite);
    match value {
        "yes" | "true" => "True".to_owned(),
        "no" | "false" => "False".to_owned(),
        // The shell's way to write empty text.
        "''" => r#""""#.to_owned(),
        _ if is_placeholder || is_number => value.to_owned(),
        _ => format!("{value:?}"),
    }
}
