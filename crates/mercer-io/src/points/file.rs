//! One file of points, in any format, read in chunks.

use mercer::data::LARGEST;
use mercer::{Context, Result, message, setting};

use super::compensation::{Compensation, Unmixing};
use super::plan::Plan;
use crate::readers::fcs::Fcs;
use crate::readers::format::Format;
use crate::readers::npy::Array;
use crate::readers::source::Source;
use crate::readers::table::Table;
use crate::readers::{CHUNK_VALUES, image};
use crate::schema::columns::{self, ColumnNames};
use crate::schema::roles::Roles;
use crate::settings::Missing;
use crate::wording::{missing_value_cure, quoted};

const MAX_CHUNK_ROWS: usize = 4096;
/// The columns of an image's colours. The last is the weight, which no option can name.
const COLOUR_COLUMNS: [&str; 4] = ["red", "green", "blue", ""];

enum Reader {
    Table(Box<Table>),
    Array(Array),
    Fcs(Box<Fcs>, Option<Unmixing>),
    Colours(Vec<f64>),
}

pub(super) struct PointFile {
    reader: Reader,
    pub(super) names: ColumnNames,
    /// The columns that are coordinates unless the user says otherwise.
    pub(super) free: Vec<usize>,
    pub(super) weight: Option<usize>,
    rows_read: usize,
}

impl PointFile {
    pub(super) fn open(source: &Source, plan: &Plan, context: &Context) -> Result<Self> {
        let format = Format::of(source, &plan.dialect)?;
        ensure!(
            format == Format::Fcs || matches!(plan.compensation, Compensation::None),
            "only FCS files can be compensated; if this one has been, give ",
            setting("compensate").to("no")
        );
        let mut file = match format {
            Format::Npy => Self::of_array(Array::open(source, context)?)?,
            Format::Fcs => Self::of_fcs(Fcs::open(source, context)?, plan, context)?,
            Format::Png | Format::Jpeg => Self::of_image(image::colours(source, format, context)?),
            _ if format.is_table() => {
                let table = Table::open(source, &plan.dialect, &plan.hints, context)?;
                let Roles { names, free, .. } = Roles::of_one_example(&table)?;
                Self::new(Reader::Table(Box::new(table)), names, free)
            }
            _ => bail!(
                "a file of points must be a table, .npy, FCS, PNG or JPEG; convert it, or check ",
                setting("kind")
            ),
        };
        if let Some(name) = &plan.weight {
            let weight = file.names.require(name, "weight")?;
            file.weight = Some(weight);
            file.free.retain(|&column| column != weight);
        }
        Ok(file)
    }

    fn new(reader: Reader, names: ColumnNames, free: Vec<usize>) -> Self {
        Self {
            reader,
            names,
            free,
            weight: None,
            rows_read: 0,
        }
    }

    fn of_array(array: Array) -> Result<Self> {
        let shape = &array.shape;
        ensure!(
            shape.len() < 3,
            "the array has the shape {shape:?}; make it a row a point"
        );
        let width = array.width();
        let names = ColumnNames::numbered("x", width);
        Ok(Self::new(Reader::Array(array), names, (0..width).collect()))
    }

    fn of_fcs(fcs: Fcs, plan: &Plan, context: &Context) -> Result<Self> {
        let channels = &fcs.channels;
        let names = ColumnNames::with_aliases(
            channels.iter().map(|it| it.name.clone()).collect(),
            channels.iter().map(|it| it.marker.clone()).collect(),
        );
        let free = (0..channels.len()).filter(|&column| !channels[column].is_bookkeeping);
        let free = free.collect();
        let unmixing = plan.compensation.unmixing(&fcs, &names, context)?;
        Ok(Self::new(Reader::Fcs(Box::new(fcs), unmixing), names, free))
    }

    fn of_image(colours: Vec<f64>) -> Self {
        let names = ColumnNames::new(COLOUR_COLUMNS.map(str::to_owned).into(), true);
        let weight = COLOUR_COLUMNS.len() - 1;
        Self {
            weight: Some(weight),
            ..Self::new(Reader::Colours(colours), names, (0..weight).collect())
        }
    }

    pub(super) fn fcs(&self) -> Option<&Fcs> {
        match &self.reader {
            Reader::Fcs(fcs, _) => Some(fcs),
            _ => None,
        }
    }

    /// Whether its events are compensated, now or before.
    pub(super) fn is_compensated(&self) -> bool {
        let Reader::Fcs(fcs, unmixing) = &self.reader else {
            return false;
        };
        unmixing.is_some() || fcs.channels.iter().any(|channel| channel.is_compensated)
    }

    /// What a column is stained for. It is empty if the file does not say.
    pub(super) fn marker(&self, column: usize) -> &str {
        self.fcs().map_or("", |fcs| &fcs.channels[column].marker)
    }

    /// The number of rows, which a table has to be gone through for.
    pub(super) fn count(self) -> Result<usize> {
        Ok(match self.reader {
            Reader::Array(array) => array.rows(),
            Reader::Fcs(fcs, _) => fcs.events,
            Reader::Colours(colours) => colours.len() / COLOUR_COLUMNS.len(),
            Reader::Table(table) => table.count()?,
        })
    }

    /// The `columns` of the next few thousand rows, if there are any. What is missing and not
    /// refused is NaN.
    pub(super) fn next_chunk(
        &mut self,
        columns: &[usize],
        missing: Missing,
    ) -> Result<Option<Vec<f64>>> {
        let width = self.names.all.len();
        let rows = (CHUNK_VALUES / width).clamp(1, MAX_CHUNK_ROWS);
        let mut values = Vec::with_capacity(rows * width);
        match &mut self.reader {
            Reader::Table(table) => {
                read_table_rows(table, rows, columns, missing, &mut values)?;
                return Ok((!values.is_empty()).then_some(values));
            }
            Reader::Array(array) => array.read(rows, &mut values)?,
            Reader::Fcs(fcs, unmixing) => {
                fcs.read(rows, &mut values)?;
                if let Some(unmixing) = unmixing {
                    unmixing.apply(&mut values, width);
                }
            }
            Reader::Colours(colours) => {
                values.extend(colours[self.rows_read * width..].iter().take(rows * width));
            }
        }
        let values = columns::gather(values, width, columns);
        self.check_values(&values, columns, missing)?;
        self.rows_read += values.len() / columns.len();
        Ok((!values.is_empty()).then_some(values))
    }

    fn check_values(&self, values: &[f64], columns: &[usize], missing: Missing) -> Result<()> {
        // Without an early exit, this loop is vectorised.
        let mut are_all_in_range = true;
        for value in values {
            are_all_in_range &= value.abs() <= LARGEST;
        }
        if are_all_in_range {
            return Ok(());
        }
        for (index, value) in values.iter().enumerate() {
            let cure = if value.is_nan() && missing == Missing::Refuse {
                missing_value_cure()
            } else if value.abs() > LARGEST {
                message!["replace it, or ", setting("drop"), " the column"]
            } else {
                continue;
            };
            let row = self.rows_read + index / columns.len();
            let name = quoted(&self.names.all[columns[index % columns.len()]]);
            bail!("point {row} (from 0), column {name}, is {value:e}; ", cure);
        }
        Ok(())
    }
}

/// Appends the `columns` of up to `rows` more rows to `out`.
fn read_table_rows(
    table: &mut Table,
    rows: usize,
    columns: &[usize],
    missing: Missing,
    out: &mut Vec<f64>,
) -> Result<()> {
    for _ in 0..rows {
        let Some(row) = table.next()? else {
            break;
        };
        for &column in columns {
            let value = row.number(column)?;
            if value.is_nan() && missing == Missing::Refuse {
                return Err(row.missing(column, missing_value_cure()));
            }
            out.push(value);
        }
    }
    Ok(())
}
