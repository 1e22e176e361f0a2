//! Tasks, distributions and results as bytes.

use crate::arrays::{Array, Arrays};
use crate::data::{Bags, Inputs, Matrix};
use crate::embedding::distributions::atoms;
use crate::{Error, Result};

/// Reads a cohort from the addresses of its bags.
pub type Open<'a> = &'a (dyn Fn(&[String]) -> Result<crate::data::Cohort> + Sync);

/// Both ends must compute alike, so every message starts with this.
const VERSION: &str = concat!("mercer ", env!("CARGO_PKG_VERSION"), "\n");

/// Each array is its name's length, its type, its rows and its size in bytes, and then its name and those bytes.
pub(super) fn encode(arrays: &Arrays) -> Vec<u8> {
    let mut bytes = VERSION.as_bytes().to_vec();
    for (name, array) in &arrays.0 {
        let (tag, rows, body): (_, _, Vec<u8>) = match array {
            Array::Numbers(matrix) => (
                0,
                matrix.rows(),
                matrix
                    .values()
                    .iter()
                    .flat_map(|x| x.to_le_bytes())
                    .collect(),
            ),
            Array::Counts(counts) => (
                1,
                0,
                counts
                    .iter()
                    .flat_map(|count| count.to_le_bytes())
                    .collect(),
            ),
            Array::Bytes(own) => (2, 0, own.clone()),
        };
        bytes.extend(
            [name.len(), tag, rows, body.len()]
                .into_iter()
                .flat_map(|size| (size as u64).to_le_bytes()),
        );
        bytes.extend(name.bytes().chain(body));
    }
    bytes
}

fn next_array(rest: &mut &[u8]) -> Option<(String, Array)> {
    let mut size =
        || usize::try_from(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)).ok();
    let (name, tag, rows, len) = (size()?, size()?, size()?, size()?);
    let (name, body) = (
        String::from_utf8(rest.split_off(..name)?.to_vec()).ok()?,
        rest.split_off(..len)?,
    );
    let words = body.as_chunks::<8>().0.iter().copied();
    let array = match tag {
        0 => Array::Numbers(
            Matrix::new(
                rows,
                len / 8 / rows.max(1),
                words.map(f64::from_le_bytes).collect(),
            )
            .ok()?,
        ),
        1 => Array::Counts(words.map(u64::from_le_bytes).collect()),
        _ => Array::Bytes(body.to_vec()),
    };
    Some((name, array))
}

pub(super) fn decode(bytes: &[u8]) -> Result<Arrays> {
    let foreign = || {
        Error::data(format!(
            "a message is not from {}; install the same version everywhere",
            VERSION.trim()
        ))
    };
    let (mut rest, mut arrays) = (
        bytes.strip_prefix(VERSION.as_bytes()).ok_or_else(foreign)?,
        Arrays::default(),
    );
    while !rest.is_empty() {
        arrays
            .0
            .extend([next_array(&mut rest).ok_or_else(foreign)?]);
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
            arrays.put_numbers(
                "scaling",
                &scaling
                    .iter()
                    .flat_map(|&pair| <[f64; 2]>::from(pair))
                    .collect::<Vec<_>>(),
            );
        }
        return Ok(encode(&arrays));
    }
    let (bags, widths) = atoms::parts(inputs)?;
    arrays.put_matrix("points", bags.points().clone());
    arrays.put_counts("offsets", bags.offsets().iter().copied());
    bags.weights()
        .inspect(|weights| arrays.put_numbers("weights", weights));
    widths.inspect(|&widths| arrays.put_matrix("widths", widths.clone()));
    Ok(encode(&arrays))
}

pub(super) fn unpack(bytes: &[u8], open: Open) -> Result<Inputs> {
    let arrays = decode(bytes)?;
    if arrays.has("addresses") {
        let cohort = open(&arrays.texts("addresses")?)?;
        let Ok(scaling) = arrays.numbers("scaling") else {
            return Ok(Inputs::Cohort(cohort));
        };
        return Ok(Inputs::Cohort(
            cohort.scaled(
                scaling
                    .as_chunks::<2>()
                    .0
                    .iter()
                    .map(|&pair| pair.into())
                    .collect(),
            ),
        ));
    }
    let bags = Bags::new(arrays.matrix("points")?.clone(), arrays.counts("offsets")?)?;
    let bags = arrays
        .numbers("weights")
        .into_iter()
        .try_fold(bags, |bags, weights| bags.with_weights(weights.to_vec()))?;
    atoms::join(bags, arrays.matrix("widths").ok().cloned())
}
