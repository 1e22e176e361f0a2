//! The entry points for each float type. They are not generic, so each loop is compiled once, here.

use crate::lanes::{Float, dispatch};
use crate::{Metric, Panels, Row, Shape, fused, shape, sums, tile};

/// Given (gamma, rows, weights, panels, sums), does the work of [`Real::tile`] with [`Metric::Dot`] and then of
/// [`Real::map_and_sum`] with a Gaussian, in one loop. The rows are dense, and a multiple of [`TALL`](crate::TALL).
/// `sums` needs room for a multiple of 32 points, and what lies beyond the last point is overwritten.
pub type SumGaussians<T> = fn(f64, &[Row<'_, T>], &[T], &Panels<T>, &mut [T]);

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
}

macro_rules! real {
    ($float:ty, $fused:expr) => {
        impl Real for $float {
            const SUM_GAUSSIANS: Option<SumGaussians<Self>> = $fused;

            #[inline(never)]
            fn tile(
                metric: Metric,
                rows: &[Row<'_, Self>],
                panels: &Panels<Self>,
                out: &mut [Self],
            ) {
                dispatch(tile::Tile {
                    metric,
                    rows,
                    panels,
                    out,
                })
            }
            #[inline(never)]
            fn map(shape: Shape, values: &mut [Self]) {
                dispatch(shape::Shaped(shape, shape::InPlace(values)))
            }
            #[inline(never)]
            fn map_and_sum(shape: Shape, block: &[Self], weights: &[Self], sums: &mut [Self]) {
                dispatch(shape::Shaped(
                    shape,
                    shape::Summed {
                        block,
                        weights,
                        sums,
                    },
                ))
            }
            #[inline(never)]
            fn combine(rows: &[(f64, &[Self])], sums: &mut [f64]) {
                dispatch(sums::Combine { rows, sums })
            }
        }
    };
}

real!(f32, Some(fused::sum));
real!(f64, None);
