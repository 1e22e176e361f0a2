//! A NumPy array as a whole data set.

use mercer::data::{Inputs, Kind, LARGEST, Matrix, Precomputed, Signals};
use mercer::{Result, message, setting};

use super::bags::Points;
use super::readings::{self, Readings, counting_axis};
use super::{bins, point_files};
use crate::job::Job;
use crate::readers::npy::Array;
use crate::readers::source::Source;
use crate::schema::columns::{self, Selector};
use crate::schema::features::{Encoded, Features, Gaps};
use crate::schema::parts::{DatasetParts, Metadata};
use crate::settings::Missing;
use crate::wording::see;

pub(super) fn read(source: &Source, job: &Job) -> Result<DatasetParts> {
    let array = Array::open(source, job.context)?;
    let shape = array.shape.clone();
    let kind = job.wanted_kind().unwrap_or_else(|| guess_kind(&shape, job));
    let allow = |options: &[&str]| job.allow_options(&format!("an array of kind {kind}"), options);
    let offsets = |examples, rows| (0..=examples).map(|example| example * rows).collect();
    let metadata = Metadata::default();
    match (kind, &shape[..]) {
        (Kind::Distribution, &[bags, points, _]) => {
            allow(&["columns", "drop", "missing", "arcsinh", "subsample"])?;
            let points = Points {
                coordinates: read_features(array, job)?,
                weights: None,
                offsets: offsets(bags, points),
            };
            points.into_parts(metadata, job)
        }
        (Kind::Distribution, _) => point_files::read_lone(source, job),
        (Kind::Signal, &[signals, mut length, mut channels]) => {
            allow(&["columns", "drop", "missing"])?;
            let mut values = array.load(job.context)?;
            if are_channels_first(&values, [length, channels], job) {
                std::mem::swap(&mut length, &mut channels);
                job.note(format!(
                    "took the array's axes as signals, {channels} channels and {length} readings"
                ));
                values = with_channels_last(&values, channels, length);
            }
            let readings = Readings {
                axis: (0..signals).flat_map(|_| counting_axis(length)).collect(),
                values,
                offsets: offsets(signals, length),
            };
            readings.select_channels(channels, &Selector::of(job), metadata, job)
        }
        (Kind::Signal, &[.., length]) => {
            allow(&["missing"])?;
            let values = array.load(job.context)?;
            let matrix = Matrix::new(values.len() / length, length, values)?;
            readings::from_rows(&matrix, None, metadata, job)
        }
        (Kind::Histogram, &[examples, bins]) => {
            allow(&[])?;
            let counts = Matrix::new(examples, bins, array.load(job.context)?)?;
            bins::from_counts(&counts, None, metadata, job)
        }
        (Kind::Vector, [_] | [_, _]) => {
            allow(&["columns", "drop", "missing"])?;
            Ok(DatasetParts::of_vectors(
                read_features(array, job)?,
                metadata,
            ))
        }
        (Kind::Precomputed, [_, _]) => {
            allow(&[])?;
            let inputs = Inputs::Precomputed(Precomputed::new(read_features(array, job)?.matrix)?);
            Ok(DatasetParts::new(inputs, Vec::new(), metadata))
        }
        _ => bail!(
            "an array of shape {shape:?} cannot hold examples of kind {kind}; \
             reshape it, or check ",
            setting("kind")
        ),
    }
}

/// Whether signals of this `shape` have a row for each channel. Earlier data settles it where only
/// one of the two lengths is its number of channels.
fn are_channels_first(values: &[f64], shape: [usize; 2], job: &Job) -> bool {
    let channels = job.earlier.as_ref().map(|it| it.value_columns.len());
    match shape.map(|length| Some(length) == channels) {
        [_, true] => false,
        [true, false] if shape[1] > shape[0] => true,
        _ => Signals::are_channels_first(values, shape),
    }
}

/// Transposes each signal, from a row a channel to a row a reading.
fn with_channels_last(values: &[f64], channels: usize, length: usize) -> Vec<f64> {
    let mut transposed = Vec::with_capacity(values.len());
    for signal in values.chunks(channels * length) {
        for reading in 0..length {
            transposed.extend(signal[reading..].iter().step_by(length));
        }
    }
    transposed
}

fn guess_kind(shape: &[usize], job: &Job) -> Kind {
    let kind = match shape {
        [_, _, _] => Kind::Distribution,
        _ => Kind::Vector,
    };
    job.note(message![
        "read as kind {kind}, because the array has the shape {shape:?}",
        see("kind")
    ]);
    kind
}

/// The chosen columns of the last dimension. An array of one dimension is one column.
fn read_features(array: Array, job: &Job) -> Result<Encoded> {
    let width = array.shape[1..].last().copied().unwrap_or(1);
    let selected = Selector::of(job).select_numbered("x", width)?;
    let indices = columns::indices_of(&selected);
    let values = columns::gather(array.load(job.context)?, width, &indices);
    let imputes = job.settings.missing == Some(Missing::Impute);
    let is_unusable = |value: &f64| value.abs() > LARGEST || (value.is_nan() && !imputes);
    if let Some(position) = values.iter().position(is_unusable) {
        let value = values[position];
        // With no ids, dropping a row would shift the rows that follow against their labels.
        let cure = if value.is_nan() {
            message!["fill it in, or give ", setting("missing").to("impute")]
        } else {
            message!["replace it"]
        };
        let row = position / indices.len();
        let column = indices[position % indices.len()];
        bail!("row {row}, column {column} (from 0) is {value:e}; ", cure);
    }
    job.learn().value_columns = columns::names_of(&selected);
    job.learn().unnamed = true;
    Features::numeric(selected, Gaps::of(job)).encode(values, job)
}
