//! A row an example: vectors, and kernel values.

use mercer::Result;
use mercer::data::{Inputs, Matrix, Precomputed};

use super::features::{Features, Gaps};
use super::{Layout, Span};
use crate::columns::{self, Names};
use crate::examples::Examples;
use crate::job::{DIALECT, ROLES};

pub(super) fn read(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    job.accept("vectors", &[DIALECT, ROLES, "columns"])?;
    layout.mix("vector", Span::One)?;
    let mut features =
        Features::with_text(layout.values(&job.choice())?, &layout.table, true, job)?;
    job.learn().values = features.names();
    let scanned = layout.scan(Span::One, &mut features, |_, _| Ok(()))?;
    let (matrix, columns) = features.finish(scanned.values, job)?;
    Ok(Examples {
        inputs: Inputs::Dense(matrix),
        columns,
        about: scanned.about,
    })
}

pub(super) fn read_precomputed(mut layout: Layout) -> Result<Examples> {
    let job = layout.job;
    job.accept(
        "kernel values",
        &[DIALECT, "id label example-weight group columns drop"],
    )?;
    let mut features = Features::numbers(layout.values(&job.choice())?, Gaps::of(job));
    let scanned = layout.scan(Span::One, &mut features, |_, _| Ok(()))?;
    let (mut matrix, names) = features.finish(scanned.values, job)?;
    // A training matrix whose columns name its rows gets them in the rows' order.
    let (ids, names) = (&scanned.about.ids, Names::new(names, Vec::new(), true));
    let order: Option<Vec<usize>> = ids.iter().map(|id| names.find(id).ok()?).collect();
    if let Some(order) =
        order.filter(|order| job.earlier.is_none() && order.len() == matrix.columns())
    {
        matrix = Matrix::new(
            ids.len(),
            ids.len(),
            columns::select(matrix.into_values(), ids.len(), &order),
        )?;
        job.learn().values = ids.clone();
    }
    Ok(Examples {
        inputs: Inputs::Precomputed(Precomputed::new(matrix)?),
        columns: Vec::new(),
        about: scanned.about,
    })
}
