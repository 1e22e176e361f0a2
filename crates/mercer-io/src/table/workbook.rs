//! Excel workbooks.

use std::io::{BufReader, Read, Seek};

use calamine::{DataRef, Dimensions, Reader, SheetType, SheetVisible, Xlsx};
use mercer::{Context, Result};

use super::{Opened, Record, Records};
use crate::error::{damaged, listed, quoted};
use crate::limits;
use crate::settings::Dialect;
use crate::source::Source;

impl Records for std::vec::IntoIter<Record> {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        Ok(Iterator::next(self).map(|next| *record = next).is_some())
    }
}

pub(super) fn open(source: &Source, dialect: &Dialect, context: &Context) -> Result<Opened> {
    let mut file = BufReader::new(source.seekable(context)?.0);
    let archive = zip::ZipArchive::new(&mut file).map_err(damaged)?;
    ensure!(
        !source.has_extension(&["npz"]),
        "an .npz file holds several arrays; save one with np.save, as .npy"
    );
    ensure!(
        archive.index_for_name("[Content_Types].xml").is_some(),
        "this is a zip archive, but no xlsx workbook; unpack it, or save the table as xlsx or CSV"
    );
    ensure!(
        archive.decompressed_size().unwrap_or(0) <= limits::HELD.into(),
        "the workbook unpacks to over the limit of {} GiB; save it as CSV",
        limits::HELD >> 30
    );
    let mut workbook = Xlsx::new(file).map_err(damaged)?;
    let all = workbook.sheet_names();
    let wanted = workbook
        .sheets_metadata()
        .iter()
        .filter(|sheet| match &dialect.worksheet {
            Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
            None => sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible,
        });
    let mut sheets = Vec::new();
    for name in wanted.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        sheets.push((rows(&mut workbook, &name, context)?, name));
    }
    let size = |rows: &[Record]| rows.iter().map(|row| row.filled().count()).sum::<usize>();
    let used = sheets.iter().filter(|sheet| size(&sheet.0) > 0).count();
    let Some((rows, name)) = sheets.into_iter().rev().max_by_key(|sheet| size(&sheet.0)) else {
        bail!(
            "there is no such worksheet; give --worksheet one of {}",
            listed(all)
        );
    };
    if used > 1 {
        let (name, all) = (quoted(&name), listed(all));
        context.observer().warn(&format!(
            "read {name}, the largest of the worksheets {all}; --worksheet picks another"
        ));
    }
    Ok(Opened {
        records: Box::new(rows.into_iter()),
        names: None,
        delimiter: None,
        row_names: false,
    })
}

fn rows(
    workbook: &mut Xlsx<impl Read + Seek>,
    name: &str,
    context: &Context,
) -> Result<Vec<Record>> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut rows, mut cells, mut has_gaps) = (Vec::<Record>::new(), 0, false);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        context.check()?;
        let (line, column, text) = (
            u64::from(cell.get_position().0) + 1,
            cell.get_position().1,
            text(cell.get_value()),
        );
        if text.is_empty() {
            continue;
        }
        if rows.last().is_none_or(|row| row.line != line) {
            rows.push(Record {
                line,
                ..Record::default()
            });
        }
        let last = rows.len() - 1;
        let Record {
            cells: row, typed, ..
        } = &mut rows[last];
        let Some(gap) = (column as usize).checked_sub(row.len()) else {
            return Err(damaged(format_args!(
                "the cells of row {line} are out of order"
            )));
        };
        cells += gap + 1;
        ensure!(
            cells <= limits::CELLS,
            "the worksheet is over the limit of {} cells; save it as CSV",
            limits::CELLS
        );
        (0..gap).for_each(|_| row.push_field(b""));
        row.push_field(text.as_bytes());
        typed.resize(row.len() - 1, false);
        typed.push(matches!(
            cell.get_value(),
            DataRef::Float(_) | DataRef::DateTime(_)
        ));
        has_gaps |= gap > 0;
    }
    drop(reader);
    // The list of merged cells comes after all the cells, so it costs a second pass.
    if has_gaps || !rows.is_sorted_by_key(|row| row.cells.len()) {
        for merged in workbook.merge_cells_by_sheet_name(name).map_err(damaged)? {
            context.check()?;
            cells += fill_down(&mut rows, merged);
            ensure!(
                cells <= 2 * limits::CELLS,
                "the worksheet has too many merged cells; save it as CSV"
            );
        }
    }
    Ok(rows)
}

/// Gives a cell that is merged down a column, such as a bag's id, to each of its rows. Returns the cells written.
fn fill_down(rows: &mut [Record], Dimensions { start, end }: Dimensions) -> usize {
    let (column, top) = (start.1 as usize, u64::from(start.0) + 1);
    let first = rows.partition_point(|row| row.line < top);
    let Some((source, below)) = rows[first..].split_first_mut() else {
        return 0;
    };
    let Some(value) = source
        .cells
        .get(column)
        .filter(|_| source.line == top && start.1 == end.1)
    else {
        return 0;
    };
    let fill = |row: &mut Record| {
        let width = row.cells.len().max(column + 1);
        row.cells = (0..width)
            .map(|at| {
                if at == column {
                    value
                } else {
                    row.cells.get(at).unwrap_or(b"")
                }
            })
            .collect();
        row.typed.resize(width, false);
        row.typed[column] = source.is_typed(column);
        width
    };
    below
        .iter_mut()
        .take_while(|row| row.line <= u64::from(end.0) + 1)
        .map(fill)
        .sum()
}

fn text(cell: &DataRef) -> String {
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
            ((time.as_f64() * 86_400_000.0).round() / 1000.0).to_string()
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
