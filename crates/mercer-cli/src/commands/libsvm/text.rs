//! Numbers as C prints them, and the lines of model and range files.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use mercer::data::LARGEST;
use mercer::{Error, ErrorKind, Result};

use crate::session::Session;

/// A value with this many significant digits, as C's `%.Ng` shows it.
pub(super) struct General(pub(super) f64, pub(super) usize);

/// C's `%g`.
pub(super) fn short(value: f64) -> General {
    General(value, 6)
}

/// C's `%.17g`, which reads back as the same value.
pub(super) fn exact(value: f64) -> General {
    General(value, 17)
}

impl fmt::Display for General {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(value, digits) = *self;
        if value.is_nan() {
            return f.write_str("nan");
        }
        if value.is_infinite() || (value.fract() == 0.0 && value.abs() < 1e6) {
            return write!(f, "{value}");
        }
        let text = format!("{:.*e}", digits - 1, value.abs());
        let (mantissa, exponent) = text.split_once('e').ok_or(fmt::Error)?;
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        let (first, rest) = (&mantissa[..1], mantissa[2..].trim_end_matches('0'));
        let (sign, point) = (
            if value < 0.0 { "-" } else { "" },
            if rest.is_empty() { "" } else { "." },
        );
        let places = exponent.unsigned_abs() as usize;
        match exponent {
            -4..0 => write!(f, "{sign}0.{}{first}{rest}", &"000"[..places - 1]),
            0.. if places < rest.len() => {
                write!(f, "{sign}{first}{}.{}", &rest[..places], &rest[places..])
            }
            0.. if places < digits => write!(f, "{sign}{first}{rest:0<places$}"),
            _ => write!(f, "{sign}{first}{point}{rest}e{exponent:+03}"),
        }
    }
}

/// Writes to standard output.
pub(super) fn print(session: &Session, text: &str) -> Result<()> {
    session.write(None, |out| out.write_all(text.as_bytes()))
}

/// Reads a file through `parse`, and lays any fault at its path.
pub(super) fn load<T>(path: &Path, parse: fn(&[u8]) -> Result<T>) -> Result<T> {
    let bytes = std::fs::read(path).map_err(|error| {
        Error::new(
            ErrorKind::Io,
            format!("cannot read it ({error}); check the path"),
        )
    });
    bytes
        .and_then(|bytes| parse(&bytes))
        .map_err(|error| error.at(path.display()))
}

/// The lines that are not blank. A last line without its end is refused, as its last number may be cut short.
pub(super) fn lines(bytes: &[u8]) -> impl Iterator<Item = Result<Line<'_>>> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let numbered = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
    numbered.filter(|(_, bytes)| !bytes.trim_ascii().is_empty()).map(|(number, bytes)| {
        let text = std::str::from_utf8(bytes);
        let line = Line { number, words: text.unwrap_or_default().split_ascii_whitespace() };
        match text {
            Err(_) => Err(line.error("this is not text, so it is no file of LIBSVM's; check the path")),
            Ok(text) if !text.ends_with('\n') => {
                Err(line.error("the line has no end, so the file may be cut short; copy it again, or end the line"))
            }
            Ok(_) => Ok(line),
        }
    })
}

/// The words of one line that are still to be read.
#[derive(Clone)]
pub(super) struct Line<'a> {
    number: usize,
    pub(super) words: std::str::SplitAsciiWhitespace<'a>,
}

/// A number of the size that the core takes.
pub(super) struct Real(pub(super) f64);

impl FromStr for Real {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Self, ()> {
        text.parse()
            .ok()
            .filter(|value: &f64| value.abs() <= LARGEST)
            .map(Self)
            .ok_or(())
    }
}

impl Line<'_> {
    pub(super) fn error(&self, message: impl fmt::Display) -> Error {
        Error::data(format!("line {}: {message}", self.number))
    }

    /// A complaint that `word`, or the end of the line, stands where `wanted` should.
    pub(super) fn unexpected(&self, word: Option<&str>, wanted: &str) -> Error {
        let shown = |word: &str| {
            format!(
                "`{}`",
                word.chars().take(40).collect::<String>().escape_debug()
            )
        };
        let found = word.map_or_else(|| "the end of the line".to_owned(), shown);
        self.error(format!(
            "expected {wanted}, but found {found}; mend the file, or write it again"
        ))
    }

    pub(super) fn value<T: FromStr>(&mut self, wanted: &str) -> Result<T> {
        let word = self.words.next();
        word.and_then(|word| word.parse().ok())
            .ok_or_else(|| self.unexpected(word, wanted))
    }

    pub(super) fn real(&mut self) -> Result<f64> {
        self.value("a finite number").map(|Real(value)| value)
    }

    pub(super) fn end(mut self) -> Result<()> {
        self.words.next().map_or(Ok(()), |word| {
            Err(self.unexpected(Some(word), "the end of the line"))
        })
    }

    /// The rest of the line, which must be `count` values. Room is made only for those that are there.
    pub(super) fn values<T: FromStr>(mut self, count: usize, wanted: &str) -> Result<Vec<T>> {
        let values = (0..count)
            .map(|_| self.value(wanted))
            .collect::<Result<_>>()?;
        self.end().map(|()| values)
    }

    pub(super) fn reals(self, count: usize) -> Result<Vec<f64>> {
        Ok(self
            .values(count, "a finite number")?
            .into_iter()
            .map(|Real(value)| value)
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_shown_as_c_shows_them() {
        let cases = [
            (0.0, "0"),
            (-3.0, "-3"),
            (0.1, "0.1"),
            (-86.666_666_6, "-86.6667"),
            (0.000_123_456_78, "0.000123457"),
            (0.000_012_5, "1.25e-05"),
            (99_999.99, "100000"),
            (999_999.9, "1e+06"),
            (1_234_567.0, "1.23457e+06"),
            (1e-300, "1e-300"),
        ];
        cases
            .iter()
            .for_each(|&(value, text)| assert_eq!(short(value).to_string(), text));
        assert_eq!(
            format!("{} {}", exact(0.1), exact(25e6)),
            "0.10000000000000001 25000000"
        );
    }
}
