//! The `precomputed` embedding: inner products that the user supplies.

use std::sync::Arc;

use crate::data::{Inputs, Kind, Matrix, Precomputed};
use crate::embedding::{Embedded, Embedding, Entry};
use crate::error::ensure;
use crate::gram::Stored;
use crate::spec::Grid;
use crate::{Claim, Error, Result, Run, Spec, Verdict, message, setting};

pub(super) const PRECOMPUTED: Entry = Entry {
    name: "precomputed",
    kinds: &[Kind::Precomputed],
    keys: &[],
    normalize: false,
    grids: |spec, _, _| Ok(vec![Grid::new(spec)]),
    build: |spec, _| {
        let is_normalized = spec.value_or("normalize", false)?;
        Ok(Arc::new(GivenProducts { is_normalized }))
    },
    sweep: None,
};

/// Mirrored entries may differ by this share of the largest, as text files round them.
const ASYMMETRY: f64 = 1e-4;
/// About how many entries of each row are compared with their mirror images. Columns in the wrong
/// order show in a few.
const PROBES_PER_ROW: usize = 64;

struct GivenProducts {
    is_normalized: bool,
}

impl GivenProducts {
    fn check_takes_new_examples(&self) -> Result<()> {
        ensure!(
            !self.is_normalized,
            usage: "`precomputed:normalize=true` needs each new example's kernel value with itself, \
                    which its row lacks; normalise the values before you give them"
        );
        Ok(())
    }
}

fn kernel_values(inputs: &Inputs) -> Result<&Precomputed> {
    match inputs {
        Inputs::Precomputed(values) => Ok(values),
        _ => Err(Error::data(message![
            "the model needs precomputed kernel values; use ",
            setting("kind").to("precomputed")
        ])),
    }
}

/// The kernel between example `i` of `examples` and example `j` of `training`.
fn value(examples: &Precomputed, i: usize, training: &Precomputed, j: usize) -> f64 {
    examples.matrix.row(examples.members[i])[training.members[j]]
}

fn afford(rows: usize, columns: usize, run: &Run) -> Result<()> {
    let bytes = 8.0 * rows as f64 * columns as f64;
    run.afford(bytes, "the kernel matrix", "use fewer examples")
}

/// The images of training examples.
fn among(training: &Precomputed, run: &Run) -> Result<Embedded<'static>> {
    let height = training.matrix.rows();
    let width = training.matrix.columns();
    ensure!(
        height == width,
        "a kernel matrix for training must be square, but this is {height} × {width}"
    );
    let count = training.members.len();
    afford(count, count, run)?;
    ensure!(
        !holds_distances(training),
        "the matrix has a diagonal of zeros, so it holds distances and is no kernel; \
         turn each distance d into a similarity, such as exp(-d / median distance)"
    );
    let entry = |i, j| value(training, i, training, j);
    let products = match find_asymmetry(training) {
        None => Matrix::from_fn(count, count, entry),
        Some((i, j)) => {
            run.warn(format!(
                "the kernel matrix is not symmetric, as at row {i}, column {j}, so mirrored entries \
                 are averaged; check the order of its columns"
            ));
            Matrix::from_fn(count, count, |i, j| (entry(i, j) + entry(j, i)) / 2.0)
        }
    };
    Embedded::among(Stored::shared(products), run)
}

/// A kernel has |k(x, y)|² ≤ k(x, x)·k(y, y). With a diagonal of zeros, only negated distances may
/// serve as one.
fn holds_distances(training: &Precomputed) -> bool {
    let entry = |i, j| value(training, i, training, j);
    let all = || 0..training.members.len();
    all().all(|i| entry(i, i) == 0.0) && all().any(|i| all().any(|j| entry(i, j) > 0.0))
}

/// The row and column of an entry that differs from its mirror image, if a sample has one.
fn find_asymmetry(training: &Precomputed) -> Option<(usize, usize)> {
    let magnitudes = training.matrix.values().iter().map(|value| value.abs());
    let tolerance = ASYMMETRY * magnitudes.fold(0.0, f64::max);
    let entry = |i, j| value(training, i, training, j);
    for i in 0..training.members.len() {
        for j in (0..i).step_by(1 + i / PROBES_PER_ROW) {
            if (entry(i, j) - entry(j, i)).abs() > tolerance {
                return Some((i, j));
            }
        }
    }
    None
}

/// The images of training examples and of `new` ones.
fn across(training: &Precomputed, new: &Precomputed, run: &Run) -> Result<Embedded<'static>> {
    let expected = training.matrix.columns();
    let width = new.matrix.columns();
    ensure!(
        width == expected,
        "the kernel matrix has {width} columns; it needs one for each of the {expected} training \
         examples"
    );
    let rows = training.members.len();
    let columns = new.members.len();
    afford(rows, columns, run)?;
    let products = Matrix::from_fn(rows, columns, |i, j| value(new, j, training, i));
    // The squared norms of new examples are not known, so only the products may be used.
    Embedded::across(
        Stored::shared(products),
        vec![0.0; rows],
        vec![0.0; columns],
    )
}

impl Embedding for GivenProducts {
    fn spec(&self) -> Spec {
        Spec::new(PRECOMPUTED.name)
    }

    fn embed<'a>(
        &self,
        rows: &'a Inputs,
        columns: Option<&'a Inputs>,
        run: &Run,
    ) -> Result<Embedded<'a>> {
        let training = kernel_values(rows)?;
        match columns {
            None => among(training, run),
            Some(columns) => {
                self.check_takes_new_examples()?;
                across(training, kernel_values(columns)?, run)
            }
        }
    }

    /// New examples bring their own values, so a model keeps only which columns are its support.
    fn keep(&self, support: Inputs, _: &Run) -> Result<Inputs> {
        self.check_takes_new_examples()?;
        let Inputs::Precomputed(Precomputed { matrix, members }) = support else {
            return Ok(support);
        };
        Ok(Inputs::Precomputed(Precomputed {
            matrix: Arc::new(Matrix::zeros(0, matrix.columns())),
            members,
        }))
    }

    fn injective(&self, _: bool) -> Claim {
        let reason = "nothing is known about a precomputed kernel";
        Claim::new(Verdict::Unproved, reason)
    }
}
