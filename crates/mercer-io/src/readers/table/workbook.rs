//! Excel workbooks.

use std::io::BufReader;

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use mercer::{Context, Result, message, setting};

use super::record::{Numbering, Record};
use super::{Opened, Records};
use crate::error::damaged;
use crate::limits;
use crate::readers::source::{Seekable, Source};
use crate::settings::Dialect;
use crate::wording::{listed, quoted};

const MILLISECONDS_PER_DAY: f64 = 86_400_000.0;

type Workbook = Xlsx<BufReader<Box<dyn Seekable>>>;

/// The rows of one worksheet that are not empty.
struct Worksheet {
    name: String,
    rows: Vec<Record>,
    /// The cells that the rows hold, empty ones included.
    cells: usize,
}

impl Records for std::vec::IntoIter<Record> {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(next) = Iterator::next(self) else {
            return Ok(false);
        };
        *record = next;
        Ok(true)
    }
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let mut workbook = open_workbook(source, context)?;
    let worksheet = choose_worksheet(&mut workbook, dialect, context)?;
    Ok(Opened {
        records: Box::new(worksheet.rows.into_iter()),
        names: None,
        numbering: Numbering::Rows,
        delimiter: None,
        may_have_row_names: false,
    })
}

fn open_workbook(source: &Source, context: &Context) -> Result<Workbook> {
    let (file, _) = source.open_seekable(context)?;
    let mut file = BufReader::new(file);
    let archive = zip::ZipArchive::new(&mut file).map_err(damaged)?;
    ensure!(
        !source.has_extension(&["npz"]),
        "an .npz file holds several arrays; save one with np.save, as .npy"
    );
    ensure!(
        archive.index_for_name("[Content_Types].xml").is_some(),
        "this is a zip archive, but no xlsx workbook; unpack it, or save the table as xlsx or CSV"
    );
    let max_gib = limits::COPIED >> 30;
    ensure!(
        archive.decompressed_size().unwrap_or(0) <= limits::COPIED.into(),
        "the workbook unpacks to over the limit of {max_gib} GiB; save it as CSV"
    );
    Xlsx::new(file).map_err(damaged)
}

/// The worksheet that the user named, or else the visible one with the most values.
fn choose_worksheet(
    workbook: &mut Workbook,
    dialect: &Dialect,
    context: &Context,
) -> Result<Worksheet> {
    let mut candidates = Vec::new();
    for sheet in workbook.sheets_metadata().to_vec() {
        let is_candidate = match &dialect.worksheet {
            Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
            None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
        };
        if is_candidate {
            candidates.push(Worksheet::read(workbook, sheet.name, context)?);
        }
    }
    let all = listed(workbook.sheet_names());
    let in_use = candidates.iter().filter(|sheet| sheet.values() > 0).count();
    // In reverse, ties go to the first.
    let Some(largest) = candidates.into_iter().rev().max_by_key(Worksheet::values) else {
        bail!(
            "there is no such worksheet; give ",
            setting("worksheet"),
            " one of {all}"
        );
    };
    if in_use > 1 {
        let name = quoted(&largest.name);
        context.warn(message![
            "read {name}, the largest of the worksheets {all}; ",
            setting("worksheet"),
            " picks another"
        ]);
    }
    Ok(largest)
}

impl Worksheet {
    fn read(workbook: &mut Workbook, name: String, context: &Context) -> Result<Self> {
        let mut sheet = Self {
            name: name.clone(),
            rows: Vec::new(),
            cells: 0,
        };
        let mut reader = workbook.worksheet_cells_reader(&name).map_err(damaged)?;
        let mut has_gaps = false;
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            context.check()?;
            let (row, column) = cell.get_position();
            let gap = sheet.push(u64::from(row) + 1, column as usize, cell.get_value())?;
            has_gaps |= gap > 0;
        }
        drop(reader);
        // The list of merged cells comes after all the cells, so it costs a second pass. That is
        // only worth it if some row lacks a cell which one above it may have.
        if has_gaps || !sheet.rows.is_sorted_by_key(|row| row.cells.len()) {
            for range in workbook.merge_cells_by_sheet_name(&name).map_err(damaged)? {
                context.check()?;
                sheet.fill_down(range)?;
            }
        }
        Ok(sheet)
    }

    fn values(&self) -> usize {
        self.rows.iter().map(Record::filled_count).sum()
    }

    /// Adds a cell, and gives the number of empty ones that had to be put before it.
    fn push(&mut self, line: u64, column: usize, value: &DataRef) -> Result<usize> {
        let text = cell_text(value);
        if text.is_empty() {
            return Ok(0);
        }
        if self.rows.last().is_none_or(|row| row.line != line) {
            self.rows.push(Record {
                line,
                ..Record::default()
            });
        }
        let last = self.rows.len() - 1;
        let row = &mut self.rows[last];
        let Some(gap) = column.checked_sub(row.cells.len()) else {
            return Err(damaged(format!("the cells of row {line} are out of order")));
        };
        self.cells += gap + 1;
        let limit = limits::CELLS;
        ensure!(
            self.cells <= limit,
            "the worksheet is over the limit of {limit} cells; save it as CSV"
        );
        for _ in 0..gap {
            row.cells.push_field(b"");
        }
        row.cells.push_field(text.as_bytes());
        row.typed.resize(column, false);
        let is_typed = matches!(value, DataRef::Float(_) | DataRef::DateTime(_));
        row.typed.push(is_typed);
        Ok(gap)
    }

    /// Gives a cell that is merged down a column, such as a bag's id, to each of its rows.
    fn fill_down(&mut self, range: Dimensions) -> Result<()> {
        let (top_row, left) = range.start;
        let (bottom_row, right) = range.end;
        let top_line = u64::from(top_row) + 1;
        let bottom_line = u64::from(bottom_row) + 1;
        let column = left as usize;
        let first = self.rows.partition_point(|row| row.line < top_line);
        let Some((top, below)) = self.rows[first..].split_first_mut() else {
            return Ok(());
        };
        if left != right || top.line != top_line || column >= top.cells.len() {
            return Ok(());
        }
        for row in below.iter_mut().take_while(|row| row.line <= bottom_line) {
            let width = row.cells.len().max(column + 1);
            let mut cells: Vec<&[u8]> = row.cells.iter().collect();
            cells.resize(width, b"");
            cells[column] = &top.cells[column];
            row.cells = cells.into();
            row.typed.resize(width, false);
            row.typed[column] = top.is_typed(column);
            self.cells += width;
        }
        ensure!(
            self.cells <= 2 * limits::CELLS,
            "the worksheet has too many merged cells; save it as CSV"
        );
        Ok(())
    }
}

fn cell_text(cell: &DataRef) -> String {
    match cell {
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) => value.to_string(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        // A duration or a time of day is in days. As from a clock in text, the axis gets seconds.
        DataRef::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            ((time.as_f64() * MILLISECONDS_PER_DAY).round() / 1000.0).to_string()
        }
        DataRef::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, h, m, s, ms) => {
                format!("{year:04}-{month:02}-{day:02} {h:02}:{m:02}:{s:02}.{ms:03}")
            }
        },
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
