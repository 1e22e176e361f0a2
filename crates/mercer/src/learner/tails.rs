//! The logarithm of a mixture Σ βᵢk(xᵢ, x) where its terms underflow. Under a Gaussian kernel that
//! happens far from the data, and everywhere in some hundreds of dimensions.
//!
//! A root of a radial kernel is the same kernel at a wider bandwidth, and does not underflow. So
//! log k comes from that root's matrix, and the terms are added as logarithms.

use std::sync::Arc;

use super::softmax;
use crate::gram::Gram;
use crate::kernel::Kernel;
use crate::{Precision, Result, Run, Spec, parallel};

/// The degree of the root. It reaches down to log k = −7·10⁸, and leaves an error near 10⁻⁹.
const DEGREE: f64 = 1e6;
/// A mixture below this may have lost terms that matter.
const LEAST_EXACT: f64 = 1e-280;
/// The examples that one task takes.
const STRIP: usize = 32;

/// Whether a mixture's `value` is too small to take the logarithm of.
pub(crate) fn underflows(value: f64) -> bool {
    value < LEAST_EXACT
}

/// Gives the matrix of any kernel between the examples.
type GramOf<'a> = &'a dyn Fn(&Kernel, Precision) -> Result<Arc<dyn Gram>>;

/// The root of a radial kernel, between some examples.
pub(crate) struct Tails(Arc<dyn Gram>);

impl Tails {
    pub(crate) fn new(kernel: &Spec, gram_of: GramOf) -> Result<Self> {
        let exponent = match kernel.name() {
            "student" => "alpha",
            _ => "gamma",
        };
        let lowered = kernel.value::<f64>(exponent)? / DEGREE;
        let root = Kernel::new(&kernel.clone().with(exponent, lowered))?;
        gram_of(&root, Precision::Double).map(Self)
    }

    /// The logarithm, at each of `columns`, of the mixture with these `terms` (i, βᵢ).
    pub(crate) fn log_mixture(
        &self,
        terms: &[(usize, f64)],
        columns: &[usize],
        run: &Run,
    ) -> Result<Vec<f64>> {
        let (rows, weights): (Vec<usize>, Vec<f64>) = terms.iter().copied().unzip();
        let strips = parallel::try_map(columns.chunks(STRIP), |columns| {
            let mut roots = vec![0.0; rows.len() * columns.len()];
            self.0.strip(columns).double(&rows, &mut roots);
            run.check()?;
            let log_sum = |column: usize| {
                let log_term = |(row, weight): (&[f64], &f64)| {
                    weight.ln() + DEGREE * row[column].max(f64::MIN_POSITIVE).ln()
                };
                let rows = roots.chunks(columns.len()).zip(&weights);
                softmax(&mut rows.map(log_term).collect::<Vec<_>>())
            };
            Ok((0..columns.len()).map(log_sum).collect::<Vec<_>>())
        })?;
        Ok(strips.concat())
    }
}
