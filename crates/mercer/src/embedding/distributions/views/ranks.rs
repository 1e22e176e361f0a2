//! A bag's quantiles as ranks among those of the training bags, which no outlier can stretch.

use crate::Result;
use crate::arrays::Arrays;
use crate::data::Matrix;
use crate::distribution::quantiles::PER_COLUMN;
use crate::embedding::distributions::cache::hash;
use crate::error::ensure;
use crate::sort;

/// The most training values that are kept of each quantile, which sets how fine the ranks are.
const MOST_KNOTS: usize = 128;

pub(super) struct Ranks {
    /// For each quantile a row of training values, ascending and evenly spaced in rank.
    knots: Matrix,
    digest: u64,
}

impl Ranks {
    fn new(knots: Matrix) -> Self {
        let digest = hash(bytemuck::cast_slice::<f64, u8>(knots.values()));
        Self { knots, digest }
    }

    /// From the quantiles of each training bag. Only its first piece counts, so that large bags
    /// weigh no more than small ones.
    pub(super) fn learn(bags: &[Matrix]) -> Self {
        let count = bags.len().min(MOST_KNOTS);
        let mut knots = Matrix::zeros(bags[0].columns(), count);
        for quantile in 0..knots.rows() {
            let mut values: Vec<f64> = bags.iter().map(|pieces| pieces.row(0)[quantile]).collect();
            sort::numbers(&mut values);
            for (place, knot) in knots.row_mut(quantile).iter_mut().enumerate() {
                *knot = values[(2 * place + 1) * values.len() / (2 * count)];
            }
        }
        Self::new(knots)
    }

    pub(super) fn len(&self) -> usize {
        self.knots.rows()
    }

    /// A number that is the same for equal ranks.
    pub(super) fn digest(&self) -> u64 {
        self.digest
    }

    /// The rank of each of a bag's `quantiles`, from 0 to 1. Equal values count half.
    pub(super) fn of<'a>(&'a self, quantiles: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.knots.iter().zip(quantiles).map(|(knots, value)| {
            let below = knots.partition_point(|knot| knot < value);
            let up_to = knots.partition_point(|knot| knot <= value);
            (below + up_to) as f64 / (2 * knots.len()) as f64
        })
    }

    pub(super) fn store(&self, arrays: &mut Arrays) {
        arrays.put_matrix("knots", self.knots.clone());
    }

    /// For points of `dim` coordinates.
    pub(super) fn restore(arrays: &Arrays, dim: usize) -> Result<Self> {
        let knots = arrays.matrix("knots")?.clone();
        ensure!(
            Some(knots.rows()) == PER_COLUMN.checked_mul(dim) && !knots.values().is_empty(),
            "the ranks of the embedding are malformed"
        );
        Ok(Self::new(knots))
    }
}
