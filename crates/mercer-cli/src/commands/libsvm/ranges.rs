//! The ranges that `scale` maps from and to, and their file.

use std::collections::BTreeMap;
use std::io::{self, Write};

use mercer::data::Sparse;
use mercer::{Error, Result};

use super::text::{Line, exact, lines};

/// The least and the greatest value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Range(pub(super) f64, pub(super) f64);

impl Range {
    const EMPTY: Self = Self(f64::INFINITY, f64::NEG_INFINITY);

    pub(super) fn of(values: &[f64]) -> Self {
        values.iter().copied().fold(Self::EMPTY, Self::with)
    }

    fn with(self, value: f64) -> Self {
        Self(self.0.min(value), self.1.max(value))
    }

    /// The range of each feature that varies. An absent value counts as 0.
    pub(super) fn of_features(vectors: &Sparse) -> BTreeMap<u32, Self> {
        let ((_, indices, values), mut seen) = (vectors.parts(), BTreeMap::new());
        for (&index, &value) in indices.iter().zip(values) {
            let (range, count) = seen.entry(index).or_insert((Self::EMPTY, 0));
            (*range, *count) = (range.with(value), *count + 1);
        }
        let whole = |(range, count): (Self, usize)| {
            if count < vectors.len() {
                range.with(0.0)
            } else {
                range
            }
        };
        seen.into_iter()
            .map(|(index, seen)| (index, whole(seen)))
            .filter(|(_, range)| range.0 < range.1)
            .collect()
    }

    /// Maps `value` linearly, so that the ends of this range go exactly to those of `target`.
    pub(super) fn map(self, value: f64, target: Self) -> f64 {
        if value == self.0 {
            target.0
        } else if value == self.1 {
            target.1
        } else {
            target.0 + (target.1 - target.0) * (value - self.0) / (self.1 - self.0)
        }
    }

    fn read(line: Line) -> Result<Self> {
        let ends = line.clone().reals(2)?;
        let reversed =
            || line.error("the lower end of the range is above the upper one; mend the file");
        (ends[0] <= ends[1])
            .then(|| Self(ends[0], ends[1]))
            .ok_or_else(reversed)
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", exact(self.0), exact(self.1))
    }
}

#[derive(Debug, PartialEq)]
pub(super) struct Ranges {
    /// If labels are scaled, their target and their own range.
    pub(super) labels: Option<(Range, Range)>,
    pub(super) target: Range,
    /// The features that vary. All others are dropped.
    pub(super) features: BTreeMap<u32, Range>,
}

impl Ranges {
    pub(super) fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.labels
            .iter()
            .try_for_each(|(target, own)| writeln!(out, "y\n{target}\n{own}"))?;
        writeln!(out, "x\n{}", self.target)?;
        self.features
            .iter()
            .try_for_each(|(index, range)| writeln!(out, "{index} {range}"))
    }

    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let (mut lines, mut labels, mut features) = (lines(bytes), None, BTreeMap::new());
        let ended = || {
            Err(Error::data(
                "it ends too soon, so it is cut short or no range file; save it again with -s",
            ))
        };
        let mut next = || lines.next().unwrap_or_else(ended);
        let target = loop {
            let mut line = next()?;
            match line.words.next() {
                Some("y") if labels.is_none() => line.end()?,
                Some("x") => break line.end().and_then(|()| Range::read(next()?))?,
                other => return Err(line.unexpected(other, "a range file's heading, `x` or `y`")),
            }
            labels = Some((Range::read(next()?)?, Range::read(next()?)?));
        };
        for line in lines {
            let mut line = line?;
            let index: u32 = line.value("a feature's index")?;
            if features.insert(index, Range::read(line.clone())?).is_some() {
                return Err(line.error(format!("index {index} is repeated; keep one")));
            }
        }
        features.retain(|_, range| range.0 < range.1);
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
