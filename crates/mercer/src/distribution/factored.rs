//! The inner products of distributions that share few atoms, as histograms on one set of bins do.
//!
//! With K the kernel between distinct atoms, and A and B the masses that each side puts on its own,
//! the products are A·(B·Kᵀ)ᵀ. Only those two factors are held, so the memory grows with the number
//! of distributions and not with its square.

use std::sync::Arc;

use mercer_simd::Real;

use super::base::Base;
use super::pairs::InnerProducts;
use super::table::Side;
use crate::data::Matrix;
use crate::gram::{self, Gram, Measure, Strip, Traits};
use crate::stats::dot;
use crate::{Precision, Result, Run, parallel};

/// Each factor is held twice while it is laid out for the tiles, and takes at most half the budget.
const BYTES_PER_MASS: usize = 4 * 2 * size_of::<f64>();
/// Rows of a factor enough to be worth a task.
const ROWS_A_TASK: usize = 256;

/// Whether the factors of these `sides` fit in memory, and their kernels take less work than the
/// norm of each distribution by itself does.
pub(super) fn suit(sides: &[&Side], run: &Run) -> bool {
    let atoms = sides.iter().map(|side| side.distinct()).max().unwrap_or(0);
    let sizes = sides.iter().flat_map(|side| side.sizes());
    let pairs_within: usize = sizes.map(|size| size * size).sum();
    let examples: usize = sides.iter().map(|side| side.len()).sum();
    atoms * atoms <= pairs_within && BYTES_PER_MASS * atoms * (examples + atoms) <= run.memory()
}

/// Those of `rows` with `columns`, or among the rows.
pub(super) fn products(
    rows: &Side,
    columns: Option<&Side>,
    base: &Base,
    run: &Run,
) -> Result<InnerProducts> {
    let row_masses = rows.masses();
    let row_means = weighted_sums(&row_masses, &rows.kernel(rows, base, run)?);
    let row_norms = squared_norms(&row_masses, &row_means);
    let dots = |means| gram::of_dense(&row_masses, Some(means), Measure::Dot, Precision::Double);
    let Some(columns) = columns else {
        let square = Square {
            products: dots(&row_means),
            diagonal: row_norms.clone(),
        };
        return Ok(InnerProducts {
            products: Arc::new(square),
            column_norms: row_norms.clone(),
            row_norms,
        });
    };
    let masses = columns.masses();
    let at_own_atoms = weighted_sums(&masses, &columns.kernel(columns, base, run)?);
    let at_row_atoms = weighted_sums(&masses, &columns.kernel(rows, base, run)?);
    Ok(InnerProducts {
        products: dots(&at_row_atoms),
        row_norms,
        column_norms: squared_norms(&masses, &at_own_atoms),
    })
}

/// `masses`·`kernel`: each distribution's mean embedding, at the atoms of the kernel's columns.
fn weighted_sums(masses: &Matrix, kernel: &Matrix) -> Matrix {
    let mut sums = Matrix::zeros(masses.rows(), kernel.columns());
    parallel::for_each_row(
        sums.values_mut(),
        kernel.columns(),
        ROWS_A_TASK,
        &|i, out| {
            let terms = masses.row(i).iter().copied().zip(kernel.iter());
            let terms: Vec<_> = terms.filter(|&(mass, _)| mass != 0.0).collect();
            f64::combine(&terms, out);
        },
    );
    sums
}

fn squared_norms(masses: &Matrix, means: &Matrix) -> Vec<f64> {
    let rows = masses.iter().zip(means.iter());
    rows.map(|(masses, means)| dot(masses, means)).collect()
}

/// A product of two different factors that is known to be square.
struct Square {
    products: Arc<dyn Gram>,
    diagonal: Vec<f64>,
}

impl Gram for Square {
    fn shape(&self) -> (usize, usize) {
        self.products.shape()
    }

    fn strip<'a>(&'a self, columns: &[usize]) -> Box<dyn Strip + 'a> {
        self.products.strip(columns)
    }

    fn diagonal(&self, i: usize) -> f64 {
        self.diagonal[i]
    }

    fn traits(&self) -> Traits {
        self.products.traits()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::data::{Bags, Histograms, Inputs};
    use crate::distribution::atoms::Atoms;
    use crate::distribution::table;
    use crate::random::Random;

    /// Histograms on unit bins from `start`. Every third lacks the last bin.
    fn histograms(count: usize, start: f64, random: &mut Random) -> Inputs {
        let sizes: Vec<usize> = (0..count).map(|i| 6 - usize::from(i % 3 == 2)).collect();
        let centres = |&size: &usize| Matrix::from_fn(size, 1, |bin, _| start + bin as f64);
        let bags = Bags::from_matrices(&Vec::from_iter(sizes.iter().map(centres))).unwrap();
        let bins: usize = sizes.iter().sum();
        let counts = (0..bins).map(|_| 0.1 + random.uniform()).collect();
        let widths = Matrix::from_fn(bins, 1, |_, _| 1.0);
        Inputs::Histograms(Histograms::new(bags.with_weights(counts).unwrap(), widths).unwrap())
    }

    #[test]
    fn the_factors_give_the_whole_tables_products() {
        let random = &mut Random::new(0, "factors");
        let inputs = [histograms(20, 0.0, random), histograms(7, 1.5, random)];
        let [rows, columns] = inputs.each_ref().map(|it| Atoms::of(it, None).unwrap());
        let base = &Base::new(&"mean:base=gaussian:gamma=0.3".parse().unwrap()).unwrap();
        let run = &Run::new(&Context::default(), Precision::Double, 0);
        let among = |atoms| table::products(atoms, None, base, run).unwrap();

        for other in [None, Some(&columns)] {
            let other_side = other.map(Side::new);
            let found = products(&Side::new(&rows), other_side.as_ref(), base, run).unwrap();
            let expected = table::products(&rows, other, base, run).unwrap();
            let [all_rows, all_columns] =
                [expected.rows(), expected.columns()].map(|count| Vec::from_iter(0..count));
            let matrix = gram::block(&*found.products, &all_rows, &all_columns, run).unwrap();
            for (found, expected) in matrix.values().iter().zip(expected.values()) {
                assert!((found - expected).abs() < 1e-14);
            }
            let sides = [
                (found.row_norms, &rows),
                (found.column_norms, other.unwrap_or(&rows)),
            ];
            for (norms, atoms) in sides {
                let own = among(atoms);
                assert!((0..atoms.len()).all(|i| (norms[i] - own.row(i)[i]).abs() < 1e-14));
            }
        }
    }
}
