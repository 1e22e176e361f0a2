//! The mean of a Gaussian kernel between two intervals, which is the kernel between two bins along
//! one axis.
//!
//! The mean of f over an interval of width w around x is (F(x + w/2) − F(x − w/2)) / w, where F is
//! an antiderivative of f. Two intervals apply that twice.

use std::f64::consts::PI;

/// Over an interval this narrow, in bandwidths, a two-point Gauss rule errs less than a difference
/// of antiderivatives.
const NARROW: f64 = 0.01;
/// Intervals this many bandwidths apart have a kernel below exp(−49), which is taken as 0.
const FAR_APART: f64 = 7.0;
/// Widths are capped at this many bandwidths, so that squares stay finite.
const WIDEST: f64 = 1e150;

/// The mean of exp(−rate·(x − y)²), for x and y uniform on intervals of these widths whose centres
/// are `gap` apart.
pub(super) fn mean_gaussian(rate: f64, gap: f64, widths: [f64; 2]) -> f64 {
    let per_bandwidth = rate.sqrt();
    // On the negative side the antiderivatives are small, so their differences keep their digits.
    let x = -(gap * per_bandwidth).abs();
    let widths = widths.map(|width| (width * per_bandwidth).min(WIDEST));
    if x + (widths[0] + widths[1]) / 2.0 < -FAR_APART {
        0.0
    } else {
        averaged(0, x, &widths).max(0.0)
    }
}

/// The integral of exp(−x²) from −∞, taken `order` times, for an order of 0, 1 or 2.
fn antiderivative(order: usize, x: f64) -> f64 {
    match order {
        0 => (-x * x).exp(),
        1 => PI.sqrt() / 2.0 * libm::erfc(-x),
        _ => (x * PI.sqrt() * libm::erfc(-x) + (-x * x).exp()) / 2.0,
    }
}

/// The [`antiderivative`] at `x`, averaged over an interval of each width in turn.
fn averaged(order: usize, x: f64, widths: &[f64]) -> f64 {
    let Some((&width, rest)) = widths.split_first() else {
        return antiderivative(order, x);
    };
    if width == 0.0 {
        averaged(order, x, rest)
    } else if width < NARROW {
        let gauss_node = width / 12_f64.sqrt();
        (averaged(order, x + gauss_node, rest) + averaged(order, x - gauss_node, rest)) / 2.0
    } else {
        let upper = averaged(order + 1, x + width / 2.0, rest);
        let lower = averaged(order + 1, x - width / 2.0, rest);
        (upper - lower) / width
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_the_midpoint_rule() {
        let nodes =
            |width: f64| (0..500).map(move |k| ((f64::from(k) + 0.5) / 500.0 - 0.5) * width);
        for widths in [
            [0.0, 0.0],
            [0.0, 1.0],
            [1e-9, 1e-9],
            [0.008, 0.009],
            [0.007, 2.0],
            [0.5, 1.5],
        ] {
            for gap in [0.0, -0.4, 2.5, 30.0] {
                let distances =
                    nodes(widths[0]).flat_map(|x| nodes(widths[1]).map(move |y| gap + x - y));
                let want = distances.map(|r| (-1.5 * r * r).exp()).sum::<f64>() / 250_000.0;
                let got = mean_gaussian(1.5, gap, widths);
                assert!((got - want).abs() < 2e-6, "{widths:?} {gap}");
            }
        }
    }
}
