//! Parquet files with flat columns.

mod cells;
mod durations;

use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use csv::ByteRecord;
use mercer::{Context, Error, Result, message, setting};
use parquet::column::reader::ColumnReader;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::RowGroupMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescPtr;

use self::cells::Meaning;
use super::record::{Numbering, Record};
use super::{HeaderHints, Opened, Records};
use crate::error::{damaged, unreadable};
use crate::limits;
use crate::readers::source::Source;
use crate::wording::quoted;

/// pandas stores an index that has no name under one that starts so.
const UNNAMED_INDEX: &str = "__index_level_";
/// The cells that are decoded at a time, and the fewest rows, however wide they are.
const BATCH_CELLS: usize = 1 << 15;
const MIN_BATCH_ROWS: usize = 16;

struct Parquet {
    file: Box<dyn FileReader>,
    columns: Vec<ColumnDescPtr>,
    meanings: Vec<Meaning>,
    /// Which columns are not text.
    typed: Vec<bool>,
    groups_started: usize,
    /// A reader for each column of the current row group.
    readers: Vec<ColumnReader>,
    /// The cells of a batch of rows, column by column, and the next row among them.
    batch: Vec<ByteRecord>,
    batch_row: usize,
    rows_read: u64,
}

pub(super) fn open(source: &Source, hints: &HeaderHints, context: &Context) -> Result<Opened> {
    let file = open_file(source, context)?;
    let schema = file.metadata().file_metadata().schema_descr();
    let columns = schema.columns().to_vec();
    let mut names = Vec::new();
    for column in &columns {
        ensure!(
            column.max_rep_level() == 0,
            "column ",
            quoted(&column.path().parts()[0]),
            " holds lists; flatten it to a value a cell"
        );
        let mut name = column.path().string();
        if name.starts_with(UNNAMED_INDEX) {
            name.clear();
        }
        names.push(name);
    }
    warn_of_named_index(&*file, hints, context);
    let durations = durations::ticks_per_second(metadata_entry(&*file, "ARROW:schema"));
    let meaning_of = |column: &ColumnDescPtr| match durations.get(&column.path().string()) {
        Some(&per_second) => Meaning::Duration { per_second },
        None => Meaning::of(column),
    };
    let records = Parquet {
        file,
        meanings: columns.iter().map(meaning_of).collect(),
        typed: columns.iter().map(|it| !cells::is_text(it)).collect(),
        groups_started: 0,
        readers: Vec::new(),
        batch: vec![ByteRecord::new(); columns.len()],
        batch_row: 0,
        rows_read: 0,
        columns,
    };
    Ok(Opened {
        records: Box::new(records),
        names: Some(names),
        numbering: Numbering::Rows,
        delimiter: None,
        may_have_row_names: false,
    })
}

fn open_file(source: &Source, context: &Context) -> Result<Box<dyn FileReader>> {
    if let Some(file) = source.plain_file() {
        return Ok(Box::new(guarded(|| SerializedFileReader::new(file))?));
    }
    // The library reads only from a file or from memory.
    let (mut content, length) = source.open_seekable(context)?;
    limits::check_memory(length as usize / size_of::<f64>(), context)?;
    let mut copy = Vec::new();
    content.read_to_end(&mut copy).map_err(unreadable)?;
    let copy = bytes::Bytes::from(copy);
    Ok(Box::new(guarded(|| SerializedFileReader::new(copy))?))
}

/// What the file's writer noted under `key`, or else nothing.
fn metadata_entry<'a>(file: &'a dyn FileReader, key: &str) -> &'a str {
    let entries = file.metadata().file_metadata().key_value_metadata();
    let entry = entries.and_then(|all| all.iter().find(|entry| entry.key == key));
    entry.and_then(|entry| entry.value.as_deref()).unwrap_or("")
}

/// pandas saves a frame's index as a column like any other, which would be taken as a value.
fn warn_of_named_index(file: &dyn FileReader, hints: &HeaderHints, context: &Context) {
    let json = metadata_entry(file, "pandas");
    let pandas: serde_json::Value = serde_json::from_str(json).unwrap_or_default();
    let index_columns = pandas["index_columns"].as_array().into_iter().flatten();
    for name in index_columns.filter_map(|name| name.as_str()) {
        let has_role = hints.contains(name) || ["t", "time"].contains(&name);
        if !has_role && !name.starts_with(UNNAMED_INDEX) {
            context.warn(message![
                "the column ",
                quoted(name),
                " was the frame's index; if it is no value, name it with ",
                setting("id"),
                ", or ",
                setting("drop"),
                " it"
            ]);
        }
    }
}

/// The library panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> ParquetResult<T>) -> Result<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(why)) if why.to_string().contains("brotli") => Err(Error::data(
            "brotli compression is not supported; save it with snappy, zstd or gzip",
        )),
        Ok(Err(why)) => Err(damaged(why)),
        Err(_) => Err(damaged("it cannot be decoded as Parquet")),
    }
}

impl Records for Parquet {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if self.columns.is_empty() {
            return Ok(false);
        }
        if self.batch_row == self.batch[0].len() && !guarded(|| self.read_batch())? {
            return Ok(false);
        }
        record.cells.clear();
        for cells in &self.batch {
            record.cells.push_field(&cells[self.batch_row]);
        }
        self.batch_row += 1;
        self.rows_read += 1;
        record.line = self.rows_read;
        record.typed.clone_from(&self.typed);
        Ok(true)
    }

    /// A row of nothing but nulls is passed over, so the count holds only if some column has none.
    fn total(&self) -> Option<usize> {
        let metadata = self.file.metadata();
        let has_no_nulls = |column| {
            let nulls =
                |group: &RowGroupMetaData| group.column(column).statistics()?.null_count_opt();
            metadata
                .row_groups()
                .iter()
                .all(|group| nulls(group) == Some(0))
        };
        let rows = metadata.file_metadata().num_rows().try_into().ok()?;
        (0..self.columns.len()).any(has_no_nulls).then_some(rows)
    }
}

impl Parquet {
    /// Reads the next batch, unless there is none.
    fn read_batch(&mut self) -> ParquetResult<bool> {
        let max_rows = (BATCH_CELLS / self.columns.len()).max(MIN_BATCH_ROWS);
        self.batch_row = 0;
        for cells in &mut self.batch {
            cells.clear();
        }
        loop {
            for (index, reader) in self.readers.iter_mut().enumerate() {
                let column = &self.columns[index];
                let meaning = self.meanings[index];
                cells::read(reader, column, meaning, max_rows, &mut self.batch[index])?;
            }
            let rows = self.batch[0].len();
            if self.batch.iter().any(|cells| cells.len() != rows) {
                return Err(ParquetError::General("its columns differ in length".into()));
            }
            if rows > 0 || self.groups_started == self.file.num_row_groups() {
                return Ok(rows > 0);
            }
            let group = self.file.get_row_group(self.groups_started)?;
            self.readers = (0..self.columns.len())
                .map(|column| group.get_column_reader(column))
                .collect::<ParquetResult<_>>()?;
            self.groups_started += 1;
        }
    }
}
