//! A command line in LIBSVM's style: flags with their values as separate words, and files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use mercer::{Device, Error, Result};

use crate::args::RunArgs;
use crate::session::Session;

pub(super) struct Flags {
    words: std::vec::IntoIter<OsString>,
    usage: &'static str,
    /// The flag whose values are being read.
    current: String,
    files: Vec<PathBuf>,
    threads: Option<usize>,
    device: Option<Device>,
    pub(super) quiet: bool,
}

impl Flags {
    pub(super) fn new(words: Vec<OsString>, usage: &'static str) -> Self {
        Self {
            words: words.into_iter(),
            usage,
            current: String::new(),
            files: Vec::new(),
            threads: None,
            device: None,
            quiet: false,
        }
    }

    /// The next flag that is the program's own. Files, `-q`, `--threads` and `--device`
    /// are taken on the way.
    pub(super) fn next_flag(&mut self) -> Result<Option<String>> {
        while let Some(word) = self.words.next() {
            self.current = word.to_string_lossy().into_owned();
            match &*self.current {
                "-q" => self.quiet = true,
                "--threads" => {
                    self.threads = Some(
                        self.value("a whole number from 1 to 1024", |n| (1..=1024).contains(n))?,
                    )
                }
                "--device" => self.device = Some(self.value("auto, cpu or gpu", |_| true)?),
                flag if flag.starts_with('-') && flag != "-" => return Ok(Some(flag.to_owned())),
                _ => self.files.push(word.into()),
            }
        }
        Ok(None)
    }

    fn word(&mut self, wanted: &str) -> Result<OsString> {
        self.words
            .next()
            .ok_or_else(|| Error::usage(format!("{} needs {wanted} after it", self.current)))
    }

    /// The current flag's value, which must be `allowed`; `wanted` says the same in words.
    pub(super) fn value<T: FromStr>(
        &mut self,
        wanted: &str,
        allowed: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let word = self.word(wanted)?;
        let value = word
            .to_str()
            .and_then(|text| text.parse().ok())
            .filter(allowed);
        value.ok_or_else(|| {
            Error::usage(format!(
                "{} needs {wanted}, not `{}`",
                self.current,
                word.to_string_lossy()
            ))
        })
    }

    pub(super) fn number(&mut self) -> Result<f64> {
        self.value("a finite number", |value: &f64| value.is_finite())
    }

    pub(super) fn positive(&mut self) -> Result<f64> {
        self.value("a number above 0", |value: &f64| {
            value.is_finite() && *value > 0.0
        })
    }

    pub(super) fn not_negative(&mut self) -> Result<f64> {
        self.value("a number of 0 or more", |value: &f64| {
            value.is_finite() && *value >= 0.0
        })
    }

    pub(super) fn switch(&mut self) -> Result<bool> {
        Ok(self.value("0 or 1", |value: &u8| *value <= 1)? == 1)
    }

    /// One of `options`, named by its place.
    pub(super) fn choice<T: Copy>(&mut self, options: &[T]) -> Result<T> {
        let wanted = format!("a whole number from 0 to {}", options.len() - 1);
        Ok(options[self.value(&wanted, |place: &usize| *place < options.len())?])
    }

    pub(super) fn path(&mut self) -> Result<PathBuf> {
        self.word("a file").map(PathBuf::from)
    }

    pub(super) fn unknown(&self) -> Error {
        self.misuse(&format!("unknown flag `{}`", self.current))
    }

    pub(super) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(super) fn wrong_files(&self) -> Error {
        self.misuse(&format!("wrong number of files ({})", self.files.len()))
    }

    fn misuse(&self, what: &str) -> Error {
        Error::usage(format!(
            "{what}; the usage is `{}`, and --help lists the flags",
            self.usage
        ))
    }

    /// Checks, before any work, that `output` can be written and is none of `inputs`.
    pub(super) fn session(&self, inputs: &[&Path], output: Option<&PathBuf>) -> Result<Session> {
        Session::new(
            &RunArgs {
                json: false,
                quiet: self.quiet,
                threads: self.threads,
                memory: None,
                device: self.device,
            },
            inputs,
            &[output],
        )
    }
}
