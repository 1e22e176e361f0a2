//! The lines of a model file above `SV`, which may come in any order.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use mercer::{Error, Result};

use crate::lines::Line;
use crate::numbers::parse_real;
use crate::parameters::{Kernel, KernelType, MAX_DEGREE, SvmType};
use crate::probability::{MARKS, Probability};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

pub(super) struct Header<'a> {
    /// What follows each key.
    lines: BTreeMap<&'a str, Line<'a>>,
    /// The line `SV`, at which a missing key is reported.
    last: Line<'a>,
}

impl<'a> Header<'a> {
    /// Takes the lines of `file` up to and including `SV`.
    pub(super) fn read(file: &mut impl Iterator<Item = Result<Line<'a>>>) -> Result<Self> {
        let mut lines = BTreeMap::new();
        for line in file {
            let mut line = line?;
            match line.next_word() {
                Some("SV") => {
                    line.end()?;
                    return Ok(Self { lines, last: line });
                }
                Some(key) if lines.contains_key(key) => {
                    return Err(line.error(format!("`{key}` is repeated; keep one")));
                }
                Some(key) if KEYS.contains(&key) => {
                    lines.insert(key, line);
                }
                other => {
                    let wanted = "a key of a LIBSVM model, such as `svm_type`";
                    return Err(line.unexpected(other, wanted));
                }
            }
        }
        Err(Error::data(
            "it ends before the line `SV`, so it is cut short or no LIBSVM model; copy it again",
        ))
    }

    pub(super) fn line(&self, key: &str) -> Result<Line<'a>> {
        self.lines.get(key).cloned().ok_or_else(|| {
            self.last.error(format!(
                "the header ends without `{key}`; mend the file, or write it again"
            ))
        })
    }

    /// The only value after `key`, as `parse` takes it.
    fn value<T>(&self, key: &str, wanted: &str, parse: impl Fn(&str) -> Option<T>) -> Result<T> {
        let mut line = self.line(key)?;
        let value = line.read(wanted, parse)?;
        line.end()?;
        Ok(value)
    }

    /// The one of `options` whose `name` follows `key`.
    fn choice<T: Copy>(
        &self,
        key: &str,
        options: [T; 5],
        name: fn(T) -> &'static str,
    ) -> Result<T> {
        let wanted = format!("one of {}", options.map(name).join(", "));
        self.value(key, &wanted, |word| {
            options.into_iter().find(|&option| name(option) == word)
        })
    }

    pub(super) fn integer(&self, key: &str, allowed: RangeInclusive<u32>) -> Result<u32> {
        let wanted = format!(
            "a whole number from {} to {}",
            allowed.start(),
            allowed.end()
        );
        self.value(key, &wanted, |word| {
            word.parse().ok().filter(|value| allowed.contains(value))
        })
    }

    pub(super) fn reals(&self, key: &str, count: usize) -> Result<Vec<f64>> {
        self.line(key)?.reals(count)
    }

    pub(super) fn svm_type(&self) -> Result<SvmType> {
        self.choice("svm_type", SvmType::ALL, SvmType::name)
    }

    pub(super) fn kernel(&self) -> Result<Kernel> {
        let mut kernel = Kernel {
            kind: self.choice("kernel_type", KernelType::ALL, KernelType::name)?,
            ..Kernel::default()
        };
        if kernel.has_degree() {
            kernel.degree = self.integer("degree", 0..=MAX_DEGREE)?;
        }
        if kernel.has_gamma() {
            let parse = |word: &str| parse_real(word).filter(|&gamma| gamma >= 0.0);
            kernel.gamma = self.value("gamma", "a number of 0 or more", parse)?;
        }
        if kernel.has_offset() {
            kernel.offset = self.reals("coef0", 1)?[0];
        }
        Ok(kernel)
    }

    pub(super) fn probability(
        &self,
        svm_type: SvmType,
        pair_count: usize,
    ) -> Result<Option<Probability>> {
        let has = |key| self.lines.contains_key(key);
        let probability = if svm_type.classifies() && (has("probA") || has("probB")) {
            let slopes = self.reals("probA", pair_count)?;
            let offsets = self.reals("probB", pair_count)?;
            let sigmoids = slopes.iter().zip(offsets);
            Probability::Sigmoids(sigmoids.map(|(slope, offset)| [-slope, -offset]).collect())
        } else if svm_type.regresses() && has("probA") {
            Probability::Laplace(self.reals("probA", 1)?[0])
        } else if svm_type == SvmType::OneClass && has("prob_density_marks") {
            Probability::Marks(self.reals("prob_density_marks", MARKS)?)
        } else {
            return Ok(None);
        };
        Ok(Some(probability))
    }
}
