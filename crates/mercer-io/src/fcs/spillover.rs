//! Compensation: undoing the spill of each dye's light into the other dyes' channels.

use std::path::Path;

use mercer::Result;
use serde::{Deserialize, Serialize};

use super::keywords::Keywords;
use crate::columns::Names;
use crate::error::{counted, quoted};
use crate::job::Job;
use crate::settings::Dialect;
use crate::table::{Known, Table};

/// Spectral instruments have under 200 detectors.
const MOST: usize = 1000;

#[derive(Clone, Debug)]
pub(crate) enum Compensation {
    None,
    /// By each file's own matrix.
    Own,
    Given(Spillover),
}

/// Row i says how much of dye i each channel sees.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spillover {
    channels: Vec<String>,
    values: Vec<f64>,
}

/// The inverse of a spillover matrix, and the columns that it acts on.
pub(super) struct Unmixing {
    columns: Vec<usize>,
    inverse: Vec<f64>,
}

impl Compensation {
    pub(crate) fn of(job: &Job) -> Result<Self> {
        let earlier = job
            .earlier
            .as_ref()
            .filter(|_| !job.is_given("compensate"))
            .and_then(|e| e.spillover.clone());
        let given = match &job.settings.spillover {
            Some(path) => {
                Some(Spillover::read(path, job).map_err(|error| error.at(path.display()))?)
            }
            None => earlier,
        };
        job.learn().spillover = given.clone();
        Ok(given.map_or(
            if job.settings.compensate {
                Self::Own
            } else {
                Self::None
            },
            Self::Given,
        ))
    }
}

impl Spillover {
    /// The file's own matrix: a count, that many channels, and then the rows.
    pub(super) fn of(keywords: &Keywords) -> Result<Option<Self>> {
        let Some(text) = ["$SPILLOVER", "SPILL", "$SPILL", "SPILLOVER"]
            .iter()
            .find_map(|key| keywords.get(key))
        else {
            return Ok(None);
        };
        let mut parts = text.trim_end_matches(',').split(',').map(str::trim);
        let count = parts
            .next()
            .and_then(|count| count.parse().ok())
            .unwrap_or(usize::MAX);
        let name = |name: &str| {
            keywords
                .get(&format!("$P{name}N"))
                .unwrap_or(name)
                .to_owned()
        };
        let channels: Vec<String> = parts.by_ref().take(count).map(name).collect();
        let values = parts
            .map(|value| value.parse().ok())
            .collect::<Option<Vec<f64>>>();
        match values.filter(|values| channels.len() == count && values.len() == count * count) {
            Some(values) => Ok(Some(Self { channels, values })),
            None => bail!("its spillover matrix is damaged; give one with --spillover FILE"),
        }
    }

    /// A square table whose header names the channels. A first column may name the rows.
    fn read(path: &Path, job: &Job) -> Result<Self> {
        let dialect = Dialect {
            header: Some(true),
            ..Dialect::default()
        };
        let mut table = Table::open(&job.source(path)?, &dialect, &Known::default(), job.context)?;
        let has_names =
            table.header.names[0].is_empty() || table.sample().all(|row| !row.is_numeric(0));
        // FlowJo writes `FITC-A :: CD3`.
        let channel = |name: &str| name.split(" :: ").next().unwrap_or(name).trim().to_owned();
        let channels: Vec<String> = table.header.names[has_names.into()..]
            .iter()
            .map(|name| channel(name))
            .collect();
        let mut rows = Vec::new();
        while let Some(row) = table.next()? {
            let values =
                (0..channels.len()).map(|column| row.number(column + usize::from(has_names)));
            let place = channels
                .iter()
                .position(|name| has_names && *name == channel(&row.text(0)));
            rows.push((place, values.collect::<Result<Vec<f64>>>()?));
        }
        let (found, needed) = (
            counted(rows.len(), "row"),
            counted(channels.len(), "channel"),
        );
        ensure!(
            rows.len() == channels.len(),
            "the spillover matrix has {found} for {needed}; make it square"
        );
        if rows.iter().all(|row| row.0.is_some()) {
            rows.sort_by_key(|row| row.0);
        }
        let mut values: Vec<f64> = rows.into_iter().flat_map(|row| row.1).collect();
        ensure!(
            !values.iter().any(|value| value.is_nan()),
            "the spillover matrix has a missing value; fill it in"
        );
        if values
            .iter()
            .step_by(channels.len() + 1)
            .all(|&value| value == 100.0)
        {
            job.note("the spillover matrix is in percent");
            values.iter_mut().for_each(|value| *value /= 100.0);
        }
        Ok(Self { channels, values })
    }

    pub(super) fn is_identity(&self) -> bool {
        let is_diagonal = |place: usize| place.is_multiple_of(self.channels.len() + 1);
        self.values
            .iter()
            .enumerate()
            .all(|(place, &value)| value == f64::from(u8::from(is_diagonal(place))))
    }

    pub(super) fn unmixing(&self, names: &Names) -> Result<Unmixing> {
        let size = self.channels.len();
        ensure!(
            (1..=MOST).contains(&size) && self.values.len() == size * size,
            "the spillover matrix must be square, with 1 to {MOST} channels"
        );
        let mut columns = Vec::new();
        for name in &self.channels {
            let Some(column) = names.find(name)?.filter(|column| !columns.contains(column)) else {
                bail!(
                    "the spillover matrix names {}, but the channels are {}; mend it",
                    quoted(name),
                    names.listed()
                );
            };
            columns.push(column);
        }
        let Some(inverse) = invert(&self.values, size) else {
            bail!(
                "the spillover matrix is singular, so it cannot be undone; give another with --spillover FILE"
            );
        };
        Ok(Unmixing { columns, inverse })
    }
}

impl Unmixing {
    pub(super) fn apply(&self, events: &mut [f64], width: usize) {
        let mut dyes = vec![0.0; self.columns.len()];
        for event in events.chunks_exact_mut(width) {
            dyes.fill(0.0);
            for (&column, shares) in self
                .columns
                .iter()
                .zip(self.inverse.chunks_exact(dyes.len()))
            {
                let seen = event[column];
                dyes.iter_mut()
                    .zip(shares)
                    .for_each(|(dye, share)| *dye += seen * share);
            }
            self.columns
                .iter()
                .zip(&dyes)
                .for_each(|(&column, &dye)| event[column] = dye);
        }
    }
}

/// Gauss-Jordan elimination with partial pivoting.
fn invert(matrix: &[f64], size: usize) -> Option<Vec<f64>> {
    let unit = |row: usize| (0..size).map(move |column| f64::from(u8::from(row == column)));
    let joined = |(place, row): (usize, &[f64])| row.iter().copied().chain(unit(place)).collect();
    let mut rows: Vec<Vec<f64>> = matrix.chunks_exact(size).enumerate().map(joined).collect();
    let tiny = 1e-12
        * matrix
            .iter()
            .fold(0.0, |largest: f64, value| largest.max(value.abs()));
    for step in 0..size {
        let best =
            (step..size).max_by(|&a, &b| rows[a][step].abs().total_cmp(&rows[b][step].abs()))?;
        rows.swap(step, best);
        let pivot = Some(rows[step][step]).filter(|pivot| pivot.abs() > tiny)?;
        let leader: Vec<f64> = rows[step].iter().map(|value| value / pivot).collect();
        for row in &mut rows {
            let factor = row[step];
            row.iter_mut()
                .zip(&leader)
                .for_each(|(value, lead)| *value -= factor * lead);
        }
        rows[step] = leader;
    }
    Some(rows.iter().flat_map(|row| &row[size..]).copied().collect())
}
