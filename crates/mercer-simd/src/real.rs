//! The entry points for each float type. They are not generic, so each loop is compiled once, here.

use crate::dispatch::dispatch;
use crate::gaussian_sums::sum_gaussians;
use crate::shape::{Map, MapAndSum};
use crate::soft_cells::ShareCells;
use crate::sums::Combine;
use crate::tile::Tile;
use crate::{Float, Metric, Panels, Row, Shape};

/// The work of [`Real::tile`] with [`Metric::Dot`], and then of [`Real::map_and_sum`] with a
/// Gaussian, in one loop.
///
/// The rows are dense, and a multiple of [`TALL`](crate::TALL). `sums` needs room for a multiple of
/// 32 points, and what lies beyond the last point is overwritten.
pub type SumGaussians<T> =
    fn(gamma: f64, rows: &[Row<'_, T>], weights: &[T], panels: &Panels<T>, sums: &mut [T]);

/// A float type with its vectorised loops.
pub trait Real: Float {
    /// The fused loop, if this type has one.
    const SUM_GAUSSIANS: Option<SumGaussians<Self>>;

    /// Sets `out[i * panels.len() + j]` to `metric` of `rows[i]` and point `j` of `panels`.
    fn tile(metric: Metric, rows: &[Row<'_, Self>], panels: &Panels<Self>, out: &mut [Self]);

    /// Replaces each value by `shape` of it.
    fn map(shape: Shape, values: &mut [Self]);

    /// Adds `weights[i] * shape(block[i * sums.len() + j])` to `sums[j]`, for every row `i`.
    fn map_and_sum(shape: Shape, block: &[Self], weights: &[Self], sums: &mut [Self]);

    /// Adds `weight * row[j]` to `sums[j]`, in f64, for every (weight, row).
    fn combine(rows: &[(f64, &[Self])], sums: &mut [f64]);

    /// Each row of `block` holds a point's squared distance d² from each of `nearest.len()` cells,
    /// which are a multiple of [`CELL_GROUP`](crate::CELL_GROUP). This lowers `nearest[j]` to the
    /// least of column `j`, and then turns each row into shares in proportion to exp(−rate·d²).
    fn share_cells(rate: f64, block: &mut [Self], nearest: &mut [Self]);
}

macro_rules! impl_real {
    ($float:ty, $sum_gaussians:expr) => {
        impl Real for $float {
            const SUM_GAUSSIANS: Option<SumGaussians<Self>> = $sum_gaussians;

            #[inline(never)]
            fn tile(
                metric: Metric,
                rows: &[Row<'_, Self>],
                panels: &Panels<Self>,
                out: &mut [Self],
            ) {
                dispatch(Tile {
                    metric,
                    rows,
                    panels,
                    out,
                })
            }

            #[inline(never)]
            fn map(shape: Shape, values: &mut [Self]) {
                dispatch(Map { shape, values })
            }

            #[inline(never)]
            fn map_and_sum(shape: Shape, block: &[Self], weights: &[Self], sums: &mut [Self]) {
                dispatch(MapAndSum {
                    shape,
                    block,
                    weights,
                    sums,
                })
            }

            #[inline(never)]
            fn combine(rows: &[(f64, &[Self])], sums: &mut [f64]) {
                dispatch(Combine { rows, sums })
            }

            #[inline(never)]
            fn share_cells(rate: f64, block: &mut [Self], nearest: &mut [Self]) {
                dispatch(ShareCells {
                    rate,
                    block,
                    nearest,
                })
            }
        }
    };
}

impl_real!(f32, Some(sum_gaussians));
impl_real!(f64, None);
