//! The min-max kernel, which is Tanimoto's similarity for counts.
//!
//! ```text
//! t = Σᵤ min(xᵤ, yᵤ) / Σᵤ max(xᵤ, yᵤ)
//! ```
//!
//! As min + max is the sum of the two, the divisor is Σ xᵤ + Σ yᵤ less the sum of the minima. So
//! only the patterns that both examples have are visited.

use std::sync::Arc;

use super::tally::Tally;
use crate::data::Sparse;
use crate::embedding::Embedded;
use crate::gram::{self, Entrywise, Gram, Measure};
use crate::{Error, Precision, Result, Run};

/// The memory that a unary coordinate takes, as a sparse vector and in the kernel matrix's copy.
const COORDINATE_BYTES: f64 = 24.0;

/// Σᵤ max(xᵤ, yᵤ), from the sum of the minima and the sums of x and of y.
pub(super) fn sum_of_maxima(minima: f64, x_total: f64, y_total: f64) -> f64 {
    // Two examples without patterns have the product 0, as the image of each is 0.
    (x_total + y_total - minima).max(f64::MIN_POSITIVE)
}

/// The images, given the sums of the `minima` and the sum of each row's and column's coordinates.
pub(super) fn images(
    minima: Arc<dyn Gram>,
    row_totals: Vec<f64>,
    column_totals: Vec<f64>,
) -> Result<Embedded<'static>> {
    let norms = |totals: &[f64]| totals.iter().map(|&it| f64::from(it > 0.0)).collect();
    let row_norms = norms(&row_totals);
    let column_norms = norms(&column_totals);
    let ratios = Entrywise {
        double: minima.traits().double,
        source: minima,
        rows: row_totals,
        columns: column_totals,
        function: |minima: f64, x: f64, y: f64| minima / sum_of_maxima(minima, x, y),
    };
    Embedded::across(Arc::new(ratios), row_norms, column_norms)
}

/// The images of the examples of `tally` among themselves. `coordinate(count, id)` gives xᵤ, which
/// rises with the count.
///
/// Counts are written in unary: a pattern that occurs c times fills the first c of its coordinates.
/// With coordinate i at √(xᵤ(i) − xᵤ(i − 1)), a plain dot product gives the sum of the minima.
pub(super) fn among(
    tally: &Tally,
    coordinate: &dyn Fn(f64, u32) -> f64,
    run: &Run,
) -> Result<Embedded<'static>> {
    let mut largest_counts = vec![0; tally.ids.len()];
    let mut occurrences = 0.0;
    for &(id, count) in tally.counts.iter().flatten() {
        largest_counts[id as usize] = largest_counts[id as usize].max(count as u32);
        occurrences += count;
    }
    let cure = "count fewer patterns, or leave out `minmax`";
    run.afford(occurrences * COORDINATE_BYTES, "the min-max kernel", cure)?;

    let mut starts = Vec::with_capacity(largest_counts.len());
    let mut width: u32 = 0;
    for count in largest_counts {
        starts.push(width);
        let too_many = || Error::data(format!("there are too many occurrences; {cure}"));
        width = width.checked_add(count).ok_or_else(too_many)?;
    }
    let in_unary = |&(id, count): &(u32, f64)| {
        let start = starts[id as usize];
        (0..count as u32).map(move |i| {
            let step = coordinate(f64::from(i + 1), id) - coordinate(f64::from(i), id);
            (start + i, step.sqrt())
        })
    };
    let examples = tally.counts.iter();
    let vectors = Sparse::from_sorted(examples.map(|counts| counts.iter().flat_map(in_unary)));
    let total = |counts: &Vec<(u32, f64)>| {
        let coordinates = counts.iter().map(|&(id, count)| coordinate(count, id));
        coordinates.sum()
    };
    let totals: Vec<f64> = tally.counts.iter().map(total).collect();
    let minima = gram::of_sparse(&vectors, None, Measure::Dot, Precision::Double);
    images(minima, totals.clone(), totals)
}
