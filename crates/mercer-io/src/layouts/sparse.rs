//! LIBSVM text, as sparse vectors or as kernel values.

use mercer::data::{Inputs, Kind, Matrix, Precomputed, Sparse};
use mercer::{Context, Result};

use crate::job::Job;
use crate::limits;
use crate::readers::libsvm;
use crate::readers::source::Source;
use crate::readers::text::Text;
use crate::schema::parts::{DatasetParts, Metadata};

pub(super) fn read(source: &Source, job: &Job) -> Result<DatasetParts> {
    job.allow_options("LIBSVM text", &["encoding"])?;
    let text = Text::open(source, job.settings.dialect.encoding, job.context)?;
    let (labels, vectors) = libsvm::parse(text)?;
    let inputs = if job.wanted_kind() == Some(Kind::Precomputed) {
        Inputs::Precomputed(kernel_values(&vectors, job.context)?)
    } else {
        Inputs::Sparse(vectors)
    };
    let metadata = Metadata::new(Vec::new(), Some(labels));
    Ok(DatasetParts::new(inputs, Vec::new(), metadata))
}

/// Index 0 holds a serial number, and index j the kernel value against training example j.
fn kernel_values(vectors: &Sparse, context: &Context) -> Result<Precomputed> {
    let rows = vectors.len();
    let columns = vectors.width().saturating_sub(1);
    limits::check_memory(rows.saturating_mul(columns), context)?;
    Precomputed::new(Matrix::from_fn(rows, columns, |row, column| {
        let (indices, values) = vectors.row(row);
        let found = indices.binary_search(&(column as u32 + 1));
        found.map_or(0.0, |position| values[position])
    }))
}
