//! The lines and words of model and range files, with errors that give the line's number.

use std::fmt::Display;
use std::path::Path;
use std::str::{FromStr, SplitAsciiWhitespace};

use mercer::{Error, ErrorKind, Result};

use crate::numbers::parse_real;

/// The most characters of a wrong word that an error quotes.
const MAX_QUOTED: usize = 40;

/// Reads a file through `parse`. Any error names the file.
pub(crate) fn load<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<T> {
    let result = match std::fs::read(path) {
        Ok(bytes) => parse(&bytes),
        Err(error) => Err(Error::new(
            ErrorKind::Io,
            format!("cannot read it ({error}); check the path"),
        )),
    };
    result.map_err(|error| error.at(path.display()))
}

/// The lines that are not blank.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = Result<Line<'_>>> {
    let byte_order_mark = "\u{feff}".as_bytes();
    let bytes = bytes.strip_prefix(byte_order_mark).unwrap_or(bytes);
    (1..)
        .zip(bytes.split_inclusive(|&byte| byte == b'\n'))
        .filter(|(_, bytes)| !bytes.trim_ascii().is_empty())
        .map(|(number, bytes)| Line::new(number, bytes))
}

/// The words of one line that are still to be read.
#[derive(Clone)]
pub(crate) struct Line<'a> {
    number: usize,
    words: SplitAsciiWhitespace<'a>,
}

impl<'a> Line<'a> {
    fn new(number: usize, bytes: &'a [u8]) -> Result<Self> {
        let text = std::str::from_utf8(bytes);
        let words = text.unwrap_or_default().split_ascii_whitespace();
        let line = Self { number, words };
        if text.is_err() {
            return Err(
                line.error("this is not text, so it is no file of LIBSVM's; check the path")
            );
        }
        // A number that was cut short is still a number, so only the missing end can tell.
        if !bytes.ends_with(b"\n") {
            return Err(line.error(
                "the line has no end, so the file may be cut short; \
                 copy it again, or end the line",
            ));
        }
        Ok(line)
    }

    pub(crate) fn error(&self, message: impl Display) -> Error {
        Error::data(format!("line {}: {message}", self.number))
    }

    /// A complaint that `word`, or the end of the line, stands where `wanted` should.
    pub(crate) fn unexpected(&self, word: Option<&str>, wanted: &str) -> Error {
        let found = match word {
            Some(word) => {
                let start: String = word.chars().take(MAX_QUOTED).collect();
                format!("`{}`", start.escape_debug())
            }
            None => "the end of the line".to_owned(),
        };
        self.error(format!(
            "expected {wanted}, but found {found}; mend the file, or write it again"
        ))
    }

    pub(crate) fn next_word(&mut self) -> Option<&'a str> {
        self.words.next()
    }

    /// The next word, as `parse` takes it. `wanted` says in words what that accepts.
    pub(crate) fn read<T>(&mut self, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let word = self.next_word();
        word.and_then(parse)
            .ok_or_else(|| self.unexpected(word, wanted))
    }

    pub(crate) fn integer<T: FromStr>(&mut self, wanted: &str) -> Result<T> {
        self.read(wanted, |word| word.parse().ok())
    }

    pub(crate) fn real(&mut self) -> Result<f64> {
        self.read("a finite number", parse_real)
    }

    /// Fails if a word is left.
    pub(crate) fn end(&mut self) -> Result<()> {
        match self.next_word() {
            None => Ok(()),
            word => Err(self.unexpected(word, "the end of the line")),
        }
    }

    /// The rest of the line, which must be `count` whole numbers.
    pub(crate) fn integers<T: FromStr>(&mut self, count: usize, wanted: &str) -> Result<Vec<T>> {
        self.rest(count, |line| line.integer(wanted))
    }

    /// The rest of the line, which must be `count` numbers.
    pub(crate) fn reals(&mut self, count: usize) -> Result<Vec<f64>> {
        self.rest(count, Self::real)
    }

    fn rest<T>(&mut self, count: usize, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        // The count comes from the file, so room is made only for the values that are there.
        let mut values = Vec::new();
        for _ in 0..count {
            values.push(read(self)?);
        }
        self.end()?;
        Ok(values)
    }
}
