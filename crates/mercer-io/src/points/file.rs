//! One file of points, in any format, read in chunks.

use mercer::data::LARGEST;
use mercer::{Context, Result};

use super::Plan;
use crate::columns::{self, Names};
use crate::error::quoted;
use crate::fcs::{Compensation, Fcs};
use crate::formats::npy::Array;
use crate::formats::{Format, image};
use crate::layouts::Roles;
use crate::layouts::features::CURE;
use crate::settings::Missing;
use crate::source::Source;
use crate::table::Table;

enum Reader {
    Table(Box<Table>),
    Array(Array),
    Fcs(Box<Fcs>),
    /// An image's colours and their weights.
    Colours(Vec<f64>),
}

pub(super) struct PointFile {
    reader: Reader,
    pub(super) names: Names,
    /// The columns that are coordinates unless the user says otherwise.
    pub(super) free: Vec<usize>,
    pub(super) weight: Option<usize>,
    /// Whether its events are compensated, now or before.
    pub(super) compensated: bool,
    passed: usize,
}

impl PointFile {
    pub(super) fn open(source: &Source, plan: &Plan, context: &Context) -> Result<Self> {
        let format = Format::of(source, &plan.dialect)?;
        ensure!(
            format == Format::Fcs || matches!(plan.compensation, Compensation::None),
            "only FCS files can be compensated; if this one has been, give --compensate no"
        );
        let (mut weight, mut compensated) = (None, false);
        let (reader, names, mut free) = match format {
            Format::Npy => {
                let array = Array::open(source, context)?;
                ensure!(
                    array.shape.len() < 3,
                    "the array has the shape {:?}; make it a row a point",
                    array.shape
                );
                let width = array.width();
                (
                    Reader::Array(array),
                    Names::numbered("x", width),
                    (0..width).collect(),
                )
            }
            Format::Fcs => {
                let mut fcs = Fcs::open(source, context)?;
                compensated = fcs.compensate(&plan.compensation, context)? || fcs.is_compensated();
                let (names, free) = (fcs.names(), fcs.measurements());
                (Reader::Fcs(Box::new(fcs)), names, free)
            }
            Format::Png | Format::Jpeg => {
                weight = Some(3);
                let names = Names::new(
                    ["red", "green", "blue", ""].map(str::to_owned).into(),
                    Vec::new(),
                    true,
                );
                (
                    Reader::Colours(image::colours(source, format, context)?),
                    names,
                    vec![0, 1, 2],
                )
            }
            format if format.is_table() => {
                let table = Table::open(source, &plan.dialect, &plan.known, context)?;
                let Roles { names, free, .. } = Roles::of_one(&table)?;
                (Reader::Table(Box::new(table)), names, free)
            }
            _ => bail!(
                "a file of points must be a table, .npy, FCS, PNG or JPEG; convert it, or check --kind"
            ),
        };
        if let Some(name) = &plan.weight {
            weight = Some(names.require(name, "weight")?);
            free.retain(|&column| Some(column) != weight);
        }
        Ok(Self {
            reader,
            names,
            free,
            weight,
            compensated,
            passed: 0,
        })
    }

    /// What each of `columns` is stained for.
    pub(super) fn markers(&self, columns: &[usize]) -> Vec<String> {
        let Reader::Fcs(fcs) = &self.reader else {
            return Vec::new();
        };
        columns
            .iter()
            .map(|&column| fcs.marker(column).to_owned())
            .collect()
    }

    /// The number of rows, which a table has to be gone through for.
    pub(super) fn count(self) -> Result<usize> {
        Ok(match self.reader {
            Reader::Array(array) => array.shape[0],
            Reader::Fcs(fcs) => fcs.events,
            Reader::Colours(colours) => colours.len() / 4,
            Reader::Table(table) => table.count()?,
        })
    }

    /// The `columns` of the next few thousand rows, if there are any. What is missing and not refused is NaN.
    pub(super) fn next(&mut self, columns: &[usize], missing: Missing) -> Result<Option<Vec<f64>>> {
        let width = self.names.all.len();
        let rows = ((1 << 18) / width).clamp(1, 4096);
        let mut values = Vec::with_capacity(rows * width);
        match &mut self.reader {
            Reader::Array(array) => array.read(rows, &mut values)?,
            Reader::Fcs(fcs) => fcs.read(rows, &mut values)?,
            Reader::Colours(colours) => {
                values.extend(colours[4 * self.passed..].iter().take(4 * rows))
            }
            Reader::Table(table) => {
                while values.len() < rows * columns.len()
                    && let Some(row) = table.next()?
                {
                    for &column in columns {
                        let value = row.number(column)?;
                        ensure!(
                            !value.is_nan() || missing != Missing::Refuse,
                            "{}",
                            row.missing(column, CURE)
                        );
                        values.push(value);
                    }
                }
            }
        }
        if !matches!(self.reader, Reader::Table(_)) {
            values = columns::select(values, width, columns);
            self.check(&values, columns, missing)?;
        }
        self.passed += values.len() / columns.len();
        Ok(Some(values).filter(|values| !values.is_empty()))
    }

    fn check(&self, values: &[f64], columns: &[usize], missing: Missing) -> Result<()> {
        // Without an early exit, this loop is vectorised.
        if values
            .iter()
            .fold(true, |sound, value| sound & (value.abs() <= LARGEST))
        {
            return Ok(());
        }
        let is_unusable = |value: &f64| {
            if value.is_nan() {
                missing == Missing::Refuse
            } else {
                value.abs() > LARGEST
            }
        };
        let Some(at) = values.iter().position(is_unusable) else {
            return Ok(());
        };
        let (row, name) = (
            self.passed + at / columns.len(),
            quoted(&self.names.all[columns[at % columns.len()]]),
        );
        let cure = if values[at].is_nan() {
            CURE
        } else {
            "replace it, or --drop the column"
        };
        bail!(
            "point {row} (from 0), column {name}, is {:e}; {cure}",
            values[at]
        )
    }
}
