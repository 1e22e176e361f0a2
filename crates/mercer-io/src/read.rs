//! The way in: from a path to the reader of its format.

use std::cell::RefCell;
use std::path::Path;

use mercer::data::{Dataset, Inputs, Kind, Precomputed};
use mercer::{Context, Result};

use crate::examples::{About, Examples};
use crate::formats::{Format, fasta, libsvm, ts, tu};
use crate::frame::Frame;
use crate::job::{Job, Places};
use crate::layouts::{self, arrays, recordings, sheet};
use crate::options::ReadOptions;
use crate::settings::Missing;
use crate::source::{self, Source};
use crate::text::Text;
use crate::{job, points};

/// Reads a file or a folder of graphs. `-` is standard input.
///
/// The data set always has ids and column names, and a recipe for [`ReadOptions::like`]. Guesses go to the
/// context's observer as notes, and doubts as warnings.
pub fn read(path: &Path, options: &ReadOptions, context: &Context) -> Result<Dataset> {
    run(path, options, false, context).map(|(data, _)| data)
}

/// As [`read`], and also gives the place that each point, bin or reading has among its example's rows in the file.
/// The list is empty unless some rows may have been dropped or not drawn.
pub fn read_with_places(
    path: &Path,
    options: &ReadOptions,
    context: &Context,
) -> Result<(Dataset, Places)> {
    run(path, options, true, context)
}

/// Reads a table in memory as [`read`] would read the CSV file with the same cells.
pub fn read_frame(frame: Frame, options: &ReadOptions, context: &Context) -> Result<Dataset> {
    let read = || {
        let job = Job::new(options, context)?;
        layouts::read(&Source::of_frame(frame), &job)?.into_dataset(&job)
    };
    read().map_err(|error| error.at("the frame"))
}

fn run(
    path: &Path,
    options: &ReadOptions,
    traced: bool,
    context: &Context,
) -> Result<(Dataset, Places)> {
    let read = || {
        let mut job = Job::new(options, context)?;
        let leaves_out =
            job.settings.subsample.is_some() || job.settings.missing == Some(Missing::Drop);
        job.places = (traced && leaves_out).then(RefCell::default);
        let examples = if path.is_dir() {
            tu::read(path, &job)?
        } else {
            file(&job.source(path)?, &mut job)?
        };
        let kind = examples.inputs.kind();
        if let Some(stated) = job.stated_kind() {
            ensure!(
                kind == stated,
                "it holds examples of kind {kind}, not {stated}; leave out --kind"
            );
        }
        Ok((
            examples.into_dataset(&job)?,
            job.places.unwrap_or_default().into_inner(),
        ))
    };
    read().map_err(|error| error.at(source::title(path)))
}

fn file(source: &Source, job: &mut Job) -> Result<Examples> {
    match Format::of(source, &job.settings.dialect)? {
        Format::Delimited | Format::Workbook | Format::Parquet | Format::Arff | Format::Frame => {
            sheet::part_dialects(source, job);
            layouts::read(source, job)
        }
        Format::Libsvm => sparse(source, job),
        Format::Fasta => fasta::read(source, job),
        Format::Ts => ts::read(source, job),
        Format::Npy => arrays::read(source, job),
        Format::Fcs | Format::Png | Format::Jpeg => points::lone(source, job),
        Format::Wav => {
            job.accept("sound", &["columns drop"])?;
            recordings::read(
                std::slice::from_ref(source),
                job.choice(),
                About::lone(source.path()),
                job,
            )
        }
    }
}

fn sparse(source: &Source, job: &Job) -> Result<Examples> {
    job.accept("LIBSVM text", &["encoding"])?;
    let (labels, vectors) = libsvm::parse(Text::open(
        source,
        job.settings.dialect.encoding,
        job.context,
    )?)?;
    let inputs = if job.wanted_kind() == Some(Kind::Precomputed) {
        // Index 0 holds a serial number, and index j the kernel value against training example j.
        let (rows, columns) = (vectors.len(), vectors.width().saturating_sub(1));
        job::afford(rows.saturating_mul(columns), job.context)?;
        let entry = |row, column| {
            let (indices, values) = vectors.row(row);
            indices
                .binary_search(&(column as u32 + 1))
                .map_or(0.0, |place| values[place])
        };
        Inputs::Precomputed(Precomputed::new(mercer::data::Matrix::from_fn(
            rows, columns, entry,
        ))?)
    } else {
        Inputs::Sparse(vectors)
    };
    Ok(Examples {
        inputs,
        columns: Vec::new(),
        about: About {
            labels: vec![labels],
            ..About::default()
        },
    })
}
