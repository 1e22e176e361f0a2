//! Parquet files with flat columns.

use std::io::{Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use chrono::DateTime;
use csv::ByteRecord;
use mercer::{Context, Result};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::{Known, Opened, Record, Records};
use crate::error::{damaged, quoted, unreadable};
use crate::formats::scalar::Scalar;
use crate::source::Source;

type Decoded<T> = parquet::errors::Result<T>;

struct Parquet {
    file: Box<dyn FileReader>,
    /// The row groups that have been started, and the readers of the last.
    groups: usize,
    readers: Vec<ColumnReader>,
    /// The cells of a batch of rows, column by column, and how many of those rows are passed.
    batch: Vec<ByteRecord>,
    place: usize,
    passed: u64,
    /// Which columns are not text.
    typed: Vec<bool>,
}

/// What a column's integers stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Signed,
    Unsigned,
    Days,
    /// A moment, in so many parts of a second.
    Moment(i64),
    /// A number with so many decimal places.
    Decimal(i32),
}

pub(super) fn open(source: &Source, known: &Known, context: &Context) -> Result<Opened> {
    let file: Box<dyn FileReader> = if let Some(file) = source.plain() {
        Box::new(guarded(|| SerializedFileReader::new(file))?)
    } else {
        let ((mut content, length), mut held) = (source.seekable(context)?, Vec::new());
        crate::job::afford((length / 8) as usize, context)?;
        content.read_to_end(&mut held).map_err(unreadable)?;
        Box::new(guarded(|| {
            SerializedFileReader::new(bytes::Bytes::from(held))
        })?)
    };
    let columns = file.metadata().file_metadata().schema_descr().columns();
    if let Some(nested) = columns.iter().find(|column| column.max_rep_level() > 0) {
        bail!(
            "column {} holds lists; flatten it to a value a cell",
            quoted(&nested.path().parts()[0])
        );
    }
    let is_plain =
        |name: &String| !known.contains(&name.to_lowercase()) && !["t", "time"].contains(&&**name);
    for name in indices(&*file)
        .iter()
        .filter(|name| !name.starts_with("__index_level_") && is_plain(name))
    {
        let cure = "if it is no value, name it with --id, or --drop it";
        context.observer().warn(&format!(
            "the column {} was the frame's index; {cure}",
            quoted(name)
        ));
    }
    // pandas stores an index without a name under this one.
    let name = |name: String| {
        if name.starts_with("__index_level_") {
            String::new()
        } else {
            name
        }
    };
    let names = columns
        .iter()
        .map(|column| name(column.path().string()))
        .collect();
    let batch = vec![ByteRecord::new(); columns.len()];
    let is_text = |column: &ColumnDescriptor| {
        column.physical_type() == parquet::basic::Type::BYTE_ARRAY
            && column.converted_type() != ConvertedType::DECIMAL
    };
    let typed = columns.iter().map(|column| !is_text(column)).collect();
    let records = Parquet {
        file,
        typed,
        groups: 0,
        readers: Vec::new(),
        batch,
        place: 0,
        passed: 0,
    };
    Ok(Opened {
        records: Box::new(records),
        names: Some(names),
        delimiter: None,
        row_names: false,
    })
}

/// The columns that pandas made of a frame's index.
fn indices(file: &dyn FileReader) -> Vec<String> {
    let pairs = file
        .metadata()
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten();
    let texts = pairs
        .filter(|pair| pair.key == "pandas")
        .filter_map(|pair| pair.value.as_deref());
    let facts = texts
        .filter_map(|text| serde_json::from_str::<serde_json::Value>(text).ok())
        .next()
        .unwrap_or_default();
    facts["index_columns"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|name| Some(name.as_str()?.to_owned()))
        .collect()
}

/// The library panics on some damaged files.
fn guarded<T>(work: impl FnOnce() -> Decoded<T>) -> Result<T> {
    let decoded = catch_unwind(AssertUnwindSafe(work))
        .map_err(|_| damaged("it cannot be decoded as Parquet"))?;
    decoded.map_err(|why| match why.to_string().contains("brotli") {
        true => mercer::Error::data(
            "brotli compression is not supported; save it with snappy, zstd or gzip",
        ),
        false => damaged(why),
    })
}

impl Records for Parquet {
    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if self.batch.is_empty()
            || (self.place == self.batch[0].len() && !guarded(|| self.refill())?)
        {
            return Ok(false);
        }
        record.cells.clear();
        self.batch
            .iter()
            .for_each(|column| record.cells.push_field(&column[self.place]));
        (self.place, self.passed) = (self.place + 1, self.passed + 1);
        record.line = self.passed;
        record.typed.clone_from(&self.typed);
        Ok(true)
    }

    /// A row of nothing but nulls is passed over, so the count holds only if some column has none.
    fn total(&self) -> Option<usize> {
        let (about, groups) = (
            self.file.metadata().file_metadata(),
            self.file.metadata().row_groups(),
        );
        let is_full = |column| {
            groups.iter().all(|group| {
                group
                    .column(column)
                    .statistics()
                    .and_then(|s| s.null_count_opt())
                    == Some(0)
            })
        };
        (0..self.batch.len())
            .any(is_full)
            .then(|| about.num_rows().try_into().ok())?
    }
}

impl Parquet {
    /// Reads the next batch, unless there is none.
    fn refill(&mut self) -> Decoded<bool> {
        let rows = ((1 << 15) / self.batch.len()).max(16);
        self.place = 0;
        self.batch.iter_mut().for_each(ByteRecord::clear);
        loop {
            let columns = self
                .file
                .metadata()
                .file_metadata()
                .schema_descr()
                .columns();
            for ((reader, column), cells) in
                self.readers.iter_mut().zip(columns).zip(&mut self.batch)
            {
                read(reader, column, rows, cells)?;
            }
            if self
                .batch
                .iter()
                .any(|cells| cells.len() != self.batch[0].len())
            {
                return Err(ParquetError::General("its columns differ in length".into()));
            } else if !self.batch[0].is_empty() || self.groups == self.file.num_row_groups() {
                return Ok(!self.batch[0].is_empty());
            }
            let group = self.file.get_row_group(self.groups)?;
            self.readers = (0..self.batch.len())
                .map(|column| group.get_column_reader(column))
                .collect::<Decoded<_>>()?;
            self.groups += 1;
        }
    }
}

fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    rows: usize,
    cells: &mut ByteRecord,
) -> Decoded<()> {
    let (meaning, mut batch) = (
        Meaning::of(column),
        Batch {
            rows,
            present: column.max_def_level(),
            cells,
        },
    );
    let is_unsigned = matches!(meaning, Meaning::Unsigned);
    let float =
        |value: f64, out: &mut Vec<u8>| out.write_all(ryu::Buffer::new().format(value).as_bytes());
    let bytes = |bytes: &[u8], out: &mut Vec<u8>| match meaning {
        Meaning::Decimal(_) => {
            let sign = if bytes.first().is_some_and(|&first| first >= 0x80) {
                -1
            } else {
                0
            };
            meaning.write(
                bytes
                    .iter()
                    .fold(sign, |value, &byte| value << 8 | i128::from(byte)),
                out,
            )
        }
        _ if column.logical_type_ref() == Some(&LogicalType::Float16) => {
            float(Scalar::Half.decode(bytes, false, u64::MAX), out)
        }
        _ => out.write_all(bytes),
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            batch.fill(reader, |value, out| write!(out, "{value}"))
        }
        ColumnReader::Int32ColumnReader(reader) => batch.fill(reader, |&value, out| {
            meaning.write(
                if is_unsigned {
                    (value as u32).into()
                } else {
                    value.into()
                },
                out,
            )
        }),
        ColumnReader::Int64ColumnReader(reader) => batch.fill(reader, |&value, out| {
            meaning.write(
                if is_unsigned {
                    (value as u64).into()
                } else {
                    value.into()
                },
                out,
            )
        }),
        ColumnReader::Int96ColumnReader(reader) => batch.fill(reader, |value, out| {
            Meaning::Moment(1_000_000).write(value.to_micros().into(), out)
        }),
        ColumnReader::FloatColumnReader(reader) => {
            batch.fill(reader, |&value, out| float(value.into(), out))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            batch.fill(reader, |&value, out| float(value, out))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            batch.fill(reader, |value, out| bytes(value.data(), out))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batch.fill(reader, |value, out| bytes(value.data(), out))
        }
    }
}

struct Batch<'a> {
    rows: usize,
    /// The definition level of a value that is not null.
    present: i16,
    cells: &'a mut ByteRecord,
}

impl Batch<'_> {
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        write: impl Fn(&T::T, &mut Vec<u8>) -> std::io::Result<()>,
    ) -> Decoded<()> {
        let (mut levels, mut values, mut cell) = (Vec::new(), Vec::new(), Vec::new());
        let (rows, ..) = reader.read_records(self.rows, Some(&mut levels), None, &mut values)?;
        let mut values = values.iter();
        for row in 0..rows {
            cell.clear();
            if levels.get(row).is_none_or(|&level| level == self.present) {
                values
                    .next()
                    .map_or(Ok(()), |value| write(value, &mut cell))?;
            }
            self.cells.push_field(&cell);
        }
        Ok(())
    }
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        let is_nanoseconds =
            |utc| column.logical_type_ref() == Some(&LogicalType::timestamp(utc, TimeUnit::NANOS));
        match column.converted_type() {
            _ if is_nanoseconds(true) || is_nanoseconds(false) => Self::Moment(1_000_000_000),
            ConvertedType::TIMESTAMP_MICROS => Self::Moment(1_000_000),
            ConvertedType::TIMESTAMP_MILLIS => Self::Moment(1000),
            ConvertedType::DATE => Self::Days,
            ConvertedType::DECIMAL => Self::Decimal(column.type_scale()),
            ConvertedType::UINT_32 | ConvertedType::UINT_64 => Self::Unsigned,
            _ => Self::Signed,
        }
    }

    fn write(self, value: i128, out: &mut Vec<u8>) -> std::io::Result<()> {
        let moment = |seconds: i128, nanoseconds: i128| {
            let moment = DateTime::from_timestamp(seconds as i64, nanoseconds as u32);
            moment
                .map(|moment| moment.naive_utc())
                .ok_or_else(|| std::io::Error::other("a date is out of range"))
        };
        match self {
            Self::Signed | Self::Unsigned | Self::Decimal(0) => write!(out, "{value}"),
            Self::Decimal(places) => write!(out, "{value}e-{places}"),
            Self::Days => write!(out, "{}", moment(value * 86_400, 0)?.date()),
            Self::Moment(parts) => {
                let parts = i128::from(parts);
                write!(
                    out,
                    "{}",
                    moment(
                        value.div_euclid(parts),
                        value.rem_euclid(parts) * (1_000_000_000 / parts)
                    )?
                )
            }
        }
    }
}
