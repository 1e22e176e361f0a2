//! The values of a Parquet column as the text of cells.

use std::io::{self, Write};

use csv::ByteRecord;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::Result;
use parquet::schema::types::ColumnDescriptor;

use crate::readers::scalar::Scalar;
use crate::readers::table::typed::{self, NANOSECONDS_PER_SECOND, SECONDS_PER_DAY};

const MAX_DECIMAL_BYTES: usize = 32;
const MICROSECONDS: Meaning = Meaning::Timestamp {
    per_second: 1_000_000,
};

/// What a column's stored integers or bytes stand for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    /// A signed integer, or text.
    Plain,
    Unsigned,
    /// Days from 1970.
    Date,
    Timestamp {
        per_second: i64,
    },
    TimeOfDay {
        per_second: i64,
    },
    Duration {
        per_second: i64,
    },
    Decimal {
        places: i32,
    },
    Uuid,
    HalfFloat,
}

pub(super) fn is_text(column: &ColumnDescriptor) -> bool {
    column.physical_type() == Type::BYTE_ARRAY && column.converted_type() != ConvertedType::DECIMAL
}

/// Appends up to `max_rows` more values of a column to `cells`.
pub(super) fn read(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    meaning: Meaning,
    max_rows: usize,
    cells: &mut ByteRecord,
) -> Result<()> {
    let mut batch = Batch {
        max_rows,
        present_level: column.max_def_level(),
        cells,
    };
    match reader {
        ColumnReader::BoolColumnReader(reader) => {
            batch.fill(reader, |value, out| write!(out, "{value}"))
        }
        ColumnReader::Int32ColumnReader(reader) => {
            batch.fill(reader, |&value, out| match meaning {
                Meaning::Unsigned => write!(out, "{}", value as u32),
                _ => meaning.write_integer(value.into(), out),
            })
        }
        ColumnReader::Int64ColumnReader(reader) => {
            batch.fill(reader, |&value, out| match meaning {
                Meaning::Unsigned => write!(out, "{}", value as u64),
                _ => meaning.write_integer(value, out),
            })
        }
        // Old versions of Spark write timestamps so.
        ColumnReader::Int96ColumnReader(reader) => batch.fill(reader, |value, out| {
            MICROSECONDS.write_integer(value.to_micros(), out)
        }),
        ColumnReader::FloatColumnReader(reader) => {
            batch.fill(reader, |&value, out| typed::write_float(value.into(), out))
        }
        ColumnReader::DoubleColumnReader(reader) => {
            batch.fill(reader, |&value, out| typed::write_float(value, out))
        }
        ColumnReader::ByteArrayColumnReader(reader) => {
            batch.fill(reader, |value, out| meaning.write_bytes(value.data(), out))
        }
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batch.fill(reader, |value, out| meaning.write_bytes(value.data(), out))
        }
    }
}

struct Batch<'a> {
    max_rows: usize,
    /// The definition level of a value that is not null.
    present_level: i16,
    cells: &'a mut ByteRecord,
}

impl Batch<'_> {
    fn fill<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        write: impl Fn(&T::T, &mut Vec<u8>) -> io::Result<()>,
    ) -> Result<()> {
        // Nulls have a level but no value. A column that cannot be null has no levels.
        let mut levels = Vec::new();
        let mut values = Vec::new();
        let (rows, ..) =
            reader.read_records(self.max_rows, Some(&mut levels), None, &mut values)?;
        let mut values = values.iter();
        let mut cell = Vec::new();
        for row in 0..rows {
            cell.clear();
            let level = levels.get(row).unwrap_or(&self.present_level);
            if *level == self.present_level
                && let Some(value) = values.next()
            {
                write(value, &mut cell)?;
            }
            self.cells.push_field(&cell);
        }
        Ok(())
    }
}

impl Meaning {
    pub(super) fn of(column: &ColumnDescriptor) -> Self {
        // Nanoseconds and half floats are newer than the converted types.
        let is = |logical: LogicalType| column.logical_type_ref() == Some(&logical);
        let is_nanoseconds = |is_utc| is(LogicalType::timestamp(is_utc, TimeUnit::NANOS));
        let is_time =
            |unit| is(LogicalType::time(true, unit)) || is(LogicalType::time(false, unit));
        match column.converted_type() {
            _ if is_nanoseconds(true) || is_nanoseconds(false) => Self::Timestamp {
                per_second: NANOSECONDS_PER_SECOND,
            },
            _ if is_time(TimeUnit::NANOS) => Self::TimeOfDay {
                per_second: NANOSECONDS_PER_SECOND,
            },
            _ if is(LogicalType::Float16) => Self::HalfFloat,
            _ if is(LogicalType::Uuid) => Self::Uuid,
            converted if converted == ConvertedType::TIME_MICROS || is_time(TimeUnit::MICROS) => {
                Self::TimeOfDay {
                    per_second: 1_000_000,
                }
            }
            converted if converted == ConvertedType::TIME_MILLIS || is_time(TimeUnit::MILLIS) => {
                Self::TimeOfDay { per_second: 1000 }
            }
            ConvertedType::TIMESTAMP_MICROS => MICROSECONDS,
            ConvertedType::TIMESTAMP_MILLIS => Self::Timestamp { per_second: 1000 },
            ConvertedType::DATE => Self::Date,
            ConvertedType::DECIMAL => Self::Decimal {
                places: column.type_scale(),
            },
            ConvertedType::UINT_32 | ConvertedType::UINT_64 => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    fn write_integer(self, value: i64, out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Decimal { places } if places != 0 => write!(out, "{value}e-{places}"),
            Self::Date => typed::write_date(value, out),
            Self::Timestamp { per_second } => {
                write!(out, "{}", typed::moment(value, per_second)?)
            }
            Self::TimeOfDay { per_second } => {
                write!(out, "{}", typed::moment(value, per_second)?.time())
            }
            // Durations count in days, as dates do.
            Self::Duration { per_second } => {
                let seconds = value as f64 / per_second as f64;
                typed::write_float(seconds / SECONDS_PER_DAY as f64, out)
            }
            _ => write!(out, "{value}"),
        }
    }

    fn write_bytes(self, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        match self {
            Self::Decimal { places: 0 } => write_big_integer(bytes, out),
            Self::Decimal { places } => {
                write_big_integer(bytes, out)?;
                write!(out, "e-{places}")
            }
            Self::Uuid => bytes.iter().enumerate().try_for_each(|(place, byte)| {
                let starts_group = matches!(place, 4 | 6 | 8 | 10);
                write!(out, "{}{byte:02x}", if starts_group { "-" } else { "" })
            }),
            Self::HalfFloat => typed::write_float(Scalar::Half.decode(bytes, false, u64::MAX), out),
            _ => out.write_all(bytes),
        }
    }
}

/// Writes a big-endian integer in two's complement.
fn write_big_integer(bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    if bytes.len() > MAX_DECIMAL_BYTES {
        return Err(io::Error::other("a decimal has over 256 bits"));
    }
    let is_negative = bytes.first().is_some_and(|&first| first >= 0x80);
    // The decimal digits of the magnitude, lowest first. To negate is to flip all bits and add 1.
    let mut digits = vec![0];
    let mut multiply_and_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            carry += u32::from(*digit) * factor;
            *digit = (carry % 10) as u8;
            carry /= 10;
        }
        while carry > 0 {
            digits.push((carry % 10) as u8);
            carry /= 10;
        }
    };
    for &byte in bytes {
        multiply_and_add(256, u32::from(if is_negative { !byte } else { byte }));
    }
    if is_negative {
        multiply_and_add(1, 1);
        out.push(b'-');
    }
    out.extend(digits.iter().rev().map(|digit| b'0' + digit));
    Ok(())
}
