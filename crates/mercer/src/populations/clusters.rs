//! Small clusters of the sample, by k-means.
//!
//! There are far more of them than there are kinds of point, so that a rare kind gets some of its
//! own. Seeds are drawn as likely as their squared distance from those before, as in k-means++, but
//! many at a time.

use mercer_linalg::{View, multiply};

use super::sample::{BLOCK, Sample, by_stretch, pieces};
use crate::data::Matrix;
use crate::random::Random;
use crate::stats::dot;
use crate::{Result, Run};

const MOST_CLUSTERS: usize = 512;
/// Fewer points than this in a cluster could show no difference.
const POINTS_OF_A_CLUSTER: usize = 20;
/// The points that place the centres.
const TRAINING_POINTS: usize = 50_000;
const SEEDING_ROUNDS: usize = 16;
/// Lloyd's steps. The mixture moves the borders later, so they need not converge.
const STEPS: usize = 5;

pub(super) struct Clusters {
    /// In standardised units. No cluster is empty.
    pub(super) centres: Matrix,
    /// The number of points in each.
    pub(super) sizes: Vec<f64>,
    /// The cluster of each point of the sample.
    pub(super) of_point: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Nearest {
    pub(super) centre: usize,
    pub(super) squared_distance: f64,
}

impl Clusters {
    pub(super) fn find(sample: &Sample, run: &Run) -> Result<Self> {
        let count = (sample.len() / POINTS_OF_A_CLUSTER).min(2 * sample.len().isqrt());
        let count = count.clamp(2, MOST_CLUSTERS);
        let mut random = Random::new(run.seed, "clusters");
        let rows = random.sample(sample.len(), TRAINING_POINTS);
        let mut centres = seeds(sample, &rows, count, &mut random, run)?;
        for step in 0..STEPS {
            centres = Self::around(&centres, sample, &rows, run)?.centres;
            run.progress("clustering", (step + 1) as f64 / (2 * STEPS) as f64);
        }
        let all: Vec<usize> = (0..sample.len()).collect();
        Self::around(&centres, sample, &all, run)
    }

    /// The clusters of these `rows` that are nearest to each of `centres`.
    fn around(centres: &Matrix, sample: &Sample, rows: &[usize], run: &Run) -> Result<Self> {
        let nearest = nearest(centres, sample, rows, run)?;
        let mut sums = Matrix::zeros(centres.rows(), sample.dim());
        let mut sizes = vec![0.0; centres.rows()];
        for (&row, &Nearest { centre, .. }) in rows.iter().zip(&nearest) {
            sizes[centre] += 1.0;
            let point = sample.standardised(sample.points.row(row));
            for (sum, value) in sums.row_mut(centre).iter_mut().zip(point) {
                *sum += value;
            }
        }
        let used: Vec<usize> = (0..sizes.len()).filter(|&it| sizes[it] > 0.0).collect();
        let mean = |i: usize, column: usize| sums.row(used[i])[column] / sizes[used[i]];
        let renumbered = |it: &Nearest| used.partition_point(|&other| other < it.centre);
        Ok(Self {
            centres: Matrix::from_fn(used.len(), sample.dim(), mean),
            sizes: used.iter().map(|&centre| sizes[centre]).collect(),
            of_point: nearest.iter().map(renumbered).collect(),
        })
    }
}

/// About `count` of these rows' points, spread over them. Some may be equal.
fn seeds(
    sample: &Sample,
    rows: &[usize],
    count: usize,
    random: &mut Random,
    run: &Run,
) -> Result<Matrix> {
    let dim = sample.dim();
    let mut values = Vec::new();
    // The first round draws uniformly.
    let mut squared_distances = vec![1e30; rows.len()];
    for round in pieces(0..count, count.div_ceil(SEEDING_ROUNDS)) {
        let mut total = 0.0;
        let add = |distance: &f64| {
            total += distance;
            total
        };
        let totals: Vec<f64> = squared_distances.iter().map(add).collect();
        let mut drawn = Vec::new();
        for _ in round.clone() {
            let wanted = random.uniform() * total;
            let place = totals
                .partition_point(|&it| it < wanted)
                .min(rows.len() - 1);
            drawn.extend(sample.standardised(sample.points.row(rows[place])));
        }
        values.extend_from_slice(&drawn);
        let found = nearest(&Matrix::new(round.len(), dim, drawn)?, sample, rows, run)?;
        for (known, found) in squared_distances.iter_mut().zip(found) {
            *known = found.squared_distance.min(*known);
        }
    }
    Matrix::new(count, dim, values)
}

/// The nearest of `centres` to each of these rows: the one with the largest x·c − ‖c‖²/2.
pub(super) fn nearest(
    centres: &Matrix,
    sample: &Sample,
    rows: &[usize],
    run: &Run,
) -> Result<Vec<Nearest>> {
    let dim = sample.dim();
    let count = centres.rows();
    // A further coordinate, which is 1 for a point, brings the second term into the product.
    let extended = Matrix::from_fn(dim + 1, count, |column, centre| {
        let centre = centres.row(centre);
        let last = || -0.5 * dot(centre, centre);
        centre.get(column).copied().unwrap_or_else(last)
    });
    let stretches = by_stretch(rows.len(), run, |stretch| {
        let mut found = Vec::with_capacity(stretch.len());
        let mut points = Vec::new();
        let mut scores = Vec::new();
        for block in rows[stretch].chunks(BLOCK) {
            points.clear();
            for &row in block {
                points.extend(sample.standardised(sample.points.row(row)));
                points.push(1.0);
            }
            scores.resize(block.len() * count, 0.0);
            multiply(
                View::new(&points, block.len(), dim + 1),
                View::new(extended.values(), dim + 1, count),
                &mut scores,
            );
            for (point, scores) in points.chunks(dim + 1).zip(scores.chunks(count)) {
                let mut centre = 0;
                let mut best = f64::NEG_INFINITY;
                for (other, &score) in scores.iter().enumerate() {
                    if score > best {
                        centre = other;
                        best = score;
                    }
                }
                let point = &point[..dim];
                found.push(Nearest {
                    centre,
                    squared_distance: (dot(point, point) - 2.0 * best).max(0.0),
                });
            }
        }
        found
    })?;
    Ok(stretches.concat())
}
