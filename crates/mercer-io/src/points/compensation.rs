//! Compensation: undoing the spill of each dye's light into the other dyes' channels.
//!
//! With the spillover matrix S, an event that holds the dyes d is seen as the row d·S. So the dyes
//! are what is seen, times the inverse of S.

use mercer::{Context, Result, setting};
use serde::{Deserialize, Serialize};

use crate::job::Job;
use crate::limits;
use crate::readers::fcs::Fcs;
use crate::readers::spillover::{self, Spillover};
use crate::schema::columns::ColumnNames;
use crate::wording::{listed, quoted};

/// A pivot that is smaller than this, beside the largest entry, is rounding error.
const SINGULAR: f64 = 1e-12;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Compensation {
    None,
    /// By each file's own matrix.
    PerFile,
    Given(Spillover),
}

/// The inverse of a spillover matrix, and the columns that it acts on.
pub(super) struct Unmixing {
    columns: Vec<usize>,
    inverse: Vec<f64>,
}

impl Compensation {
    pub(super) fn of(job: &Job) -> Result<Self> {
        let given = match (&job.settings.spillover, &job.earlier) {
            (Some(path), _) => {
                let read = || Spillover::read(&job.open_source(path)?, job.context);
                Some(read().map_err(|error| error.at(path.display()))?)
            }
            (None, Some(earlier)) if !job.is_given("compensate") => earlier.spillover.clone(),
            (None, _) => None,
        };
        job.learn().spillover.clone_from(&given);
        Ok(match given {
            Some(matrix) => Self::Given(matrix),
            None if job.settings.compensate => Self::PerFile,
            None => Self::None,
        })
    }

    /// What to do to the events of `fcs`, whose channels have these `names`, if anything.
    pub(super) fn unmixing(
        &self,
        fcs: &Fcs,
        names: &ColumnNames,
        context: &Context,
    ) -> Result<Option<Unmixing>> {
        let skip = |why: &str| {
            context.warn(format!("{why}, so it is not compensated again"));
            Ok(None)
        };
        let marked = fcs.channels.iter().filter(|channel| channel.is_compensated);
        let marked = listed(marked.map(|channel| &channel.name));
        match self {
            Self::None => Ok(None),
            _ if !marked.is_empty() => {
                skip(&format!("the channels {marked} are marked as compensated"))
            }
            Self::Given(matrix) => Unmixing::new(matrix, names).map(Some),
            Self::PerFile => match fcs.spillover()? {
                Some(matrix) if !matrix.is_identity() => Unmixing::new(&matrix, names).map(Some),
                _ => skip("it has no spillover matrix, or the identity, as a compensated file has"),
            },
        }
    }
}

impl Unmixing {
    fn new(spillover: &Spillover, names: &ColumnNames) -> Result<Self> {
        let size = spillover.channels.len();
        let limit = limits::SPILLOVER_CHANNELS;
        ensure!(
            (1..=limit).contains(&size) && spillover.values.len() == size * size,
            "the spillover matrix must be square, with 1 to {limit} channels"
        );
        let mut columns = Vec::new();
        for name in &spillover.channels {
            let alike = || {
                names
                    .all
                    .iter()
                    .position(|it| spillover::is_alike(it, name))
            };
            match names.find(name)?.or_else(alike) {
                Some(column) if !columns.contains(&column) => columns.push(column),
                _ => bail!(
                    "the spillover matrix names ",
                    quoted(name),
                    ", but the channels are ",
                    names.listed(),
                    "; mend it"
                ),
            }
        }
        let Some(inverse) = invert(&spillover.values, size) else {
            bail!(
                "the spillover matrix is singular, so it cannot be undone; give another with ",
                setting("spillover").to("FILE")
            );
        };
        Ok(Self { columns, inverse })
    }

    /// Compensates `events` of `width` channels each.
    pub(super) fn apply(&self, events: &mut [f64], width: usize) {
        let size = self.columns.len();
        let mut dyes = vec![0.0; size];
        for event in events.chunks_exact_mut(width) {
            dyes.fill(0.0);
            for (&column, shares) in self.columns.iter().zip(self.inverse.chunks_exact(size)) {
                let seen = event[column];
                for (dye, share) in dyes.iter_mut().zip(shares) {
                    *dye += seen * share;
                }
            }
            for (&column, &dye) in self.columns.iter().zip(&dyes) {
                event[column] = dye;
            }
        }
    }
}

/// Gauss-Jordan elimination with partial pivoting, which turns the rows [S | I] into [I | S⁻¹].
fn invert(matrix: &[f64], size: usize) -> Option<Vec<f64>> {
    let mut rows = Vec::new();
    for (index, row) in matrix.chunks_exact(size).enumerate() {
        let mut row = row.to_vec();
        row.resize(2 * size, 0.0);
        row[size + index] = 1.0;
        rows.push(row);
    }
    let largest = matrix.iter().map(|value| value.abs()).fold(0.0, f64::max);
    for step in 0..size {
        let magnitude = |row: usize| rows[row][step].abs();
        let best = (step..size).max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)))?;
        rows.swap(step, best);
        let pivot = Some(rows[step][step]).filter(|pivot| pivot.abs() > SINGULAR * largest)?;
        let pivot_row: Vec<f64> = rows[step].iter().map(|value| value / pivot).collect();
        for row in &mut rows {
            let factor = row[step];
            for (value, above) in row.iter_mut().zip(&pivot_row) {
                *value -= factor * above;
            }
        }
        rows[step] = pivot_row;
    }
    Some(rows.iter().flat_map(|row| &row[size..]).copied().collect())
}
