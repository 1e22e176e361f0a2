//! The columns in which the points that drive a prediction differ from the rest.

use std::collections::BTreeMap;

use super::Explained;
use crate::data::{Dataset, Inputs};
use crate::stats::moments;

/// The share of each bag's points that counts as high-scoring.
const TOP: f64 = 0.05;

/// How the top 5% of points, by contribution, differ from the others in one column.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contrast {
    /// The predicted class of the bags compared; `None` for a regressor.
    pub class: Option<String>,
    /// The column's name, or else its 0-based place.
    pub column: String,
    /// Its mean over the top points, as read.
    pub top: f64,
    /// Its mean over the other points.
    pub rest: f64,
    /// The difference, in units of the deviation within a bag.
    pub effect: f64,
}

/// Sums over the top points and over the others: their number, and each column's sum.
#[derive(Clone, Default)]
struct Sides {
    counts: [f64; 2],
    sums: Vec<[f64; 2]>,
    /// Each column's deviation within the bags, weighted by their sizes.
    spreads: Vec<Vec<(f64, f64)>>,
}

pub(super) fn of(data: &Dataset, names: &[String], examples: &[Explained]) -> Vec<Contrast> {
    let (inputs, slot) = match &data.inputs {
        Inputs::Named(parts) => (
            &parts[0].1,
            names.iter().position(|name| *name == parts[0].0),
        ),
        inputs => (inputs, Some(0)),
    };
    let (Some(slot), mut classes) = (slot, BTreeMap::<Option<String>, Sides>::new()) else {
        return Vec::new();
    };
    for (i, example) in examples.iter().enumerate() {
        let bag = match inputs.select(&[i]) {
            Inputs::Bags(bag) => Some(bag),
            Inputs::Cohort(cohort) => cohort.load().ok(),
            _ => return Vec::new(),
        };
        let contributions = &example.contributions[slot];
        let Some(points) = bag
            .as_ref()
            .map(|bag| bag.points())
            .filter(|points| points.rows() == contributions.len())
        else {
            continue;
        };
        let mut order: Vec<usize> = (0..points.rows()).collect();
        order.sort_by(|&a, &b| contributions[b].total_cmp(&contributions[a]));
        let sides = classes.entry(example.class.clone()).or_default();
        sides.sums.resize(points.columns(), [0.0; 2]);
        sides.spreads.resize(points.columns(), Vec::new());
        for (rank, &point) in order.iter().enumerate() {
            let side = usize::from(rank as f64 >= TOP * order.len() as f64);
            sides.counts[side] += 1.0;
            sides
                .sums
                .iter_mut()
                .zip(points.row(point))
                .for_each(|(sum, x)| sum[side] += x);
        }
        for (column, spreads) in sides.spreads.iter_mut().enumerate() {
            spreads.push((
                moments(points.iter().map(|point| (point[column], 1.0))).1,
                order.len() as f64,
            ));
        }
    }
    let mut contrasts = Vec::new();
    for (class, sides) in classes {
        for (place, (sums, spreads)) in sides.sums.iter().zip(&sides.spreads).enumerate() {
            let [top, rest] = [0, 1].map(|side| sums[side] / sides.counts[side]);
            let column = data
                .columns()
                .map_or_else(|| place.to_string(), |names| names[place].clone());
            contrasts.push(Contrast {
                class: class.clone(),
                column,
                top,
                rest,
                effect: (top - rest) / moments(spreads.iter().copied()).0,
            });
        }
    }
    contrasts.retain(|contrast| contrast.effect.is_finite());
    contrasts.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
    contrasts
}
