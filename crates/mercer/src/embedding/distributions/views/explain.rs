//! Splitting ⟨ρ(x), v⟩ among the points of a bag, for views that are no means of their points.
//!
//! Each point gets an *influence*, for the features that it moves:
//!
//! | Feature | Goes to |
//! |---|---|
//! | The root of a cell's share | The points in the cell, by their part of the share |
//! | A cell's nearest distance | The nearest point |
//! | A quantile | The points of the tail that it cuts off; for the median, of the side that it moved to |
//!
//! What the influences leave of the product is spread by the points' masses, so the sum is exact.

use mercer_simd::Real;

use super::{BagView, Features, HARMONICS};
use crate::data::{Inputs, Matrix};
use crate::distribution::atoms;
use crate::distribution::quantiles::{self, LEVELS};
use crate::distribution::sample::PointSample;
use crate::distribution::summary::{Statistic, Summary};
use crate::embedding::Piece;
use crate::{Result, Run, stats};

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
    /// 1 for the points at or above it, and −1 for those at or below.
    side: f64,
    effect: f64,
    mass: f64,
}

impl Tail {
    fn holds(&self, point: &[f64]) -> bool {
        self.side * (point[self.column] - self.quantile) >= 0.0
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
        let packed = cells.packed(self.run.precision);
        if view.features == Features::Nearest {
            // For each cell, the squared distance and the place of its nearest point.
            let mut nearest = vec![(f64::INFINITY, 0); cells.len()];
            Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
                packed.visit(points, &mut |place, distances, _| {
                    for (nearest, &distance) in nearest.iter_mut().zip(distances) {
                        if distance < nearest.0 && self.masses[first + place] > 0.0 {
                            *nearest = (distance, first + place);
                        }
                    }
                });
            })?;
            for (cell, (_, place)) in nearest.into_iter().enumerate() {
                self.influences[place] += example.effect(cell);
            }
            return Ok(());
        }

        // √s = Σ massᵢ·shareᵢ/√s, over the points i.
        let whole = Summary {
            size: None,
            ..summary.clone()
        };
        let totals = whole.packed(self.run).of_bag(self.bags, self.bag)?;
        let slope = |cell: usize| {
            let factor = view
                .screen
                .as_ref()
                .map_or(1.0, |screen| screen.factor(cell));
            let root = totals.row(0)[cell].sqrt();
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

    fn add_quantiles(&mut self, view: &BagView, example: &Example) -> Result<()> {
        let sample = PointSample::of(self.bags, self.bag, 0, self.run)?;
        let mut tails = Vec::new();
        for (place, quantile) in quantiles::of_sample(&sample).into_iter().enumerate() {
            let (effect, rise) = if view.features == Features::Screened {
                let feature = view.cell_count() + place;
                (example.effect(feature), example.deviations[feature])
            } else {
                // The first harmonic, cos(πr), falls as the rank r rises.
                let features = HARMONICS * place..HARMONICS * (place + 1);
                let rise = -example.deviations[features.start];
                (features.map(|feature| example.effect(feature)).sum(), rise)
            };
            let level = LEVELS[place % LEVELS.len()];
            tails.push(Tail {
                column: place / LEVELS.len(),
                quantile,
                side: if level == 0.5 { rise } else { level - 0.5 }.signum(),
                effect,
                mass: 0.0,
            });
        }
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            for (point, mass) in points.iter().zip(&self.masses[first..]) {
                for tail in tails.iter_mut().filter(|tail| tail.holds(point)) {
                    tail.mass += mass;
                }
            }
        })?;
        tails.retain(|tail| tail.mass > 0.0);
        Self::stream(self.bags, self.bag, self.run, &mut |first, points| {
            for (place, point) in (first..).zip(points.iter()) {
                let held = tails.iter().filter(|tail| tail.holds(point));
                let effect: f64 = held.map(|tail| tail.effect / tail.mass).sum();
                self.influences[place] += self.masses[place] * effect;
            }
        })
    }
}
