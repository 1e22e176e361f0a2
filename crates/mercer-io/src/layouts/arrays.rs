//! A NumPy array as a whole data set.

use mercer::data::{Inputs, Kind, LARGEST, Matrix, Precomputed};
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
        (Kind::Signal, &[signals, length, channels]) => {
            allow(&["columns", "drop", "missing"])?;
            let values = array.load(job.context)?;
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
