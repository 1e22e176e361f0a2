//! Numbers as C's `%g` prints them, and as LIBSVM's files may hold them.

use std::fmt;

use mercer::data::LARGEST;

/// The number in `text`, if it is of a size that the core takes.
pub(crate) fn parse_real(text: &str) -> Option<f64> {
    let value: f64 = text.parse().ok()?;
    (value.abs() <= LARGEST).then_some(value)
}

/// A value as C's `%.Ng` shows it: N significant digits, less any trailing zeros.
pub(crate) struct General {
    value: f64,
    /// At least 6.
    digits: usize,
}

/// C's `%g`.
pub(crate) fn short(value: f64) -> General {
    General { value, digits: 6 }
}

/// C's `%.8g`, in which a model file gives the features of its support vectors.
pub(crate) fn feature(value: f64) -> General {
    General { value, digits: 8 }
}

/// C's `%.17g`, which reads back as the same value.
pub(crate) fn exact(value: f64) -> General {
    General { value, digits: 17 }
}

impl fmt::Display for General {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, digits } = *self;
        if value.is_nan() {
            return f.write_str("nan");
        }
        // Rust and C agree on these, and small whole numbers are the commonest in a file.
        if value.is_infinite() || (value.fract() == 0.0 && value.abs() < 1e6) {
            return write!(f, "{value}");
        }
        // Scientific notation does the rounding. What is left is to move the decimal point.
        let scientific = format!("{:.*e}", digits - 1, value.abs());
        let (mantissa, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        let exponent: i32 = exponent.parse().map_err(|_| fmt::Error)?;
        let sign = if value < 0.0 { "-" } else { "" };
        let first = &mantissa[..1];
        let rest = mantissa[2..].trim_end_matches('0');
        let shift = exponent.unsigned_abs() as usize;
        // C writes an exponent only if it is below −4, or at least the number of digits.
        match exponent {
            -4..0 => write!(f, "{sign}0.{}{first}{rest}", &"000"[..shift - 1]),
            0.. if shift < rest.len() => {
                write!(f, "{sign}{first}{}.{}", &rest[..shift], &rest[shift..])
            }
            0.. if shift < digits => write!(f, "{sign}{first}{rest:0<shift$}"),
            _ if rest.is_empty() => write!(f, "{sign}{first}e{exponent:+03}"),
            _ => write!(f, "{sign}{first}.{rest}e{exponent:+03}"),
        }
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
