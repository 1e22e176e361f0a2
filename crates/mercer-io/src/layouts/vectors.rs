//! A row an example: vectors, and kernel values.

use mercer::Result;
use mercer::data::{Inputs, Matrix, Precomputed};

use super::layout::Layout;
use crate::job::{DIALECT_OPTIONS, METADATA_OPTIONS};
use crate::schema::columns::{self, ColumnNames};
use crate::schema::example_index::Span;
use crate::schema::features::{Encoded, Features, Gaps, Purpose};
use crate::schema::parts::DatasetParts;

pub(super) fn read(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    job.allow_table_options("vectors", &["columns"])?;
    layout.settle_inputs("vector", Span::OneRow)?;
    let is_labelled = layout.roles.are_labelled(job);
    let columns = if is_labelled {
        layout.choose_value_columns()?
    } else {
        layout.value_columns()?
    };
    let mut features =
        Features::with_roles(columns, Purpose::Vectors, &layout.table, is_labelled, job);
    let scanned = layout.scan(Span::OneRow, &mut features)?;
    let encoded = features.encode(scanned.values, job)?;
    // New data need not have the columns that were left out.
    job.learn().value_columns = encoded.used_columns();
    Ok(DatasetParts::of_vectors(encoded, scanned.metadata))
}

pub(super) fn read_precomputed(mut layout: Layout) -> Result<DatasetParts> {
    let job = layout.job;
    let allowed = [DIALECT_OPTIONS, METADATA_OPTIONS, &["columns", "drop"]];
    job.allow_options("kernel values", &allowed.concat())?;
    // A row that went would have to take its column with it.
    layout.roles.keeps_unlabelled = true;
    let mut features = Features::numeric(layout.value_columns()?, Gaps::of(job));
    let scanned = layout.scan(Span::OneRow, &mut features)?;
    let Encoded {
        mut matrix, names, ..
    } = features.encode(scanned.values, job)?;

    // A training matrix whose columns name its rows gets them in the rows' order.
    let ids = &scanned.metadata.ids;
    let size = matrix.columns();
    let names = ColumnNames::new(names, true);
    let order: Option<Vec<usize>> = ids.iter().map(|id| names.get(id)).collect();
    if let Some(order) = order
        && order.len() == size
        && !job.is_replay()
    {
        let values = columns::gather(matrix.into_values(), size, &order);
        matrix = Matrix::new(size, size, values)?;
        job.learn().value_columns.clone_from(ids);
    }
    let inputs = Inputs::Precomputed(Precomputed::new(matrix)?);
    Ok(DatasetParts::new(inputs, Vec::new(), scanned.metadata))
}
