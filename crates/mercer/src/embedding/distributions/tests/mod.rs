//! Holds the embeddings of distributions to their formulas, and their approximations to the exact
//! values.

mod approximations;
mod formulas;

use crate::data::{Bags, Dataset, Histograms, Inputs, Matrix};
use crate::embedding::Catalogue;
use crate::random::Random;
use crate::{Context, KernelMatrix, Options, Precision, Result, Run, Scale, Spec};

fn options(embedding: &str) -> Options {
    let (embedding, kernel) = (Some(embedding.parse().unwrap()), Some(Spec::new("linear")));
    Options {
        embedding,
        kernel,
        scale: Some(Scale::None),
        ..Options::default()
    }
}

/// The inner products of `rows` with `columns`, or among the rows.
fn try_gram(
    embedding: &str,
    rows: &Inputs,
    columns: Option<&Inputs>,
    context: &Context,
) -> Result<KernelMatrix> {
    let data = |inputs: &Inputs| Dataset::new(inputs.clone()).unwrap();
    crate::gram(
        &data(rows),
        columns.map(data).as_ref(),
        &options(embedding),
        context,
    )
}

fn gram(embedding: &str, rows: &Inputs, columns: Option<&Inputs>) -> Matrix {
    try_gram(embedding, rows, columns, &Context::default())
        .unwrap()
        .values
}

fn assert_close(got: &Matrix, want: &Matrix, tolerance: f64, what: &str) {
    assert_eq!(
        (got.rows(), got.columns()),
        (want.rows(), want.columns()),
        "{what}"
    );
    let largest = want
        .values()
        .iter()
        .fold(0.0, |largest: f64, x| largest.max(x.abs()));
    for (got, want) in got.values().iter().zip(want.values()) {
        assert!(
            (got - want).abs() <= tolerance * largest,
            "{what}: {got} is not {want}"
        );
    }
}

/// Weighted bags of these sizes, away from the origin.
fn small_bags(sizes: &[usize], dim: usize, seed: u64) -> Bags {
    let mut random = Random::new(seed, "bags");
    let bag = |&size: &usize| Matrix::from_fn(size, dim, |_, _| 0.3 + 0.6 * random.normal());
    let bags = Bags::from_matrices(&sizes.iter().map(bag).collect::<Vec<_>>()).unwrap();
    bags.with_weights((0..sizes.iter().sum()).map(|_| random.uniform()).collect())
        .unwrap()
}

/// Histograms whose bins all differ.
fn small_histograms(sizes: &[usize], dim: usize, seed: u64) -> Histograms {
    let mut random = Random::new(seed, "widths");
    let widths = Matrix::from_fn(sizes.iter().sum(), dim, |_, _| random.uniform());
    Histograms::new(small_bags(sizes, dim, seed), widths).unwrap()
}

/// Bags that each draw on the same six clusters in shares of their own.
fn clustered(count: usize, size: usize, dim: usize) -> Bags {
    let mut random = Random::new(7, "clusters");
    let centres = Matrix::from_fn(6, dim, |_, _| 2.0 * random.normal());
    let mut bag = || {
        let urn: Vec<usize> = (0..12).map(|_| random.below(6)).collect();
        let picks: Vec<usize> = (0..size).map(|_| urn[random.below(urn.len())]).collect();
        Matrix::from_fn(size, dim, |p, axis| {
            centres.row(picks[p])[axis] + 0.7 * random.normal()
        })
    };
    Bags::from_matrices(&(0..count).map(|_| bag()).collect::<Vec<_>>()).unwrap()
}

/// Each atom of distribution `j` on its own.
fn singles(inputs: &Inputs, j: usize) -> Inputs {
    let one = inputs.select(&[j]);
    let (bags, widths) = crate::distribution::atoms::parts(&one).unwrap();
    crate::distribution::atoms::join(
        Bags::new(bags.points().clone(), (0..=one.points()).collect()).unwrap(),
        widths.cloned(),
    )
    .unwrap()
}

/// Checks that the pieces of `new` add up, and if `linear`, that each is its mass times the product
/// of its atom alone.
fn check_pieces(embedding: &str, rows: &Inputs, new: &Inputs, linear: bool) {
    let (run, catalogue) = (
        &Run::new(&Context::default(), Precision::Single, 0),
        Catalogue::default(),
    );
    let spec = catalogue
        .grids(Some(&embedding.parse().unwrap()), rows, false, run)
        .unwrap()[0]
        .usual();
    let built = catalogue
        .build(&spec, rows, run)
        .unwrap()
        .terms
        .remove(0)
        .embedding;
    let (kept, count) = (built.keep(rows.select(&[0, 1, 2]), run).unwrap(), 3);
    let directions = Matrix::from_fn(new.len(), count + 1, |j, i| ((3 * j + i) as f64).sin());
    let products = |rows: &Inputs, columns: &Inputs| {
        let dots = built
            .embed(rows, Some(columns), run)
            .unwrap()
            .measure(crate::gram::Measure::Dot, Precision::Double);
        let all = |count| (0..count).collect::<Vec<_>>();
        crate::gram::block(&*dots, &all(rows.len()), &all(columns.len()), run).unwrap()
    };
    for (j, pieces) in built
        .pieces(&kept, new, &directions, run)
        .unwrap()
        .into_iter()
        .enumerate()
    {
        let (one, weights) = (new.select(&[j]), directions.row(j));
        let along = |columns: &Inputs| -> Vec<f64> {
            let (others, own) = (products(&kept, columns), products(&one, columns));
            let column = |p: usize| {
                others
                    .iter()
                    .chain(own.iter())
                    .zip(weights)
                    .map(|(row, a)| a * row[p])
                    .sum()
            };
            (0..columns.len()).map(column).collect()
        };
        let masses = crate::distribution::atoms::parts(&one).unwrap().0.masses();
        assert!(
            pieces.len() == masses.len()
                && pieces
                    .iter()
                    .zip(&masses)
                    .all(|(own, mass)| (own.share - mass).abs() < 1e-12)
        );
        let (total, want) = (
            pieces.iter().map(|piece| piece.product).sum::<f64>(),
            along(&one)[0],
        );
        assert!(
            (total - want).abs() < 2e-5 * (1.0 + want.abs()),
            "{embedding}: {total} is not {want}"
        );
        if linear {
            for (piece, want) in pieces.iter().zip(along(&singles(new, j))) {
                assert!(
                    (piece.product / piece.share - want).abs() < 5e-5 * (1.0 + want.abs()),
                    "{embedding}"
                );
            }
        }
    }
}
