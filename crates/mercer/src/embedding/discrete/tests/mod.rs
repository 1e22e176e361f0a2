//! Each embedding against a list of its occurrences, made by brute force from the definition.

mod attributes;
mod bases;
mod graphs;
mod molecules;
mod strings;
mod trees;

use std::collections::BTreeMap;

use crate::data::{Dataset, Inputs, Matrix};
use crate::embedding::{Catalogue, Piece};
use crate::random::Random;
use crate::{Context, Options, Precision, Result, Run};

/// One occurrence of a pattern in an example.
struct Occurrence {
    /// The pattern, spelled out.
    feature: String,
    /// What this occurrence adds to that feature.
    weight: f64,
    /// The characters or nodes that it covers.
    positions: Vec<usize>,
}

impl Occurrence {
    fn new(feature: String, weight: f64, positions: Vec<usize>) -> Self {
        Self {
            feature,
            weight,
            positions,
        }
    }
}

type Image = BTreeMap<String, f64>;

fn image(occurrences: &[Occurrence]) -> Image {
    let mut image = Image::new();
    for occurrence in occurrences {
        *image.entry(occurrence.feature.clone()).or_default() += occurrence.weight;
    }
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
    let options = Options {
        embedding: Some(spec.parse()?),
        kernel: Some("linear".parse()?),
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

/// Checks `spec` against the `occurrences` in each of `inputs`. The last two of those serve as new
/// examples, and the others as training examples.
fn assert_defined_by(spec: &str, inputs: &Inputs, occurrences: &[Vec<Occurrence>]) {
    let size = inputs.len() - 2;
    let rows = inputs.select(&Vec::from_iter(0..size));
    let new = inputs.select(&[size, size + 1]);
    let images: Vec<Image> = occurrences.iter().map(|list| image(list)).collect();
    let shares_a_feature = |row: &Image| dot(row, &images[size]) > 0.0;
    assert!(
        images[..size].iter().any(shares_a_feature),
        "{spec}: the examples share nothing"
    );
    for normalize in [false, true] {
        assert_products(spec, normalize, &rows, &new, &images);
    }
    assert_pieces(spec, &rows, &new, &images, &occurrences[size..]);
}

/// Checks the products among `rows`, and of those with `new`. `images` are those of both, in order.
fn assert_products(spec: &str, normalize: bool, rows: &Inputs, new: &Inputs, images: &[Image]) {
    let spec = &format!("{spec}:normalize={normalize}");
    let length = |image: &Image| {
        if normalize && !image.is_empty() {
            dot(image, image).sqrt()
        } else {
            1.0
        }
    };
    let among = gram(spec, rows, None).unwrap();
    let across = gram(spec, rows, Some(new)).unwrap();
    for (i, a) in images[..rows.len()].iter().enumerate() {
        for (b, &got) in images.iter().zip(among.row(i).iter().chain(across.row(i))) {
            assert_near(got, dot(a, b) / (length(a) * length(b)), spec);
        }
    }
}

/// Checks the pieces of `new`, which have these `occurrences`, along random directions.
fn assert_pieces(
    spec: &str,
    rows: &Inputs,
    new: &Inputs,
    images: &[Image],
    occurrences: &[Vec<Occurrence>],
) {
    let (row_images, new_images) = images.split_at(rows.len());
    let mut random = Random::new(1, "directions");
    let directions = Matrix::from_fn(new.len(), rows.len() + 1, |_, _| random.normal());
    let all_pieces = pieces(&format!("{spec}:normalize=false"), rows, new, &directions);
    for (j, got) in all_pieces.iter().enumerate() {
        let mut vector = Image::new();
        for (image, coefficient) in row_images
            .iter()
            .chain([&new_images[j]])
            .zip(directions.row(j))
        {
            for (feature, value) in image {
                *vector.entry(feature.clone()).or_default() += coefficient * value;
            }
        }
        let mut want = vec![0.0; new.select(&[j]).points()];
        for occurrence in &occurrences[j] {
            let product = occurrence.weight * vector[&occurrence.feature];
            for &position in &occurrence.positions {
                want[position] += product / occurrence.positions.len() as f64;
            }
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
