//! Parquet files with flat columns.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::DateTime;
use mercer::{Context, Result};
use parquet::basic::{LogicalType, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;

use super::{Opened, Record, Records};
use crate::error::{damaged, quoted, unreadable};
use crate::source::Source;

struct Parquet {
    rows: RowIter<'static>,
    /// Which columns hold time stamps in nanoseconds, which the library hands over as plain integers.
    nanoseconds: Vec<bool>,
    passed: u64,
    cell: String,
}

pub(super) fn open(source: &Source, context: &Context) -> Result<Opened> {
    let reader: Box<dyn FileReader> = if source.path().is_file() && !source.is_packed() {
        let file = File::open(source.path()).map_err(unreadable)?;
        Box::new(guarded(|| SerializedFileReader::new(file))?)
    } else {
        let mut held = Vec::new();
        source.seekable(context)?.0.read_to_end(&mut held).map_err(unreadable)?;
        Box::new(guarded(|| SerializedFileReader::new(bytes::Bytes::from(held)))?)
    };
    let fields = reader.metadata().file_metadata().schema().get_fields();
    if let Some(nested) = fields.iter().find(|field| !field.is_primitive()) {
        bail!("column {} holds lists or records; flatten it to a value a cell", quoted(nested.name()));
    }
    // pandas stores an index without a name under this one.
    let name = |field: &Type| if field.name().starts_with("__index_level_") { "" } else { field.name() }.to_owned();
    let names = fields.iter().map(|field| name(field)).collect();
    let nanoseconds = fields.iter().map(|field| is_nanoseconds(field)).collect();
    let records = Parquet { rows: RowIter::from_file_into(reader), nanoseconds, passed: 0, cell: String::new() };
    Ok(Opened { records: Box::new(records), names: Some(names), delimiter: None })
}

fn is_nanoseconds(field: &Type) -> bool {
    let is = |adjusted| {
        field.get_basic_info().logical_type_ref() == Some(&LogicalType::timestamp(adjusted, TimeUnit::NANOS))
    };
    is(true) || is(false)
}

/// The library panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| damaged("it cannot be decoded as Parquet"))?.map_err(damaged)
}

impl Records for Parquet {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(row) = guarded(|| self.rows.next().transpose())? else {
            return Ok(false);
        };
        self.passed += 1;
        record.line = self.passed;
        record.cells.clear();
        for ((_, field), &nanoseconds) in row.get_column_iter().zip(&self.nanoseconds) {
            let cell = &mut self.cell;
            cell.clear();
            let time = |microseconds| DateTime::from_timestamp_micros(microseconds).unwrap_or_default().naive_utc();
            let written = match field {
                Field::Null => Ok(()),
                Field::Str(text) => cell.write_str(text),
                Field::Bytes(bytes) => cell.write_str(&String::from_utf8_lossy(bytes.data())),
                Field::Float(value) => write!(cell, "{}", f64::from(*value)),
                Field::Double(value) => write!(cell, "{value}"),
                Field::Date(days) => write!(cell, "{}", time(i64::from(*days).saturating_mul(86_400_000_000)).date()),
                Field::TimestampMillis(at) => write!(cell, "{}", time(at.saturating_mul(1000))),
                Field::TimestampMicros(at) => write!(cell, "{}", time(*at)),
                Field::Long(at) if nanoseconds => write!(cell, "{}", time(at / 1000)),
                other => write!(cell, "{other}"),
            };
            written.map_err(damaged)?;
            record.cells.push_field(cell.as_bytes());
        }
        Ok(true)
    }
}
