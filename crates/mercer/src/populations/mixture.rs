//! A mixture of Gaussians with diagonal covariances, fitted to the sample by EM.
//!
//! While it is fitted, each bag has mixing weights of its own. Bags that lack a population then
//! show the other components what they have to cover, and it needs no labels. Once fitted, all bags
//! share one set of weights, so where a point belongs depends on its values alone.

use std::ops::Range;

use mercer_linalg::{View, multiply};

use super::clusters::Clusters;
use super::outline::Outline;
use super::sample::{BLOCK, Sample, by_stretch, pieces};
use crate::data::Matrix;
use crate::{Result, Run};

const STEPS: usize = 12;
/// A bag's weights are drawn towards the shared ones, as if it had so many more points.
const PRIOR_POINTS: f64 = 20.0;
/// No variance is below this share of that within the clusters, or a component could close in on
/// repeated values, such as the zeros of mass cytometry.
const LEAST_VARIANCE: f64 = 0.1;
/// A component whose log density is so far below the best takes none of a point.
const NEGLIGIBLE: f64 = 9.0;

pub(super) struct Mixture {
    /// A column for each component. Its product with a point's [`features`] is the log density, up
    /// to a term that all share.
    coefficients: Matrix,
    /// The logarithm of each component's weight.
    log_weights: Vec<f64>,
}

/// How the sample falls among the components.
pub(super) struct Summary {
    /// Each component's share of each bag, a row a component.
    pub(super) shares: Matrix,
    /// For two components, the sum over the points of the product of their responsibilities. A row
    /// adds up to the size of its component.
    pub(super) overlaps: Matrix,
}

/// Sums over points, each weighted by a component's responsibility for it.
struct Totals {
    /// Of the points' features, or of their responsibilities; a row a component.
    sums: Matrix,
    /// The mass of each component, a row for each bag from `first_bag` on.
    masses: Matrix,
    first_bag: usize,
}

/// The logarithms of the weights that each bag's points are scored with.
#[derive(Clone, Copy)]
enum Weights<'a> {
    /// A row a bag. The totals are then of features, from which the next mixture follows.
    OfBags(&'a Matrix),
    /// The totals are then of responsibilities.
    Shared,
}

/// Replaces `out` by 1, x and x² for each standardised point x of `values`.
fn features(values: &[f64], sample: &Sample, out: &mut Vec<f64>) {
    out.clear();
    for point in values.chunks_exact(sample.dim()) {
        out.push(1.0);
        for x in sample.standardised(point) {
            out.extend([x, x * x]);
        }
    }
}

/// Adds `log_weights` to log densities, and gives the largest sum.
fn weigh(scores: &mut [f64], log_weights: &[f64]) -> f64 {
    let mut best = f64::NEG_INFINITY;
    for (score, log_weight) in scores.iter_mut().zip(log_weights) {
        *score += log_weight;
        if *score > best {
            best = *score;
        }
    }
    best
}

/// Turns weighted log densities, of which `best` is the largest, into responsibilities.
fn share_out(scores: &mut [f64], best: f64) {
    let mut total = 0.0;
    for score in scores.iter_mut() {
        let gap = best - *score;
        *score = if gap < NEGLIGIBLE { (-gap).exp() } else { 0.0 };
        total += *score;
    }
    let factor = 1.0 / total;
    scores.iter_mut().for_each(|score| *score *= factor);
}

fn add(sums: &mut [f64], values: &[f64]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

impl Mixture {
    /// Starts from the component that `of_cluster` gives each cluster.
    pub(super) fn fit(
        sample: &Sample,
        clusters: &Clusters,
        of_cluster: &[usize],
        run: &Run,
    ) -> Result<(Self, Summary)> {
        let count = of_cluster.iter().max().map_or(0, |last| last + 1);
        let mut totals = Totals::new(count, 2 * sample.dim() + 1, 0..sample.sizes.len());
        let mut within_clusters = vec![0.0; sample.dim()];
        let mut point = Vec::new();
        for (row, &cluster) in clusters.of_point.iter().enumerate() {
            features(sample.points.row(row), sample, &mut point);
            let values = point[1..]
                .iter()
                .step_by(2)
                .zip(clusters.centres.row(cluster));
            for (variance, (x, centre)) in within_clusters.iter_mut().zip(values) {
                *variance += (x - centre).powi(2) / sample.len() as f64;
            }
            let mass = sample.masses[row];
            point.iter_mut().for_each(|feature| *feature *= mass);
            add(totals.sums.row_mut(of_cluster[cluster]), &point);
            totals.masses.row_mut(sample.bag_of[row])[of_cluster[cluster]] += mass;
        }
        let floor = |variance: &f64| LEAST_VARIANCE * variance + 1e-6;
        let floors: Vec<f64> = within_clusters.iter().map(floor).collect();

        let mut mixture = Self::of(&totals.sums, &floors);
        for step in 0..STEPS {
            let of_bags = Matrix::from_fn(sample.sizes.len(), count, |bag, component| {
                let prior = PRIOR_POINTS * mixture.log_weights[component].exp();
                (totals.masses.row(bag)[component] + prior).ln()
            });
            totals = mixture.totals(sample, Weights::OfBags(&of_bags), run)?;
            mixture = Self::of(&totals.sums, &floors);
            run.progress("outlining", (step + 1) as f64 / (STEPS + 1) as f64);
        }
        let Totals { sums, masses, .. } = mixture.totals(sample, Weights::Shared, run)?;
        let share = |component: usize, bag: usize| {
            masses.row(bag)[component] / sample.sizes[bag].max(1) as f64
        };
        let summary = Summary {
            shares: Matrix::from_fn(count, sample.sizes.len(), share),
            overlaps: sums,
        };
        Ok((mixture, summary))
    }

    /// The likeliest mixture for these `sums` of features, with variances no less than `floors`.
    fn of(sums: &Matrix, floors: &[f64]) -> Self {
        let total: f64 = sums.iter().map(|sums| sums[0]).sum();
        let mut coefficients = Matrix::zeros(sums.rows(), sums.columns());
        let mut log_weights = Vec::new();
        for (component, sums) in sums.iter().enumerate() {
            // A component that has lost all its points keeps a weight too small to win any.
            let mass = sums[0].max(1e-30);
            log_weights.push((mass / total).ln());
            let row = coefficients.row_mut(component);
            for (column, &floor) in floors.iter().enumerate() {
                let mean = sums[2 * column + 1] / mass;
                let variance = (sums[2 * column + 2] / mass - mean * mean).max(floor);
                // −½(ln variance + (x − mean)²/variance), by powers of x.
                row[0] -= 0.5 * (variance.ln() + mean * mean / variance);
                row[2 * column + 1] = mean / variance;
                row[2 * column + 2] = -0.5 / variance;
            }
        }
        Self {
            coefficients: coefficients.transposed(),
            log_weights,
        }
    }

    /// Replaces `out` by the log density of each component at each point with these `features`.
    fn log_densities(&self, features: &[f64], out: &mut Vec<f64>) {
        let width = self.coefficients.rows();
        let count = self.coefficients.columns();
        let points = features.len() / width;
        out.resize(points * count, 0.0);
        let coefficients = View::new(self.coefficients.values(), width, count);
        multiply(View::new(features, points, width), coefficients, out);
    }

    /// The expectation step.
    fn totals(&self, sample: &Sample, weights: Weights, run: &Run) -> Result<Totals> {
        let stretches = by_stretch(sample.len(), run, |rows| {
            self.totals_of(rows, sample, weights)
        })?;
        let width = stretches[0].sums.columns();
        let mut all = Totals::new(self.log_weights.len(), width, 0..sample.sizes.len());
        for stretch in stretches {
            add(all.sums.values_mut(), stretch.sums.values());
            for (masses, bag) in stretch.masses.iter().zip(stretch.first_bag..) {
                add(all.masses.row_mut(bag), masses);
            }
        }
        Ok(all)
    }

    fn totals_of(&self, rows: Range<usize>, sample: &Sample, weights: Weights) -> Totals {
        let count = self.log_weights.len();
        let width = match weights {
            Weights::OfBags(_) => self.coefficients.rows(),
            Weights::Shared => count,
        };
        let bags = sample.bag_of[rows.start]..sample.bag_of[rows.end - 1] + 1;
        let mut totals = Totals::new(count, width, bags);
        let mut terms = Vec::new();
        let mut scores = Vec::new();
        let mut product = vec![0.0; count * width];
        for block in pieces(rows, BLOCK) {
            features(sample.values(block.clone()), sample, &mut terms);
            self.log_densities(&terms, &mut scores);
            if let Weights::Shared = weights {
                terms.clear();
            }
            for (row, scores) in block.clone().zip(scores.chunks_exact_mut(count)) {
                let bag = sample.bag_of[row];
                let log_weights = match weights {
                    Weights::OfBags(of_bags) => of_bags.row(bag),
                    Weights::Shared => &self.log_weights,
                };
                let best = weigh(scores, log_weights);
                share_out(scores, best);
                if let Weights::Shared = weights {
                    terms.extend_from_slice(scores);
                }
                let mass = sample.masses[row];
                let of_bag = totals.masses.row_mut(bag - totals.first_bag);
                for (score, total) in scores.iter_mut().zip(of_bag) {
                    *score *= mass;
                    *total += *score;
                }
            }
            let responsibilities = View::new(&scores, block.len(), count).t();
            let terms = View::new(&terms, block.len(), width);
            multiply(responsibilities, terms, &mut product);
            add(totals.sums.values_mut(), &product);
        }
        totals
    }

    /// Appends, for each point of `values`, the number from 1 of the outline whose components take
    /// most of it, or else 0.
    pub(super) fn assign(
        &self,
        outlines: &[Outline],
        values: &[f64],
        sample: &Sample,
        out: &mut Vec<u8>,
    ) {
        let outlined: Vec<usize> = outlines
            .iter()
            .flat_map(|it| it.components.clone())
            .collect();
        // If one component beats each of those by this much, it beats their sum.
        let hopeless = (outlined.len() as f64).ln();
        let mut terms = Vec::new();
        let mut scores = Vec::new();
        for block in values.chunks(BLOCK * sample.dim()) {
            features(block, sample, &mut terms);
            self.log_densities(&terms, &mut scores);
            for scores in scores.chunks_exact_mut(self.log_weights.len()) {
                let best = weigh(scores, &self.log_weights);
                // Most points are far from every population, and need no exponentials.
                if outlined.iter().all(|&it| scores[it] < best - hopeless) {
                    out.push(0);
                    continue;
                }
                share_out(scores, best);
                let takes_most = |outline: &Outline| {
                    outline.components.iter().map(|&it| scores[it]).sum::<f64>() > 0.5
                };
                let found = outlines.iter().position(takes_most);
                out.push(found.map_or(0, |outline| outline as u8 + 1));
            }
        }
    }

    /// What [`assign`](Self::assign) gives for the whole sample.
    pub(super) fn memberships(
        &self,
        outlines: &[Outline],
        sample: &Sample,
        run: &Run,
    ) -> Result<Vec<u8>> {
        let stretches = by_stretch(sample.len(), run, |rows| {
            let mut numbers = Vec::new();
            self.assign(outlines, sample.values(rows), sample, &mut numbers);
            numbers
        })?;
        Ok(stretches.concat())
    }
}

impl Totals {
    fn new(components: usize, width: usize, bags: Range<usize>) -> Self {
        Self {
            sums: Matrix::zeros(components, width),
            masses: Matrix::zeros(bags.len(), components),
            first_bag: bags.start,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::populations::tests::{outline_of, run, sample_of_blobs};

    #[test]
    fn points_go_where_the_plain_densities_put_them() {
        let sample = sample_of_blobs();
        // Each is a weight, and a mean and a variance for each column.
        let gaussians = [
            (0.6, [(0.0, 1.0), (0.0, 2.0)]),
            (0.2, [(1.0, 0.3), (0.5, 0.5)]),
            (0.2, [(1.2, 0.4), (-0.5, 0.5)]),
        ];
        let sums = gaussians.map(|(weight, columns)| {
            let moments = columns.map(|(mean, variance)| [mean, variance + mean * mean]);
            let features = [1.0].into_iter().chain(moments.concat());
            features.map(|it| weight * it).collect::<Vec<f64>>()
        });
        let mixture = Mixture::of(&Matrix::from_rows(&sums).unwrap(), &[0.0; 2]);
        let found = mixture.memberships(&[outline_of(&[1, 2])], &sample, &run());
        let plain = |point: &[f64]| {
            let [rest, first, second] = gaussians.map(|(weight, columns)| {
                let pairs = sample.standardised(point).zip(columns);
                let density = |(x, (mean, variance)): (f64, (f64, f64))| {
                    (-(x - mean).powi(2) / (2.0 * variance)).exp() / variance.sqrt()
                };
                weight * pairs.map(density).product::<f64>()
            });
            u8::from(first + second > rest)
        };
        let wanted: Vec<u8> = sample.points.iter().map(plain).collect();
        assert!(wanted.contains(&0) && wanted.contains(&1));
        assert_eq!(found.unwrap(), wanted);
    }
}
