//! Tasks, distributions and results as bytes.

use crate::arrays::{Array, Arrays};
use crate::data::{Bags, Cohort, Inputs, Matrix};
use crate::distribution::atoms;
use crate::{Error, Result};

/// Reads a cohort from the addresses of its bags.
pub type Open<'a> = &'a (dyn Fn(&[String]) -> Result<Cohort> + Sync);

/// The kinds of task: what a job computes for each of its bases.
pub(super) const MEANS: &str = "means";
pub(super) const PRODUCTS: &str = "products";
pub(super) const NORMS: &str = "norms";
/// This one has a summary in place of bases.
pub(super) const SUMMARIES: &str = "summaries";

/// Both ends must compute alike, so every message starts with this.
const VERSION: &str = concat!("mercer ", env!("CARGO_PKG_VERSION"), "\n");

/// The tags of the types of array.
const NUMBERS: usize = 0;
const COUNTS: usize = 1;
const BYTES: usize = 2;

/// Each array is its name's length, its type, its rows and its size in bytes, and then its name and
/// those bytes.
pub(super) fn encode(arrays: &Arrays) -> Vec<u8> {
    let mut bytes = VERSION.as_bytes().to_vec();
    for (name, array) in &arrays.0 {
        let (tag, rows) = match array {
            Array::Numbers(matrix) => (NUMBERS, matrix.rows()),
            Array::Counts(_) => (COUNTS, 0),
            Array::Bytes(_) => (BYTES, 0),
        };
        let body: Vec<u8> = match array {
            Array::Numbers(matrix) => matrix
                .values()
                .iter()
                .flat_map(|x| x.to_le_bytes())
                .collect(),
            Array::Counts(counts) => counts
                .iter()
                .flat_map(|count| count.to_le_bytes())
                .collect(),
            Array::Bytes(body) => body.clone(),
        };
        for field in [name.len(), tag, rows, body.len()] {
            bytes.extend((field as u64).to_le_bytes());
        }
        bytes.extend(name.bytes());
        bytes.extend(body);
    }
    bytes
}

fn next_field(rest: &mut &[u8]) -> Option<usize> {
    let word = rest.split_off(..8)?.try_into().ok()?;
    usize::try_from(u64::from_le_bytes(word)).ok()
}

fn next_array(rest: &mut &[u8]) -> Option<(String, Array)> {
    let name_length = next_field(rest)?;
    let tag = next_field(rest)?;
    let rows = next_field(rest)?;
    let body_length = next_field(rest)?;
    let name = String::from_utf8(rest.split_off(..name_length)?.to_vec()).ok()?;
    let body = rest.split_off(..body_length)?;
    let words = body.as_chunks::<8>().0.iter().copied();
    let array = match tag {
        NUMBERS => {
            let columns = words.len() / rows.max(1);
            Array::Numbers(
                Matrix::new(rows, columns, words.map(f64::from_le_bytes).collect()).ok()?,
            )
        }
        COUNTS => Array::Counts(words.map(u64::from_le_bytes).collect()),
        _ => Array::Bytes(body.to_vec()),
    };
    Some((name, array))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Arrays> {
    let version = VERSION.trim();
    let foreign = || {
        Error::data(format!(
            "a message is not from {version}; install the same version everywhere"
        ))
    };
    let mut rest = bytes.strip_prefix(VERSION.as_bytes()).ok_or_else(foreign)?;
    let mut arrays = Arrays::default();
    while !rest.is_empty() {
        let (name, array) = next_array(&mut rest).ok_or_else(foreign)?;
        arrays.0.insert(name, array);
    }
    Ok(arrays)
}

/// Bags in files as their addresses, and other distributions as their atoms.
pub(super) fn pack(inputs: &Inputs) -> Result<Vec<u8>> {
    let mut arrays = Arrays::default();
    if let Inputs::Cohort(cohort) = inputs {
        let Some(addresses) = cohort.addresses() else {
            return pack(&Inputs::Bags(cohort.load()?));
        };
        arrays.put_texts("addresses", addresses);
        if let Some(scaling) = cohort.scaling() {
            let numbers: Vec<f64> = scaling
                .iter()
                .flat_map(|&(shift, factor)| [shift, factor])
                .collect();
            arrays.put_numbers("scaling", &numbers);
        }
        return Ok(encode(&arrays));
    }
    let (bags, widths) = atoms::parts(inputs)?;
    arrays.put_matrix("points", bags.points().clone());
    arrays.put_counts("offsets", bags.offsets().iter().copied());
    if let Some(weights) = bags.weights() {
        arrays.put_numbers("weights", weights);
    }
    if let Some(widths) = widths {
        arrays.put_matrix("widths", widths.clone());
    }
    Ok(encode(&arrays))
}

/// The inverse of [`pack`].
pub(super) fn unpack(bytes: &[u8], open: Open) -> Result<Inputs> {
    let arrays = decode(bytes)?;
    if arrays.has("addresses") {
        let mut cohort = open(&arrays.texts("addresses")?)?;
        if let Ok(numbers) = arrays.numbers("scaling") {
            let (pairs, _) = numbers.as_chunks::<2>();
            cohort = cohort.scaled(
                pairs
                    .iter()
                    .map(|&[shift, factor]| (shift, factor))
                    .collect(),
            );
        }
        return Ok(Inputs::Cohort(cohort));
    }
    let mut bags = Bags::new(arrays.matrix("points")?.clone(), arrays.counts("offsets")?)?;
    if let Ok(weights) = arrays.numbers("weights") {
        bags = bags.with_weights(weights.to_vec())?;
    }
    atoms::join(bags, arrays.matrix("widths").ok().cloned())
}
