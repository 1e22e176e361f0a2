//! Splitting ⟨ρ(x), v⟩ among the points of a bag, for views that are no means of their points.
//!
//! Each point gets an *influence*, for the features that it moves:
//!
//! | Feature | Goes to |
//! |---|---|
//! | The root of a cell's share | The points in and around the cell |
//! | A cell's nearest distance | The points that are about as near as the nearest |
//! | A quantile | The points of the tail that it cuts off; for the median or the mean, of the side that it moved to |
//!
//! A minimum or a maximum is set by one point, but by luck among several, and a point just misses a
//! tail by luck too. Sharing the effect among those gives like points like influences.
//!
//! A cell with no point near, or a short tail, is an absence. The points that come closest are not to
//! blame for it, so it goes to none of them.
//!
//! What the influences leave of the product is spread by the points' masses, so the sum is exact.

use std::cmp::Ordering;

use mercer_simd::{Real, Shape};

use super::{BagView, Features, HARMONICS};
use crate::data::{Inputs, Matrix};
use crate::distribution::atoms;
use crate::distribution::cells::{Cells, PackedCells};
use crate::distribution::quantiles::{self, LEVELS, PER_COLUMN};
use crate::distribution::sample::PointSample;
use crate::distribution::summary::{Statistic, Summary};
use crate::embedding::Piece;
use crate::{Result, Run, stats};

/// A cell's effect is shared among points over this many times the squared distance that its share
/// reaches. Which of several small cells a point falls in is luck, and says nothing of the point.
const SHARE_REACH: f64 = 12.0;
/// Points count as about as near as the nearest over this many times the squared distance that a
/// cell's share reaches.
const NEAREST_REACH: f64 = 32.0;

/// One bag's image, against a direction v.
pub(super) struct Example {
    direction: Vec<f64>,
    /// For each feature, its value less its mean over the anchors.
    deviations: Vec<f64>,
    /// ⟨ρ(x), v⟩.
    product: f64,
}

impl Example {
    /// `anchors` and `image` end with a blur. v has these `coefficients` of them.
    pub(super) fn new(anchors: &Matrix, image: &[f64], coefficients: &[f64]) -> Self {
        let width = image.len() - 1;
        let of_itself = coefficients[anchors.rows()];
        let mut direction: Vec<f64> = image[..width].iter().map(|x| of_itself * x).collect();
        let mut deviations = image[..width].to_vec();
        for (anchor, &coefficient) in anchors.iter().zip(coefficients) {
            f64::combine(&[(coefficient, &anchor[..width])], &mut direction);
            f64::combine(
                &[(-1.0 / anchors.rows() as f64, &anchor[..width])],
                &mut deviations,
            );
        }
        Self {
            product: stats::dot(&direction, image) + of_itself * image[width],
            direction,
            deviations,
        }
    }

    /// What a `feature` adds to the product by differing from its mean.
    fn effect(&self, feature: usize) -> f64 {
        self.direction[feature] * self.deviations[feature]
    }
}

pub(super) fn pieces(
    view: &BagView,
    example: &Example,
    bags: &Inputs,
    bag: usize,
    run: &Run,
) -> Result<Vec<Piece>> {
    let mut masses = Vec::new();
    atoms::stream(bags, bag, &mut |chunk| {
        masses.extend(chunk.weights);
        run.check()
    })?;
    let total: f64 = masses.iter().sum();
    for mass in &mut masses {
        *mass /= total;
    }
    let mut points = Points {
        bags,
        bag,
        influences: vec![0.0; masses.len()],
        masses,
        run,
    };
    if let Some(cells) = &view.cells {
        points.add_cells(view, &cells.summary, example)?;
    }
    if view.quantiles.is_some() {
        points.add_quantiles(view, example)?;
    }
    let rest = example.product - points.influences.iter().sum::<f64>();
    let piece = |(&mass, influence): (&f64, &f64)| Piece::new(mass, influence + mass * rest);
    Ok(points
        .masses
        .iter()
        .zip(&points.influences)
        .map(piece)
        .collect())
}

/// The points of one bag, with their influences so far.
struct Points<'a> {
    bags: &'a Inputs,
    bag: usize,
    masses: Vec<f64>,
    influences: Vec<f64>,
    run: &'a Run,
}

/// The points beyond one quantile, which share its effect.
struct Tail {
    column: usize,
    quantile: f64,
    /// The distance from it over which a point goes from outside to inside.
    edge: f64,
    /// 1 for the points at or above it, and −1 for those at or below.
    side: f64,
    effect: f64,
    mass: f64,
}

impl Tail {
    /// 1 for a point at or beyond the quantile, and falling to 0 over the edge before it.
    fn membership(&self, point: &[f64]) -> f64 {
        let shortfall = self.side * (self.quantile - point[self.column]);
        if shortfall <= 0.0 {
            1.0
        } else {
            (1.0 - shortfall / self.edge).max(0.0).powi(2)
        }
    }
}

impl Points<'_> {
    /// Calls `work` with each chunk of the points, after the place of its first one.
    fn stream(
        bags: &Inputs,
        bag: usize,
        run: &Run,
        work: &mut dyn FnMut(usize, &Matrix),
    ) -> Result<()> {
        let mut first = 0;
        atoms::stream(bags, bag, &mut |chunk| {
            work(first, &chunk.points);
            first += chunk.points.rows();
            run.check()
        })
    }

    fn add_cells(&mut self, view: &BagView, summary: &Summary, example: &Example) -> Result<()> {
        let Statistic::Cells(cells) = &summary.statistic else {
            return Ok(());
        };
        let blurred = Cells {
            rate: cells.rate / SHARE_REACH,
            ..cells.clone()
        };
        let whole = Summary {
            statistic: Statistic::Cells(blurred.clone()),
            cut: None,
        };
        let totals = whole.packed(self.run).of_bag(self.bags, self.bag)?;
        let (shares, nearest) = totals.row(0).split_at(cells.len());
        let packed = blurred.packed(self.run.precision);
        if view.features == Features::Nearest {
            return self.add_nearest(&*packed, cells.rate, nearest, example);
        }

        // √s = Σ massᵢ·shareᵢ/√s, over the points i.
        let slope = |cell: usize| {
            let factor = view
                .screen
                .as_ref()
                .map_or(1.0, |screen| screen.factor(cell));
            let root = shares[cell].sqrt();
            if root > 0.0 {
                example.direction[cell] * factor / root
            } else {
                0.0
            }
        };
        let slopes: Vec<f64> = (0..cells.len()).map(slope).collect();
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            packed.visit(points, &mut |place, _, shares| {
                let place = first + place;
                self.influences[place] += self.masses[place] * stats::dot(shares, &slopes);
            });
        })
    }

    /// `nearest` has each cell's distance from its nearest point, and `rate` is that of the cells.
    fn add_nearest(
        &mut self,
        cells: &dyn PackedCells,
        rate: f64,
        nearest: &[f64],
        example: &Example,
    ) -> Result<()> {
        // Each point's closeness to each cell, which is 1 for the nearest.
        let closeness = |distances: &[f64]| {
            let excess = |(squared, least): (&f64, &f64)| (squared - least * least).max(0.0);
            let mut values: Vec<f64> = distances.iter().zip(nearest).map(excess).collect();
            f64::map(Shape::Gaussian(rate / NEAREST_REACH), &mut values);
            values
        };
        let mut totals = vec![0.0; nearest.len()];
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            cells.visit(points, &mut |place, distances, _| {
                f64::combine(
                    &[(self.masses[first + place], &closeness(distances))],
                    &mut totals,
                );
            });
        })?;
        let slope = |(cell, total): (usize, &f64)| {
            let is_nearer_than_usual = example.deviations[cell] < 0.0;
            if is_nearer_than_usual {
                example.effect(cell) / total.max(f64::MIN_POSITIVE)
            } else {
                0.0
            }
        };
        let slopes: Vec<f64> = totals.iter().enumerate().map(slope).collect();
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            cells.visit(points, &mut |place, distances, _| {
                let place = first + place;
                self.influences[place] +=
                    self.masses[place] * stats::dot(&closeness(distances), &slopes);
            });
        })
    }

    fn add_quantiles(&mut self, view: &BagView, example: &Example) -> Result<()> {
        let sample = PointSample::of(self.bags, self.bag, 0, self.run)?;
        let mut tails = Vec::new();
        let quantiles = quantiles::of_sample(&sample);
        for place in 0..quantiles.len() {
            let (effect, rise) = if view.features == Features::Screened {
                let feature = view.cell_count() + place;
                (example.effect(feature), example.deviations[feature])
            } else {
                // The first harmonic, cos(πr), falls as the rank r rises.
                let features = HARMONICS * place..HARMONICS * (place + 1);
                let rise = -example.deviations[features.start];
                (features.map(|feature| example.effect(feature)).sum(), rise)
            };
            let column = place / PER_COLUMN;
            let statistic = place % PER_COLUMN;
            let (level, bound) = match LEVELS.get(statistic) {
                // The least and the greatest value have the tails of the levels next to them.
                Some(&level) => (level, statistic.clamp(1, LEVELS.len() - 2)),
                // The mean divides the points much as the median does.
                None => (0.5, statistic),
            };
            let side = if level == 0.5 { rise } else { level - 0.5 }.signum();
            if side * rise <= 0.0 {
                // The tail is shorter than usual.
                continue;
            }
            let of_column = &quantiles[column * PER_COLUMN..][..PER_COLUMN];
            // The edge reaches to the next quantile inwards. In the middle it is sharp.
            let inward = match level.total_cmp(&0.5) {
                Ordering::Less => bound + 1,
                Ordering::Equal => bound,
                Ordering::Greater => bound - 1,
            };
            tails.push(Tail {
                column,
                quantile: of_column[bound],
                edge: (of_column[bound] - of_column[inward]).abs(),
                side,
                effect,
                mass: 0.0,
            });
        }
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            for (point, mass) in points.iter().zip(&self.masses[first..]) {
                for tail in &mut tails {
                    tail.mass += mass * tail.membership(point);
                }
            }
        })?;
        tails.retain(|tail| tail.mass > 0.0);
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            for (place, point) in (first..).zip(points.iter()) {
                let part = |tail: &Tail| tail.membership(point) * tail.effect / tail.mass;
                let effect: f64 = tails.iter().map(part).sum();
                self.influences[place] += self.masses[place] * effect;
            }
        })
    }
}
