//! Reads a model file. Every count in it is compared with what follows, and none sets the size of
//! anything, so a damaged file cannot ask for more memory than its own length needs.

use mercer::{Function, Result};

use super::header::Header;
use super::{class_starts, coefficient_column};
use crate::examples::{SparseRows, leading_serial};
use crate::lines::{Line, lines};
use crate::model::{Svm, class_pairs};
use crate::numbers::parse_real;

/// With no more classes than this, the number of pairs fits 32 bits.
const MAX_CLASSES: u32 = 65_535;

pub(crate) fn parse(bytes: &[u8]) -> Result<Svm> {
    let mut lines = lines(bytes);
    let header = Header::read(&mut lines)?;
    let svm_type = header.svm_type()?;
    let kernel = header.kernel()?;
    let allowed_classes = if svm_type.classifies() {
        1..=MAX_CLASSES
    } else {
        2..=2
    };
    let class_count = header.integer("nr_class", allowed_classes)? as usize;
    let total = header.integer("total_sv", 0..=u32::MAX)? as usize;
    let rho = header.reals("rho", class_count * (class_count - 1) / 2)?;

    let mut classes = Vec::new();
    let mut support_counts = Vec::new();
    if svm_type.classifies() {
        let mut label_line = header.line("label")?;
        classes = label_line.integers(class_count, "a whole number for each class")?;
        let mut count_line = header.line("nr_sv")?;
        support_counts = count_line.integers(class_count, "a count for each class")?;
        if (1..class_count).any(|i| classes[..i].contains(&classes[i])) {
            return Err(label_line.error("a label is repeated; mend the file, or write it again"));
        }
    }
    let probability = header.probability(svm_type, rho.len())?;
    let starts = class_starts(&support_counts, total);
    if starts[class_count] != total {
        let message = format!("the counts do not add up to total_sv, {total}; mend them");
        return Err(header.line("nr_sv")?.error(message));
    }

    let mut support = Support {
        coefficients: Vec::new(),
        width: class_count - 1,
        vectors: SparseRows::new(),
    };
    for line in lines {
        let line = line?;
        if support.vectors.len() == total {
            return Err(line.error(format!(
                "there are more support vectors than total_sv, {total}; mend the file"
            )));
        }
        support.read_line(line, kernel.is_precomputed())?;
    }
    let found = support.vectors.len();
    if found < total {
        return Err(header.line("total_sv")?.error(format!(
            "total_sv is {total}, but {found} support vectors follow, so the file is cut short; \
             copy it again"
        )));
    }
    Ok(Svm {
        svm_type,
        kernel,
        classes,
        support_counts,
        functions: support.functions(&starts, &rho),
        support: support.vectors.finish()?,
        probability,
    })
}

/// The lines below `SV`.
struct Support {
    /// A row of `width` for each vector.
    coefficients: Vec<f64>,
    width: usize,
    vectors: SparseRows,
}

impl Support {
    fn read_line(&mut self, mut line: Line, precomputed: bool) -> Result<()> {
        for _ in 0..self.width {
            self.coefficients.push(line.real()?);
        }
        let mut indices = Vec::new();
        let mut values = Vec::new();
        while let Some(word) = line.next_word() {
            let rising = |(index, _): &(u32, f64)| indices.last().is_none_or(|last| last < index);
            let Some((index, value)) = parse_entry(word).filter(rising) else {
                let wanted = "INDEX:VALUE, with a rising index and a finite value";
                return Err(line.unexpected(Some(word), wanted));
            };
            indices.push(index);
            values.push(value);
        }
        if !precomputed {
            self.vectors.push(&indices, &values);
        } else if let Some(serial) = leading_serial(&indices, &values)
            && indices.len() == 1
        {
            self.vectors.push_serial(serial);
        } else {
            let message = "a precomputed kernel's support vector must be 0:SERIAL; mend it";
            return Err(line.error(message));
        }
        Ok(())
    }

    /// The function of each pair of classes, whose vectors begin at `starts`.
    fn functions(&self, starts: &[usize], rho: &[f64]) -> Vec<Function> {
        let terms = |class: usize, other: usize| {
            let column = coefficient_column(class, other);
            let vectors = starts[class]..starts[class + 1];
            vectors.map(move |vector| (vector, self.coefficients[vector * self.width + column]))
        };
        let mut functions = Vec::new();
        for ((a, b), rho) in class_pairs(self.width + 1).zip(rho) {
            functions.push(Function::new(terms(a, b).chain(terms(b, a)), -rho));
        }
        functions
    }
}

/// The two sides of `index:value`.
fn parse_entry(word: &str) -> Option<(u32, f64)> {
    let (index, value) = word.split_once(':')?;
    Some((index.parse().ok()?, parse_real(value)?))
}
