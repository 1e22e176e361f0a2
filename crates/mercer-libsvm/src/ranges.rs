//! The ranges that `scale` maps from and to, and their file.
//!
//! The file may open with `y`, the labels' target and their source, a line each. Then come `x`, the
//! features' target, and `INDEX LOWER UPPER` for each feature.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};

use mercer::data::Sparse;
use mercer::{Error, Result};

use crate::lines::{Line, lines};
use crate::numbers::exact;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Range {
    pub(crate) lower: f64,
    pub(crate) upper: f64,
}

impl Range {
    const EMPTY: Self = Self {
        lower: f64::INFINITY,
        upper: f64::NEG_INFINITY,
    };

    pub(crate) fn of(values: &[f64]) -> Self {
        values.iter().copied().fold(Self::EMPTY, Self::including)
    }

    fn including(self, value: f64) -> Self {
        Self {
            lower: self.lower.min(value),
            upper: self.upper.max(value),
        }
    }

    pub(crate) fn has_width(self) -> bool {
        self.lower < self.upper
    }

    /// The range of each feature that varies. An absent value counts as 0.
    pub(crate) fn of_features(vectors: &Sparse) -> BTreeMap<u32, Self> {
        let (_, indices, values) = vectors.parts();
        let mut seen = BTreeMap::new();
        for (&index, &value) in indices.iter().zip(values) {
            let (range, count) = seen.entry(index).or_insert((Self::EMPTY, 0));
            *range = range.including(value);
            *count += 1;
        }
        let mut ranges = BTreeMap::new();
        for (index, (mut range, count)) in seen {
            if count < vectors.len() {
                range = range.including(0.0);
            }
            if range.has_width() {
                ranges.insert(index, range);
            }
        }
        ranges
    }

    /// Maps `value` linearly, so that the ends of this range go exactly to those of `target`.
    pub(crate) fn map(self, value: f64, target: Self) -> f64 {
        if value == self.lower {
            target.lower
        } else if value == self.upper {
            target.upper
        } else {
            let target_width = target.upper - target.lower;
            target.lower + target_width * (value - self.lower) / (self.upper - self.lower)
        }
    }

    /// The two numbers that end `line`.
    fn read(line: &mut Line) -> Result<Self> {
        let lower = line.real()?;
        let upper = line.real()?;
        line.end()?;
        if lower > upper {
            let message = "the lower end of the range is above the upper one; mend the file";
            return Err(line.error(message));
        }
        Ok(Self { lower, upper })
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", exact(self.lower), exact(self.upper))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LabelRanges {
    pub(crate) source: Range,
    pub(crate) target: Range,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Ranges {
    /// Present if the labels are scaled.
    pub(crate) labels: Option<LabelRanges>,
    /// What every feature is mapped to.
    pub(crate) target: Range,
    /// The features that vary. All others are dropped.
    pub(crate) features: BTreeMap<u32, Range>,
}

impl Ranges {
    pub(crate) fn scale_label(&self, label: f64) -> f64 {
        match self.labels {
            Some(LabelRanges { source, target }) => source.map(label, target),
            None => label,
        }
    }

    /// The scaled value, unless the feature is dropped.
    pub(crate) fn scale_feature(&self, index: u32, value: f64) -> Option<f64> {
        Some(self.features.get(&index)?.map(value, self.target))
    }

    pub(crate) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(LabelRanges { source, target }) = self.labels {
            writeln!(out, "y\n{target}\n{source}")?;
        }
        writeln!(out, "x\n{}", self.target)?;
        for (index, range) in &self.features {
            writeln!(out, "{index} {range}")?;
        }
        Ok(())
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self> {
        let mut lines = lines(bytes);
        let mut next_line = || {
            let message = "it ends too soon, so it is cut short or no range file; \
                           save it again with -s";
            lines.next().unwrap_or_else(|| Err(Error::data(message)))
        };
        let mut labels = None;
        let mut heading = next_line()?;
        let mut word = heading.next_word();
        if word == Some("y") {
            heading.end()?;
            let target = Range::read(&mut next_line()?)?;
            let source = Range::read(&mut next_line()?)?;
            labels = Some(LabelRanges { source, target });
            heading = next_line()?;
            word = heading.next_word();
        }
        if word != Some("x") {
            return Err(heading.unexpected(word, "a range file's heading, `x` or `y`"));
        }
        heading.end()?;
        let target = Range::read(&mut next_line()?)?;

        let mut features = BTreeMap::new();
        for line in lines {
            let mut line = line?;
            let index: u32 = line.integer("a feature's index")?;
            if features.insert(index, Range::read(&mut line)?).is_some() {
                return Err(line.error(format!("index {index} is repeated; keep one")));
            }
        }
        features.retain(|_, range| range.has_width());
        Ok(Self {
            labels,
            target,
            features,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: &str = "y\n0 1\n-3 7\nx\n-1 1\n2 0 0.5\n4000000000 -2 2\n";

    #[test]
    fn a_file_is_written_as_it_was_read() {
        let mut bytes = Vec::new();
        Ranges::parse(FILE.as_bytes())
            .unwrap()
            .write(&mut bytes)
            .unwrap();
        assert_eq!(bytes, FILE.as_bytes());
    }

    #[test]
    fn faults_name_their_line() {
        let cases = [
            ("x", "z", 4),
            ("-3 7", "7 -3", 3),
            ("0.5", "nan", 6),
            ("0 0.5", "0", 6),
            ("4000000000", "2", 7),
            ("2\n", "2", 7),
        ];
        for (old, new, line) in cases {
            let error = Ranges::parse(FILE.replace(old, new).as_bytes())
                .unwrap_err()
                .to_string();
            assert!(
                error.starts_with(&format!("line {line}:")),
                "{new}: {error}"
            );
        }
    }
}
