//! Shift-invariant kernels as mixtures of Gaussian kernels.
//!
//! Smoothing, integrals over bins and random frequencies each have a closed form for a Gaussian kernel, and so for
//! every mixture.

use std::f64::consts::PI;

use crate::data::Matrix;
use crate::random::Random;

/// Over a box this narrow, in bandwidths, a two-point Gauss rule errs less than a difference of integrals.
const NARROW: f64 = 0.01;
/// Candidates that are drawn for each radius that is kept.
const STRATUM: usize = 8;

/// Σ weight·exp(−rate·r²), of the whole distance r, or of each axis's and then multiplied.
#[derive(Clone, Debug)]
pub(super) struct Mixture {
    /// (weight, rate).
    pub(super) terms: Vec<(f64, f64)>,
    pub(super) by_axis: bool,
}

/// (weight, node) of a rule for means under the gamma distribution of this shape.
///
/// It is the trapezoidal rule in ln u, which converges exponentially: this step leaves an error near 1e-9.
fn gamma_rule(shape: f64) -> Vec<(f64, f64)> {
    // Both the logarithm and the density are taken from the mode, so that a large shape loses no digits.
    let (step, floor) = (0.45 / (0.7 + 0.6 * shape).sqrt(), -45.0);
    let node = |k: i32| {
        let t = f64::from(k) * step;
        ((shape * (t - t.exp_m1())).exp(), shape * t.exp())
    };
    let matters = |&(weight, u): &(f64, f64)| weight > 1e-11 && (u / shape).ln() > floor;
    let mut rule: Vec<_> = (0..).map(node).take_while(matters).collect();
    rule.extend((1..).map(|k| node(-k)).take_while(matters));
    // The weights that are left out fall geometrically.
    if let Some(last) = rule.last_mut() {
        last.0 /= -(-shape * step).exp_m1();
    }
    let total: f64 = rule.iter().map(|node| node.0).sum();
    rule.into_iter()
        .map(|(weight, u)| (weight / total, u))
        .collect()
}

impl Mixture {
    /// exp(−gamma·r²).
    pub(super) fn gaussian(gamma: f64) -> Self {
        Self {
            terms: vec![(1.0, gamma)],
            by_axis: false,
        }
    }

    /// exp(−gamma·r).
    pub(super) fn laplace(gamma: f64, by_axis: bool) -> Self {
        Self::of_gamma(0.5, |u| gamma * gamma / (4.0 * u), by_axis)
    }

    /// (1 + gamma·r²)^−alpha.
    pub(super) fn student(gamma: f64, alpha: f64, by_axis: bool) -> Self {
        Self::of_gamma(alpha, |u| gamma * u, by_axis)
    }

    fn of_gamma(shape: f64, rate: impl Fn(f64) -> f64, by_axis: bool) -> Self {
        Self {
            terms: gamma_rule(shape)
                .into_iter()
                .map(|(weight, u)| (weight, rate(u).min(1e300)))
                .collect(),
            by_axis,
        }
    }

    /// The kernel between points of `dim` coordinates that are each made a normal of this deviation.
    pub(super) fn smoothed(&self, deviation: f64, dim: usize) -> Self {
        let power = if self.by_axis {
            -0.5
        } else {
            -0.5 * dim as f64
        };
        let term = |&(weight, rate): &(f64, f64)| {
            let growth = 1.0 + 4.0 * rate * deviation * deviation;
            (weight * growth.powf(power), rate / growth)
        };
        Self {
            terms: self.terms.iter().map(term).collect(),
            ..*self
        }
    }

    fn total(&self) -> f64 {
        self.terms.iter().map(|term| term.0).sum()
    }

    /// The kernel of a point with itself.
    pub(super) fn peak(&self, dim: usize) -> f64 {
        self.total()
            .powf(if self.by_axis { dim as f64 } else { 1.0 })
    }

    fn draw_deviation(&self, random: &mut Random) -> f64 {
        let mut left = random.uniform() * self.total();
        let reached = self.terms.iter().find(|term| {
            left -= term.0;
            left <= 0.0
        });
        (2.0 * reached.unwrap_or(&self.terms[0]).1).sqrt()
    }

    /// Frequencies ω, a row each, with E cos(ω·(x − y)) = k(x, y) / k(x, x).
    ///
    /// Their directions are orthogonal as far as `dim` allows, and their lengths are stratified. Each row on its own
    /// still has the right distribution, so the mean is unbiased and varies less than that of independent draws.
    pub(super) fn frequencies(&self, count: usize, dim: usize, random: &mut Random) -> Matrix {
        let length = |_| {
            let normal = (0..dim)
                .map(|_| random.normal().powi(2))
                .sum::<f64>()
                .sqrt();
            if self.by_axis {
                normal
            } else {
                normal * self.draw_deviation(random)
            }
        };
        let mut lengths: Vec<f64> = (0..count * STRATUM).map(length).collect();
        lengths.sort_by(f64::total_cmp);
        let mut lengths: Vec<f64> = lengths
            .chunks(STRATUM)
            .map(|stratum| stratum[random.below(STRATUM)])
            .collect();
        random.shuffle(&mut lengths);
        let mut directions = Matrix::from_fn(count, dim, |_, _| random.normal());
        directions
            .values_mut()
            .chunks_mut(dim * dim)
            .for_each(|block| orthonormalise(block, dim));
        Matrix::from_fn(count, dim, |j, axis| {
            directions.row(j)[axis]
                * lengths[j]
                * if self.by_axis {
                    self.draw_deviation(random)
                } else {
                    1.0
                }
        })
    }
}

fn orthonormalise(rows: &mut [f64], dim: usize) {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    for start in (0..rows.len()).step_by(dim) {
        let (done, rest) = rows.split_at_mut(start);
        let row = &mut rest[..dim];
        for other in done.chunks(dim) {
            let overlap = dot(row, other);
            row.iter_mut()
                .zip(other)
                .for_each(|(x, y)| *x -= overlap * y);
        }
        let length = dot(row, row).sqrt().max(1e-300);
        row.iter_mut().for_each(|x| *x /= length);
    }
}

/// The mean of exp(−rate·(x − y)²), for x and y uniform on intervals of these widths whose centres are `gap` apart.
pub(super) fn between_intervals(rate: f64, gap: f64, widths: [f64; 2]) -> f64 {
    let unit = rate.sqrt();
    // On the negative side the integrals are small, so their differences keep their digits.
    let (x, widths) = (
        -(gap * unit).abs(),
        widths.map(|width| (width * unit).min(1e150)),
    );
    if x + (widths[0] + widths[1]) / 2.0 < -7.0 {
        0.0
    } else {
        averaged(0, x, &widths).max(0.0)
    }
}

/// The integral of exp(−x²) from −∞, taken `order` times, and averaged over a box of each width in turn.
fn averaged(order: usize, x: f64, widths: &[f64]) -> f64 {
    match *widths {
        [] if order == 0 => (-x * x).exp(),
        [] if order == 1 => PI.sqrt() / 2.0 * libm::erfc(-x),
        [] => (x * PI.sqrt() * libm::erfc(-x) + (-x * x).exp()) / 2.0,
        [0.0, ref rest @ ..] => averaged(order, x, rest),
        [width, ref rest @ ..] if width < NARROW => {
            let node = width / 12_f64.sqrt();
            (averaged(order, x + node, rest) + averaged(order, x - node, rest)) / 2.0
        }
        [width, ref rest @ ..] => {
            (averaged(order + 1, x + width / 2.0, rest)
                - averaged(order + 1, x - width / 2.0, rest))
                / width
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(mixture: &Mixture, r: f64) -> f64 {
        mixture
            .terms
            .iter()
            .map(|(weight, rate)| weight * (-rate * r * r).exp())
            .sum()
    }

    #[test]
    fn mixtures_equal_their_kernels() {
        for r in [0.0, 1e-6, 0.01, 0.3, 1.0, 4.0, 50.0, 1e4] {
            assert!(
                (value(&Mixture::laplace(0.7, false), r) - (-0.7 * r).exp()).abs() < 2e-8,
                "{r}"
            );
            for alpha in [0.01, 0.3, 1.0, 2.5, 40.0, 1e6] {
                let (got, want) = (
                    value(&Mixture::student(0.7, alpha, false), r),
                    (1.0 + 0.7 * r * r).powf(-alpha),
                );
                assert!((got - want).abs() < 2e-8, "{r} {alpha}: {got} {want}");
            }
        }
    }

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
                let pairs =
                    nodes(widths[0]).flat_map(|x| nodes(widths[1]).map(move |y| gap + x - y));
                let want = pairs.map(|r| (-1.5 * r * r).exp()).sum::<f64>() / 250_000.0;
                assert!(
                    (between_intervals(1.5, gap, widths) - want).abs() < 2e-6,
                    "{widths:?} {gap}"
                );
            }
        }
    }

    #[test]
    fn frequencies_have_the_kernel_as_their_characteristic_function() {
        let cases = [
            (Mixture::gaussian(0.5), (-0.5_f64).exp()),
            (Mixture::laplace(0.5, false), (-0.5_f64).exp()),
            (Mixture::laplace(0.5, true), (-0.7_f64).exp()),
            (Mixture::student(2.0, 1.0, true), 1.0 / (1.72 * 2.28)),
        ];
        for (mixture, want) in cases {
            let frequencies = mixture.frequencies(10_000, 3, &mut Random::new(1, "test"));
            let got = frequencies
                .iter()
                .map(|omega| (0.6 * omega[0] - 0.8 * omega[2]).cos())
                .sum::<f64>()
                / 1e4;
            assert!((got - want).abs() < 0.02, "{got} {want}");
        }
    }
}
