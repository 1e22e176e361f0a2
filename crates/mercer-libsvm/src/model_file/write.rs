//! Writes a model file, with its lines in LIBSVM's order.

use std::fmt::Display;
use std::io::{self, Write};

use super::{class_starts, coefficient_column};
use crate::model::{Svm, class_pairs};
use crate::numbers::{General, exact, feature};
use crate::parameters::Kernel;
use crate::probability::Probability;

pub(crate) fn write(svm: &Svm, out: &mut dyn Write) -> io::Result<()> {
    let classifies = svm.svm_type.classifies();
    let class_count = if classifies { svm.classes.len() } else { 2 };
    writeln!(out, "svm_type {}", svm.svm_type.name())?;
    write_kernel(&svm.kernel, out)?;
    writeln!(out, "nr_class {class_count}")?;
    writeln!(out, "total_sv {}", svm.support.len())?;
    let rho = svm.functions.iter().map(|function| negated(function.bias));
    write_list("rho", rho, out)?;
    if classifies {
        write_list("label", &svm.classes, out)?;
    }
    if let Some(probability) = &svm.probability {
        write_probability(probability, out)?;
    }
    if classifies {
        write_list("nr_sv", &svm.support_counts, out)?;
    }
    writeln!(out, "SV")?;
    write_support(svm, class_count, out)
}

/// Subtracting from 0 keeps a zero from being written as `-0`.
fn negated(value: f64) -> General {
    exact(0.0 - value)
}

fn write_list(
    key: &str,
    values: impl IntoIterator<Item = impl Display>,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{key}")?;
    for value in values {
        write!(out, " {value}")?;
    }
    writeln!(out)
}

fn write_kernel(kernel: &Kernel, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "kernel_type {}", kernel.kind.name())?;
    if kernel.has_degree() {
        writeln!(out, "degree {}", kernel.degree)?;
    }
    if kernel.has_gamma() {
        writeln!(out, "gamma {}", exact(kernel.gamma))?;
    }
    if kernel.has_offset() {
        writeln!(out, "coef0 {}", exact(kernel.offset))?;
    }
    Ok(())
}

fn write_probability(probability: &Probability, out: &mut dyn Write) -> io::Result<()> {
    match probability {
        Probability::Sigmoids(sigmoids) => {
            let slopes = sigmoids.iter().map(|&[slope, _]| negated(slope));
            let offsets = sigmoids.iter().map(|&[_, offset]| negated(offset));
            write_list("probA", slopes, out)?;
            write_list("probB", offsets, out)
        }
        Probability::Laplace(sigma) => writeln!(out, "probA {}", exact(*sigma)),
        Probability::Marks(marks) => {
            write_list("prob_density_marks", marks.iter().copied().map(exact), out)
        }
    }
}

/// The coefficients, as a row of `class_count - 1` for each support vector.
fn coefficient_rows(svm: &Svm, class_count: usize) -> Vec<f64> {
    let width = class_count - 1;
    let starts = class_starts(&svm.support_counts, svm.support.len());
    let mut coefficients = vec![0.0; svm.support.len() * width];
    for ((a, b), function) in class_pairs(class_count).zip(&svm.functions) {
        for &(vector, coefficient) in &function.terms {
            let column = if vector < starts[b] {
                coefficient_column(a, b)
            } else {
                coefficient_column(b, a)
            };
            coefficients[vector * width + column] = coefficient;
        }
    }
    coefficients
}

fn write_support(svm: &Svm, class_count: usize, out: &mut dyn Write) -> io::Result<()> {
    let width = class_count - 1;
    let coefficients = coefficient_rows(svm, class_count);
    // Each write to `out` checks for Ctrl-C, so a line is gathered first.
    let mut line = Vec::new();
    for vector in 0..svm.support.len() {
        for &coefficient in &coefficients[vector * width..][..width] {
            write!(line, "{} ", exact(coefficient))?;
        }
        let (indices, values) = svm.support.row(vector);
        for (index, &value) in indices.iter().zip(values) {
            if svm.kernel.is_precomputed() {
                write!(line, "0:{index} ")?;
            } else {
                write!(line, "{index}:{} ", feature(value))?;
            }
        }
        line.push(b'\n');
        out.write_all(&line)?;
        line.clear();
    }
    Ok(())
}
