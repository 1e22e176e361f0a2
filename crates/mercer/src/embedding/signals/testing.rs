//! What the tests of both embeddings share.

use std::sync::Arc;

use crate::data::{Dataset, Inputs, Matrix, Signals};
use crate::embedding::{Catalogue, Embedding};
use crate::random::Random;
use crate::{Context, Options, Precision, Result, Run, Scale};

/// A signal as its readings: a place, then a value for each channel.
pub(super) type Readings = Vec<Vec<f64>>;

pub(super) fn inputs(signals: &[Readings]) -> Inputs {
    let all = signals.concat();
    let values =
        Matrix::from_rows(&all.iter().map(|reading| &reading[1..]).collect::<Vec<_>>()).unwrap();
    let offsets = (0..=signals.len())
        .map(|i| signals[..i].iter().map(Vec::len).sum())
        .collect();
    Inputs::Signals(
        Signals::new(
            all.iter().map(|reading| reading[0]).collect(),
            values,
            offsets,
        )
        .unwrap(),
    )
}

pub(super) fn sampled(
    places: impl IntoIterator<Item = f64>,
    function: impl Fn(f64) -> f64,
) -> Readings {
    places
        .into_iter()
        .map(|at| vec![at, function(at)])
        .collect()
}

/// Signals of two channels on 0..10, in shuffled order and with gaps. Their places are whole
/// numbers if `shared`, so that they have a common grid.
pub(super) fn ragged(count: usize, shared: bool, seed: u64) -> Vec<Readings> {
    let mut random = Random::new(seed, "ragged");
    let signal = |_| {
        let length = 1 + random.below(10);
        let mut readings = Readings::new();
        for (k, place) in random.sample(10, length).into_iter().enumerate() {
            let at = place as f64 + if shared { 0.0 } else { 0.9 * random.uniform() };
            readings.push(vec![
                at,
                random.normal(),
                if k % 3 == 1 {
                    f64::NAN
                } else {
                    random.normal()
                },
            ]);
        }
        random.shuffle(&mut readings);
        readings
    };
    (0..count).map(signal).collect()
}

pub(super) fn options(embedding: &str) -> Options {
    Options {
        embedding: Some(embedding.parse().unwrap()),
        kernel: Some("linear".parse().unwrap()),
        scale: Some(Scale::None),
        precision: Precision::Double,
        ..Options::default()
    }
}

/// The inner products of `rows` with `columns`, or among themselves.
pub(super) fn products(embedding: &str, rows: &Inputs, columns: Option<&Inputs>) -> Result<Matrix> {
    let data = |inputs: &Inputs| Dataset::new(inputs.clone()).unwrap();
    Ok(crate::gram(
        &data(rows),
        columns.map(data).as_ref(),
        &options(embedding),
        &Context::default(),
    )?
    .values)
}

pub(super) fn run() -> Run {
    Run::new(&Context::default(), Precision::Double, 0)
}

/// The embedding with its open parameters at their usual values.
pub(super) fn build(embedding: &str, inputs: &Inputs) -> Arc<dyn Embedding> {
    let catalogue = Catalogue::default();
    let spec = embedding.parse().unwrap();
    let usual = catalogue.grids(Some(&spec), inputs, false, &run()).unwrap()[0].usual();
    catalogue
        .build(&usual, inputs, &run())
        .unwrap()
        .terms
        .remove(0)
        .embedding
}

#[track_caller]
pub(super) fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    let size = want
        .iter()
        .fold(0.0, |size: f64, value| size.max(value.abs()));
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * size,
            "entry {at} is {got}, not {want}"
        );
    }
}

/// Checks that there is a piece for each reading, and that pieces add up to 1 and to ⟨ρ(x), v⟩.
pub(super) fn assert_pieces_add_up(embedding: &str, tolerance: f64) {
    let rows = inputs(&ragged(5, false, 1));
    let readings = ragged(4, false, 2);
    let new = inputs(&readings);
    let mut random = Random::new(0, "directions");
    let built = build(embedding, &rows);
    let directions = Matrix::from_fn(4, 6, |_, _| random.normal());
    let across = products(embedding, &rows, Some(&new)).unwrap();
    let norms = built.embed(&new, None, &run()).unwrap().norms().0;
    for (j, pieces) in built
        .pieces(&rows, &new, &directions, &run())
        .unwrap()
        .iter()
        .enumerate()
    {
        let terms = (0..5)
            .map(|i| across.row(i)[j])
            .chain([norms[j]])
            .zip(directions.row(j));
        assert_eq!(pieces.len(), readings[j].len());
        assert_close(
            &[pieces.iter().map(|piece| piece.share).sum()],
            &[1.0],
            1e-12,
        );
        let want = terms.map(|(product, weight)| product * weight).sum();
        assert_close(
            &[pieces.iter().map(|piece| piece.product).sum()],
            &[want],
            tolerance,
        );
    }
}
