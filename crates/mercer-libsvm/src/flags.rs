//! A command line in LIBSVM's style: flags with their values as separate words, and files.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use mercer::{Device, Error, Result};

use crate::session::{Session, StartHost};

pub(crate) struct Flags {
    words: std::vec::IntoIter<OsString>,
    usage: &'static str,
    /// The flag whose values are being read.
    current: String,
    files: Vec<PathBuf>,
    threads: Option<usize>,
    device: Device,
    quiet: bool,
}

impl Flags {
    pub(crate) fn new(words: Vec<OsString>, usage: &'static str) -> Self {
        Self {
            words: words.into_iter(),
            usage,
            current: String::new(),
            files: Vec::new(),
            threads: None,
            device: Device::default(),
            quiet: false,
        }
    }

    /// The next flag for the program to handle. Files, and the flags that all three programs
    /// share, are taken on the way.
    pub(crate) fn next_flag(&mut self) -> Result<Option<String>> {
        while let Some(word) = self.words.next() {
            self.current = word.to_string_lossy().into_owned();
            match &*self.current {
                "-q" => self.quiet = true,
                "--threads" => {
                    let allowed = |count: &usize| (1..=1024).contains(count);
                    self.threads = Some(self.value("a whole number from 1 to 1024", allowed)?);
                }
                "--device" => self.device = self.value("auto, cpu or gpu", |_| true)?,
                // A lone dash is standard input or output.
                flag if flag.starts_with('-') && flag != "-" => return Ok(Some(flag.to_owned())),
                _ => self.files.push(word.into()),
            }
        }
        Ok(None)
    }

    fn word(&mut self, wanted: &str) -> Result<OsString> {
        let missing = || Error::usage(format!("{} needs {wanted} after it", self.current));
        self.words.next().ok_or_else(missing)
    }

    /// The current flag's value, which must be `allowed`; `wanted` says the same in words.
    pub(crate) fn value<T: FromStr>(
        &mut self,
        wanted: &str,
        allowed: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let word = self.word(wanted)?;
        let text = word.to_string_lossy();
        match text.parse() {
            Ok(value) if allowed(&value) => Ok(value),
            _ => {
                let flag = &self.current;
                Err(Error::usage(format!("{flag} needs {wanted}, not `{text}`")))
            }
        }
    }

    pub(crate) fn number(&mut self) -> Result<f64> {
        self.value("a finite number", |value: &f64| value.is_finite())
    }

    pub(crate) fn positive(&mut self) -> Result<f64> {
        let allowed = |value: &f64| value.is_finite() && *value > 0.0;
        self.value("a number above 0", allowed)
    }

    pub(crate) fn not_negative(&mut self) -> Result<f64> {
        let allowed = |value: &f64| value.is_finite() && *value >= 0.0;
        self.value("a number of 0 or more", allowed)
    }

    pub(crate) fn switch(&mut self) -> Result<bool> {
        Ok(self.value("0 or 1", |value: &u8| *value <= 1)? == 1)
    }

    /// One of `options`, named by its index.
    pub(crate) fn choice<T: Copy>(&mut self, options: &[T]) -> Result<T> {
        let wanted = format!("a whole number from 0 to {}", options.len() - 1);
        let index = self.value(&wanted, |index: &usize| *index < options.len())?;
        Ok(options[index])
    }

    pub(crate) fn path(&mut self) -> Result<PathBuf> {
        self.word("a file").map(PathBuf::from)
    }

    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub(crate) fn unknown_flag(&self) -> Error {
        self.misuse(&format!("unknown flag `{}`", self.current))
    }

    pub(crate) fn wrong_files(&self) -> Error {
        self.misuse(&format!("wrong number of files ({})", self.files.len()))
    }

    fn misuse(&self, fault: &str) -> Error {
        let usage = self.usage;
        Error::usage(format!(
            "{fault}; the usage is `{usage}`, and --help lists the flags"
        ))
    }

    /// Starts the run, after checking that `output` can be written and is none of `inputs`.
    pub(crate) fn session(
        &self,
        start_host: StartHost,
        inputs: &[&Path],
        output: Option<&Path>,
    ) -> Result<Session> {
        mercer_io::check_outputs(output.as_slice(), inputs)?;
        let host = start_host(self.quiet);
        let mut context = host.context().clone().with_device(self.device);
        if let Some(threads) = self.threads {
            context = context.with_threads(threads);
        }
        context.check_device()?;
        Ok(Session {
            host,
            context,
            quiet: self.quiet,
        })
    }
}
