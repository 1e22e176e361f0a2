//! Tables of results, as CSV that is safe to open in a spreadsheet, or as JSON.

use std::io::{self, Write};
use std::ops::Range;

use mercer::Finding;
use mercer::data::{Dataset, Matrix};
use serde_json::{Map, Value, json};

use crate::show::findings_json;
use crate::text::exact;

/// Writes CSV a cell at a time.
pub(crate) struct CsvWriter<'a> {
    csv: csv::Writer<&'a mut dyn Write>,
    escapes_formulas: bool,
    last_escaped: Option<String>,
}

impl<'a> CsvWriter<'a> {
    pub(crate) fn new(out: &'a mut dyn Write, escapes_formulas: bool) -> Self {
        Self {
            csv: csv::Writer::from_writer(out),
            escapes_formulas,
            last_escaped: None,
        }
    }

    pub(crate) fn text(&mut self, cell: &str) -> io::Result<()> {
        let cell = if self.escapes_formulas && is_formula(cell) {
            self.last_escaped.insert(format!("'{cell}")).as_str()
        } else {
            cell
        };
        self.csv.write_field(cell).map_err(io_error)
    }

    pub(crate) fn number(&mut self, value: f64) -> io::Result<()> {
        self.csv.write_field(exact(value)).map_err(io_error)
    }

    pub(crate) fn end_row(&mut self) -> io::Result<()> {
        self.csv.write_record(None::<&[u8]>).map_err(io_error)
    }

    /// Flushes, and gives one of the cells that were escaped, if any was.
    pub(crate) fn finish(mut self) -> io::Result<Option<String>> {
        self.csv.flush()?;
        Ok(self.last_escaped)
    }
}

/// Keeps the kind of an I/O error, by which a closed pipe is known.
fn io_error(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// Whether a spreadsheet would run this text. Numbers, and a lone sign, are harmless.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches(' ');
    cell.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && !matches!(cell, "+" | "-")
        && cell.parse::<f64>().is_err()
}

pub(crate) fn ids(data: &Dataset) -> Vec<String> {
    (0..data.inputs().len()).map(|i| data.id(i)).collect()
}

enum Cells {
    Text(Vec<String>),
    Numbers(Vec<f64>),
}

struct Column {
    name: String,
    cells: Cells,
}

/// Named columns, with a row for each example.
pub(crate) struct Table {
    rows: usize,
    columns: Vec<Column>,
    /// Reasons to doubt the rows, if anything looked for them. Only JSON holds them.
    pub(crate) findings: Option<Vec<Finding>>,
}

impl Table {
    /// A table whose one column so far is the `id` of each example.
    pub(crate) fn of_examples(data: &Dataset) -> Self {
        Self::of_block(data, 0..data.inputs().len())
    }

    /// The same for only these `examples`.
    pub(crate) fn of_block(data: &Dataset, examples: Range<usize>) -> Self {
        Self::of_ids(examples.map(|i| data.id(i)).collect())
    }

    pub(crate) fn of_ids(ids: Vec<String>) -> Self {
        let mut table = Self {
            rows: ids.len(),
            columns: Vec::new(),
            findings: None,
        };
        table.add_text("id", ids);
        table
    }

    /// Adds the rows of `more`, which has the same columns.
    pub(crate) fn append(&mut self, more: Self) {
        self.rows += more.rows;
        // Findings are about all the blocks, and come with the last.
        self.findings = more.findings;
        for (column, more) in self.columns.iter_mut().zip(more.columns) {
            match (&mut column.cells, more.cells) {
                (Cells::Text(texts), Cells::Text(more)) => texts.extend(more),
                (Cells::Numbers(numbers), Cells::Numbers(more)) => numbers.extend(more),
                _ => unreachable!("the blocks of a table have the same columns"),
            }
        }
    }

    pub(crate) fn add_text(&mut self, name: &str, texts: Vec<String>) {
        self.columns.push(Column {
            name: name.to_owned(),
            cells: Cells::Text(texts),
        });
    }

    pub(crate) fn add_numbers(&mut self, name: &str, numbers: Vec<f64>) {
        self.columns.push(Column {
            name: name.to_owned(),
            cells: Cells::Numbers(numbers),
        });
    }

    /// Adds each column of `matrix`, under the `name` for its index.
    pub(crate) fn add_matrix(&mut self, matrix: &Matrix, name: impl Fn(usize) -> String) {
        for k in 0..matrix.columns() {
            self.add_numbers(&name(k), matrix.iter().map(|row| row[k]).collect());
        }
    }

    /// Adds a column for each target, numbered if there are several.
    pub(crate) fn add_by_target(&mut self, name: &str, values: &Matrix) {
        self.add_matrix(values, |k| match values.columns() {
            1 => name.to_owned(),
            _ => format!("{name}_{}", k + 1),
        });
    }

    /// One object, with a list for each column.
    pub(crate) fn to_json(&self) -> Value {
        let mut object = Map::new();
        for Column { name, cells } in &self.columns {
            let list = match cells {
                Cells::Text(texts) => json!(texts),
                Cells::Numbers(numbers) => json!(numbers),
            };
            object.insert(name.clone(), list);
        }
        if let Some(findings) = &self.findings {
            object.insert("findings".into(), findings_json(findings));
        }
        object.into()
    }

    pub(crate) fn write(&self, csv: &mut CsvWriter) -> io::Result<()> {
        for column in &self.columns {
            csv.text(&column.name)?;
        }
        csv.end_row()?;
        self.write_rows(csv)
    }

    /// Writes it without the header.
    pub(crate) fn write_rows(&self, csv: &mut CsvWriter) -> io::Result<()> {
        for row in 0..self.rows {
            for column in &self.columns {
                match &column.cells {
                    Cells::Text(texts) => csv.text(&texts[row])?,
                    Cells::Numbers(numbers) => csv.number(numbers[row])?,
                }
            }
            csv.end_row()?;
        }
        Ok(())
    }
}
