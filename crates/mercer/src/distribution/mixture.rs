//! Shift-invariant kernels as mixtures of Gaussian kernels: k(r) = Σ weight·exp(−rate·r²).
//!
//! Smoothing, integrals over bins and random frequencies each have a closed form for a Gaussian
//! kernel, and so for every mixture.

use crate::data::Matrix;
use crate::random::Random;
use crate::sort;
use crate::stats::dot;

/// The lengths that are drawn for each frequency, of which one is kept.
const STRATUM_SIZE: usize = 8;
/// Rates are capped, so that a rate times a distance of 0 is no NaN.
const LARGEST_RATE: f64 = 1e300;
/// A quadrature rule ends where its weights fall below this share of the largest.
const SMALLEST_WEIGHT: f64 = 1e-11;
/// A rule also ends at nodes this far below the mode, in logarithms. With a small shape, the
/// weights alone would take thousands of nodes to fade.
const LOWEST_LOG_NODE: f64 = -45.0;

/// One Gaussian of a mixture: weight·exp(−rate·r²).
#[derive(Clone, Copy, Debug)]
pub(crate) struct Term {
    pub(crate) weight: f64,
    pub(crate) rate: f64,
}

/// A kernel that is a sum of Gaussians of the distance r.
#[derive(Clone, Debug)]
pub(crate) struct Mixture {
    pub(crate) terms: Vec<Term>,
    /// Whether the sum is taken of each axis's distance, and those sums are multiplied.
    pub(crate) by_axis: bool,
}

/// A node of a quadrature rule.
struct Node {
    weight: f64,
    position: f64,
}

/// A rule for means over u, where u has the gamma distribution of this shape.
///
/// It is the trapezoidal rule in ln u, which converges exponentially.
fn gamma_rule(shape: f64) -> Vec<Node> {
    // The density narrows as 1/√shape. This step leaves an error near 1e-9.
    let step = 0.45 / (0.7 + 0.6 * shape).sqrt();
    // The logarithm and the density are taken from the mode, so that a large shape loses no digits.
    let node = |k: i32| {
        let t = f64::from(k) * step;
        Node {
            weight: (shape * (t - t.exp_m1())).exp(),
            position: shape * t.exp(),
        }
    };
    let matters = |node: &Node| {
        node.weight > SMALLEST_WEIGHT && (node.position / shape).ln() > LOWEST_LOG_NODE
    };
    let mut rule: Vec<Node> = (0..).map(node).take_while(matters).collect();
    rule.extend((1..).map(|k| node(-k)).take_while(matters));
    // The weights below the lowest node fall geometrically, and it takes their sum.
    if let Some(lowest) = rule.last_mut() {
        lowest.weight /= -(-shape * step).exp_m1();
    }
    let total: f64 = rule.iter().map(|node| node.weight).sum();
    for node in &mut rule {
        node.weight /= total;
    }
    rule
}

impl Mixture {
    /// exp(−gamma·r²).
    pub(crate) fn gaussian(gamma: f64) -> Self {
        let term = Term {
            weight: 1.0,
            rate: gamma,
        };
        Self {
            terms: vec![term],
            by_axis: false,
        }
    }

    /// exp(−gamma·r), which is the mean of exp(−gamma²·r²/4u) over u ~ Gamma(1/2).
    pub(crate) fn laplace(gamma: f64) -> Self {
        Self::over_gamma_distribution(0.5, |u| gamma * gamma / (4.0 * u))
    }

    /// (1 + gamma·r²)^−alpha, which is the mean of exp(−gamma·u·r²) over u ~ Gamma(alpha).
    pub(crate) fn student(gamma: f64, alpha: f64) -> Self {
        Self::over_gamma_distribution(alpha, |u| gamma * u)
    }

    /// The mean of exp(−rate(u)·r²) over u ~ Gamma(shape).
    fn over_gamma_distribution(shape: f64, rate: impl Fn(f64) -> f64) -> Self {
        let term = |node: Node| Term {
            weight: node.weight,
            rate: rate(node.position).min(LARGEST_RATE),
        };
        Self {
            terms: gamma_rule(shape).into_iter().map(term).collect(),
            by_axis: false,
        }
    }

    /// The product over the axes of this kernel on each.
    pub(crate) fn on_each_axis(self) -> Self {
        Self {
            by_axis: true,
            ..self
        }
    }

    /// The kernel between points of `dim` coordinates, once each is replaced by a normal of this
    /// standard deviation.
    pub(crate) fn smoothed(&self, deviation: f64, dim: usize) -> Self {
        let axes = if self.by_axis { 1 } else { dim };
        let smooth = |term: &Term| {
            // Variances add under convolution: the Gaussian's 1/(2·rate), and deviation² twice.
            let variance_ratio = 1.0 + 4.0 * term.rate * deviation * deviation;
            Term {
                weight: term.weight * variance_ratio.powf(-0.5 * axes as f64),
                rate: term.rate / variance_ratio,
            }
        };
        Self {
            terms: self.terms.iter().map(smooth).collect(),
            by_axis: self.by_axis,
        }
    }

    fn total_weight(&self) -> f64 {
        self.terms.iter().map(|term| term.weight).sum()
    }

    /// The kernel of a point with itself.
    pub(crate) fn peak(&self, dim: usize) -> f64 {
        let factors = if self.by_axis { dim } else { 1 };
        self.total_weight().powf(factors as f64)
    }

    /// Draws a term by its weight, and gives the standard deviation of its frequencies, √(2·rate).
    fn draw_deviation(&self, random: &mut Random) -> f64 {
        let mut remaining = random.uniform() * self.total_weight();
        let mut drawn = &self.terms[0];
        for term in &self.terms {
            remaining -= term.weight;
            if remaining <= 0.0 {
                drawn = term;
                break;
            }
        }
        (2.0 * drawn.rate).sqrt()
    }

    /// Frequencies ω, a row each, with E cos(ω·(x − y)) = k(x, y) / k(x, x).
    ///
    /// Their directions are orthogonal as far as `dim` allows, and their lengths are stratified.
    /// Each row on its own still has the right distribution, so the mean is unbiased and varies
    /// less than that of independent draws.
    pub(crate) fn frequencies(&self, count: usize, dim: usize, random: &mut Random) -> Matrix {
        let lengths = self.stratified_lengths(count, dim, random);
        let mut directions = Matrix::from_fn(count, dim, |_, _| random.normal());
        for square in directions.values_mut().chunks_mut(dim * dim) {
            orthonormalise(square, dim);
        }
        Matrix::from_fn(count, dim, |row, axis| {
            let coordinate = directions.row(row)[axis] * lengths[row];
            if self.by_axis {
                coordinate * self.draw_deviation(random)
            } else {
                coordinate
            }
        })
    }

    /// The lengths of `count` frequencies, one from each quantile, in random order. If each axis
    /// draws its own term, they are the lengths of standard normal vectors.
    fn stratified_lengths(&self, count: usize, dim: usize, random: &mut Random) -> Vec<f64> {
        let mut candidates = Vec::with_capacity(count * STRATUM_SIZE);
        for _ in 0..count * STRATUM_SIZE {
            let squared_length: f64 = (0..dim).map(|_| random.normal().powi(2)).sum();
            let mut length = squared_length.sqrt();
            if !self.by_axis {
                length *= self.draw_deviation(random);
            }
            candidates.push(length);
        }
        sort::numbers(&mut candidates);
        let mut lengths: Vec<f64> = candidates
            .chunks(STRATUM_SIZE)
            .map(|stratum| stratum[random.below(STRATUM_SIZE)])
            .collect();
        random.shuffle(&mut lengths);
        lengths
    }
}

/// The modified Gram–Schmidt process on up to `dim` rows of `dim` values.
fn orthonormalise(rows: &mut [f64], dim: usize) {
    for start in (0..rows.len()).step_by(dim) {
        let (done, rest) = rows.split_at_mut(start);
        let row = &mut rest[..dim];
        for earlier in done.chunks(dim) {
            let overlap = dot(row, earlier);
            for (x, y) in row.iter_mut().zip(earlier) {
                *x -= overlap * y;
            }
        }
        // A row that vanished stays zero.
        let length = dot(row, row).sqrt().max(1e-300);
        for x in row {
            *x /= length;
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
            .map(|term| term.weight * (-term.rate * r * r).exp())
            .sum()
    }

    #[test]
    fn mixtures_equal_their_kernels() {
        for r in [0.0, 1e-6, 0.01, 0.3, 1.0, 4.0, 50.0, 1e4] {
            let got = value(&Mixture::laplace(0.7), r);
            assert!((got - (-0.7 * r).exp()).abs() < 2e-8, "{r}");
            for alpha in [0.01, 0.3, 1.0, 2.5, 40.0, 1e6] {
                let got = value(&Mixture::student(0.7, alpha), r);
                let want = (1.0 + 0.7 * r * r).powf(-alpha);
                assert!((got - want).abs() < 2e-8, "{r} {alpha}: {got} {want}");
            }
        }
    }

    #[test]
    fn frequencies_have_the_kernel_as_their_characteristic_function() {
        // Each kernel at x − y = (0.6, 0, −0.8).
        let cases = [
            (Mixture::gaussian(0.5), (-0.5_f64).exp()),
            (Mixture::laplace(0.5), (-0.5_f64).exp()),
            (Mixture::laplace(0.5).on_each_axis(), (-0.7_f64).exp()),
            (
                Mixture::student(2.0, 1.0).on_each_axis(),
                1.0 / (1.72 * 2.28),
            ),
        ];
        for (mixture, want) in cases {
            let frequencies = mixture.frequencies(10_000, 3, &mut Random::new(1, "test"));
            let cosines = frequencies
                .iter()
                .map(|omega| (0.6 * omega[0] - 0.8 * omega[2]).cos());
            let got = cosines.sum::<f64>() / 1e4;
            assert!((got - want).abs() < 0.02, "{got} {want}");
        }
    }
}
