//! The views of bags against plain loops over their points.

use std::sync::Arc;

use crate::data::{BagSource, Bags, ChunkSink, Cohort, Inputs, Labels, Matrix, Targets};
use crate::distribution::cells::Cells;
use crate::embedding::{Catalogue, Embedding};
use crate::gram::{self, Measure};
use crate::random::Random;
use crate::{Context, Precision, Result, Run, stats};

fn run(precision: Precision) -> Run {
    Run::new(&Context::default(), precision, 0)
}

/// Weighted bags in three dimensions, far from the origin, with a few outliers.
fn bags(sizes: &[usize]) -> Bags {
    let mut random = Random::new(0, "bags");
    let bag = |&size: &usize| Matrix::from_fn(size, 3, |_, _| 1e4 + random.normal().powi(3));
    let bags = Bags::from_matrices(&sizes.iter().map(bag).collect::<Vec<_>>()).unwrap();
    let weight = |point: usize| {
        if point % 9 == 5 {
            0.0
        } else {
            random.uniform()
        }
    };
    let weights = (0..sizes.iter().sum()).map(weight).collect();
    bags.with_weights(weights).unwrap()
}

fn build(spec: &str, inputs: &Inputs, run: &Run) -> Arc<dyn Embedding> {
    let composite = Catalogue::default().build(&spec.parse().unwrap(), inputs, run);
    composite.unwrap().terms.remove(0).embedding
}

/// A row for each bag: its features, and then its blur.
fn images(view: &dyn Embedding, inputs: &Inputs, run: &Run) -> Matrix {
    match view.keep(inputs.clone(), run).unwrap() {
        Inputs::Dense(images) => images,
        _ => panic!("a view keeps its images"),
    }
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (got, want) in got.iter().zip(want) {
        assert!((got - want).abs() <= tolerance, "{got} is not {want}");
    }
}

#[test]
fn shares_and_nearest_distances_follow_their_formulas() {
    let bags = bags(&[1, 7, 50, 131]);
    let inputs = Inputs::Bags(bags.clone());
    let masses = bags.masses();
    for (precision, tolerance) in [(Precision::Double, 1e-12), (Precision::Single, 1e-4)] {
        let run = &run(precision);
        let shares = build("cells:count=21", &inputs, run);
        let nearest = build("nearest:count=21", &inputs, run);
        let cells = Cells::restore(&shares.state().take_folder("cells")).unwrap();
        let points = cells.softening.of_all(bags.points());
        let [shares, nearest] = [shares, nearest].map(|view| images(&*view, &inputs, run));
        for bag in 0..bags.len() {
            let mut plain_shares = vec![0.0; 21];
            let mut plain_nearest = vec![f64::INFINITY; 21];
            for point in bags.range(bag).filter(|&point| masses[point] > 0.0) {
                let distance = |centre| stats::squared_distance(points.row(point), centre);
                let distances: Vec<f64> = cells.centres.iter().map(distance).collect();
                let kernel = |cell: usize| (-cells.rate * distances[cell]).exp();
                let total: f64 = (0..21).map(kernel).sum();
                for cell in 0..21 {
                    plain_shares[cell] += masses[point] * kernel(cell) / total;
                    plain_nearest[cell] = plain_nearest[cell].min(distances[cell].sqrt());
                }
            }
            let roots: Vec<f64> = plain_shares.into_iter().map(f64::sqrt).collect();
            assert_close(&shares.row(bag)[..21], &roots, tolerance);
            assert_close(&nearest.row(bag)[..21], &plain_nearest, tolerance);
        }
    }
}

#[test]
fn quantile_distances_grow_with_the_difference_in_rank() {
    // Bag i is the one point i³, so all of its quantiles have the rank (i + ½)/10.
    let points = Matrix::from_fn(10, 1, |i, _| (i as f64).powi(3));
    let inputs = Inputs::Bags(Bags::new(points, (0..=10).collect()).unwrap());
    let run = &run(Precision::Double);
    let images = images(&*build("quantiles", &inputs, run), &inputs, run);
    for far in 5..10 {
        // Σₖ (cos kπr − cos kπs)²/k² = π²|r − s|/2, for each of 7 levels and the mean.
        let whole_series = 8.0 * std::f64::consts::PI.powi(2) * (far as f64 / 10.0) / 2.0;
        let share = stats::squared_distance(images.row(0), images.row(far)) / whole_series;
        assert!((0.8..=1.0).contains(&share), "{share}");
    }
}

/// Bags that come five points at a time, last point first.
struct Reversed(Bags, Vec<usize>);

impl BagSource for Reversed {
    fn sizes(&self) -> &[usize] {
        &self.1
    }

    fn dim(&self) -> usize {
        self.0.dim()
    }

    fn stream(&self, i: usize, take: &mut ChunkSink<'_>) -> Result<()> {
        let rows: Vec<usize> = self.0.range(i).rev().collect();
        rows.chunks(5).try_for_each(|rows| {
            let weights = crate::data::pick(self.0.weights().unwrap(), rows);
            take(self.0.points().select(rows), Some(&weights))
        })
    }
}

#[test]
fn neither_streaming_nor_the_order_of_points_changes_a_view() {
    let sizes = [3, 20, 47, 64, 90];
    let in_memory = Inputs::Bags(bags(&sizes));
    let streamed = Inputs::Cohort(Cohort::new(Arc::new(Reversed(bags(&sizes), sizes.into()))));
    let run = &run(Precision::Double);
    for view in [
        "cells:count=9",
        "nearest:count=9",
        "quantiles",
        "screened:count=9",
    ] {
        for spec in [view.to_owned(), format!("{view}:size=16")] {
            let [want, got] = [&in_memory, &streamed]
                .map(|inputs| images(&*build(&spec, inputs, run), inputs, run));
            assert_close(got.values(), want.values(), 1e-9);
        }
    }
}

#[test]
fn a_size_gives_large_bags_the_distances_of_small_ones() {
    let mut random = Random::new(1, "sizes");
    let bag = |i: usize| Matrix::from_fn([20, 400][i / 30], 2, |_, _| random.normal());
    let inputs = Inputs::Bags(Bags::from_matrices(&(0..60).map(bag).collect::<Vec<_>>()).unwrap());
    let run = &run(Precision::Single);
    let small: Vec<usize> = (0..30).collect();
    let large: Vec<usize> = (30..60).collect();
    let mean = "mean:base=gaussian:gamma=1:error=0";
    for view in [mean, "cells:count=30", "nearest:count=30", "quantiles"] {
        // The mean squared distance among large bags, over that among small ones.
        let ratio = |spec: &str| {
            let embedding = build(spec, &inputs, run);
            let embedded = embedding.embed(&inputs, None, run).unwrap();
            let distances = embedded.measure(Measure::Distance { rate: 1.0 }, Precision::Double);
            let total = |rows: &[usize]| -> f64 {
                let block = gram::block(&*distances, rows, rows, run).unwrap();
                block.values().iter().sum()
            };
            total(&large) / total(&small)
        };
        // Ranks stretch the small differences between large bags, so quantiles show the size less.
        let most = if view == "quantiles" { 0.7 } else { 0.4 };
        assert!(ratio(view) < most, "{view}");
        let evened = ratio(&format!("{view}:size=20"));
        assert!((0.75..1.25).contains(&evened), "{view}: {evened}");
    }
}

#[test]
fn a_screen_reads_only_the_labels_of_its_rows() {
    let inputs = Inputs::Bags(bags(&[30; 12]));
    let run = &run(Precision::Double);
    let view = build("screened:count=8", &inputs, run);
    let rows: Vec<usize> = (0..8).collect();
    let taught = |label: fn(usize) -> usize| {
        let targets = &Targets::Values(Matrix::from_fn(12, 1, |i, _| label(i) as f64));
        let labels = Labels {
            rows: &rows,
            targets,
            weights: &[1.0; 12],
        };
        let taught = view.supervise(&inputs, labels, run).unwrap().unwrap();
        images(&*taught, &inputs, run)
    };
    let alternating = taught(|i| i % 2);
    assert_eq!(alternating, taught(|i| if i < 8 { i % 2 } else { 7 }));
    assert_ne!(alternating, taught(|i| i / 4));
    // Its features are centred, and their variances add up to 1.
    let squares: f64 = alternating
        .select(&rows)
        .values()
        .iter()
        .map(|x| x * x)
        .sum();
    assert_close(&[squares / 8.0], &[1.0], 1e-9);
}
