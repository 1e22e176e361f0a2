//! Each embedding against a list of its occurrences, made by brute force from the definition.

mod graphs;
mod strings;
mod trees;

use std::collections::BTreeMap;

use crate::data::{Dataset, Inputs, Matrix};
use crate::embedding::{Catalogue, Piece};
use crate::random::Random;
use crate::{Context, Options, Precision, Result, Run};

/// A feature's name, the weight that this occurrence adds to it, and the positions that it covers.
type Occurrence = (String, f64, Vec<usize>);
type Image = BTreeMap<String, f64>;

fn image(occurrences: &[Occurrence]) -> Image {
    let mut image = Image::new();
    occurrences
        .iter()
        .for_each(|(name, weight, _)| *image.entry(name.clone()).or_default() += weight);
    image
}

fn dot(a: &Image, b: &Image) -> f64 {
    a.iter()
        .filter_map(|(name, x)| Some(x * b.get(name)?))
        .sum()
}

fn gram_in(
    context: &Context,
    spec: &str,
    rows: &Inputs,
    columns: Option<&Inputs>,
) -> Result<Matrix> {
    let (embedding, kernel) = (Some(spec.parse()?), Some("linear".parse()?));
    let options = Options {
        embedding,
        kernel,
        precision: Precision::Double,
        ..Options::default()
    };
    let columns = columns.cloned().map(Dataset::new).transpose()?;
    Ok(crate::gram(
        &Dataset::new(rows.clone())?,
        columns.as_ref(),
        &options,
        context,
    )?
    .values)
}

fn gram(spec: &str, rows: &Inputs, columns: Option<&Inputs>) -> Result<Matrix> {
    gram_in(&Context::default(), spec, rows, columns)
}

fn pieces(spec: &str, rows: &Inputs, new: &Inputs, directions: &Matrix) -> Vec<Vec<Piece>> {
    let run = Run::new(&Context::default(), Precision::Double, 0);
    let composite = Catalogue::default()
        .build(&spec.parse().unwrap(), rows, &run)
        .unwrap();
    composite.terms[0]
        .embedding
        .pieces(rows, new, directions, &run)
        .unwrap()
}

#[track_caller]
fn assert_near(got: f64, want: f64, what: &str) {
    assert!(
        (got - want).abs() <= 1e-7 * (1e-3 + want.abs()),
        "{what}: {got} for {want}"
    );
}

/// Checks the products among all but the last two of `inputs`, their products with those two, and the pieces of those
/// two, both plain and normalised.
fn assert_defined_by(spec: &str, inputs: &Inputs, occurrences: &[Vec<Occurrence>]) {
    let size = inputs.len() - 2;
    let (rows, new) = (
        inputs.select(&Vec::from_iter(0..size)),
        inputs.select(&[size, size + 1]),
    );
    let images: Vec<Image> = occurrences.iter().map(|own| image(own)).collect();
    assert!(
        images[..size]
            .iter()
            .any(|row| dot(row, &images[size]) > 0.0),
        "{spec}: the examples share nothing"
    );
    for normalize in [false, true] {
        let spec = &format!("{spec}:normalize={normalize}");
        let length = |image: &Image| {
            if normalize && !image.is_empty() {
                dot(image, image).sqrt()
            } else {
                1.0
            }
        };
        let (among, across) = (
            gram(spec, &rows, None).unwrap(),
            gram(spec, &rows, Some(&new)).unwrap(),
        );
        for (i, a) in images[..size].iter().enumerate() {
            for (b, &got) in images.iter().zip(among.row(i).iter().chain(across.row(i))) {
                assert_near(got, dot(a, b) / (length(a) * length(b)), spec);
            }
        }
    }
    let mut random = Random::new(1, "directions");
    let directions = Matrix::from_fn(2, size + 1, |_, _| random.normal());
    for (j, got) in pieces(&format!("{spec}:normalize=false"), &rows, &new, &directions)
        .iter()
        .enumerate()
    {
        let mut want = vec![0.0; new.select(&[j]).points()];
        for (name, weight, positions) in &occurrences[size + j] {
            let terms = images[..size]
                .iter()
                .chain([&images[size + j]])
                .zip(directions.row(j));
            let along: f64 = terms
                .filter_map(|(image, factor)| Some(factor * image.get(name)?))
                .sum();
            positions
                .iter()
                .for_each(|&at| want[at] += weight * along / positions.len() as f64);
        }
        assert_eq!(got.len(), want.len(), "{spec}");
        for (piece, want) in got.iter().zip(want) {
            assert_near(piece.product, want, &format!("a piece of {spec}"));
            assert_near(piece.share, 1.0 / got.len() as f64, spec);
        }
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "{message}");
}
