//! NumPy arrays of numbers.

use std::io::{self, Read, Seek, SeekFrom};

use mercer::data::Matrix;
use mercer::{Context, Result};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::scalar::Scalar;
use crate::error::{damaged, unreadable};
use crate::limits;
use crate::source::{Seekable, Source};

/// An array of one to three dimensions, read along the first.
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    file: Box<dyn Seekable>,
    start: u64,
    scalar: Scalar,
    big_endian: bool,
    fortran: bool,
    passed: usize,
    bytes: Vec<u8>,
}

impl Array {
    pub(crate) fn open(source: &Source, context: &Context) -> Result<Self> {
        let (mut file, length) = source.seekable(context)?;
        let head = source.head(4096)?;
        // The library trusts the header's length, nesting and shape.
        let text = head
            .get(10..)
            .unwrap_or_default()
            .split(|&byte| byte == b'\n')
            .next()
            .unwrap_or_default();
        let is_short = head.get(6) == Some(&1) || head.get(10..12) == Some(&[0, 0]);
        let is_flat =
            text.len() < 1000 && text.iter().filter(|byte| b"([{".contains(byte)).count() <= 2;
        ensure!(
            is_short && is_flat,
            "this is no plain array of numbers; save it with np.save(path, np.asarray(x, float))"
        );
        let sizes = text
            .rsplit(|&byte| byte == b'(')
            .next()
            .unwrap_or_default()
            .split(|byte| !byte.is_ascii_digit());
        let claimed: f64 = sizes
            .filter_map(|size| fast_float2::parse::<f64, _>(size).ok())
            .map(|n| n.max(1.0))
            .product();
        ensure!(
            claimed < 1e18,
            "the array's header is damaged: it claims {claimed:e} values; save the array again"
        );
        let header = NpyHeader::from_reader(&mut file).map_err(unreadable)?;
        let DType::Plain(sort) = header.dtype() else {
            return Err(damaged("its values are records"));
        };
        let scalar = match (sort.type_char(), sort.size_field() as usize) {
            (TypeChar::Bool | TypeChar::Uint, size @ 1..=8) => Scalar::Unsigned(size),
            (TypeChar::Int, size @ 1..=8) => Scalar::Signed(size),
            (TypeChar::Float, 2) => Scalar::Half,
            (TypeChar::Float, 4) => Scalar::Single,
            (TypeChar::Float, 8) => Scalar::Double,
            _ => bail!(
                "the array's dtype `{sort}` is not of real numbers; save it with x.astype(float)"
            ),
        };
        let shape: Vec<usize> = header.shape().iter().map(|&size| size as usize).collect();
        ensure!(
            (1..=3).contains(&shape.len()),
            "the array has {} dimensions; reshape it to 1, 2 or 3",
            shape.len()
        );
        ensure!(
            !shape.contains(&0),
            "the array is empty, with the shape {shape:?}; it needs at least one value"
        );
        let start = file.stream_position().map_err(unreadable)?;
        let needed = header.len().saturating_mul(scalar.size() as u64);
        ensure!(
            needed <= length - start,
            "the file is cut short (truncated): its shape {shape:?} needs {needed} bytes, and it has {}; save it again",
            length - start
        );
        let (big_endian, fortran) = (
            sort.endianness() == Endianness::Big,
            header.order() == Order::Fortran,
        );
        let array = Self {
            shape,
            file,
            start,
            scalar,
            big_endian,
            fortran,
            passed: 0,
            bytes: Vec::new(),
        };
        let width = array.width();
        ensure!(
            width <= limits::COLUMNS,
            "{width} columns are over the limit of {}; use fewer",
            limits::COLUMNS
        );
        Ok(array)
    }

    /// The number of values under one index of the first dimension.
    pub(crate) fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// Appends up to `rows` more rows to `out`.
    pub(crate) fn read(&mut self, rows: usize, out: &mut Vec<f64>) -> Result<()> {
        let (rows, width, size) = (
            rows.min(self.shape[0] - self.passed),
            self.width(),
            self.scalar.size(),
        );
        if self.fortran && width > 1 {
            let (first, mut column) = (out.len(), Vec::new());
            out.resize(first + rows * width, 0.0);
            for stored in (0..width).take_while(|_| rows > 0) {
                let at = self.start + ((stored * self.shape[0] + self.passed) * size) as u64;
                self.file.seek(SeekFrom::Start(at)).map_err(unreadable)?;
                column.clear();
                self.read_values(rows, &mut column)?;
                let place =
                    stored % self.shape[1] * (width / self.shape[1]) + stored / self.shape[1];
                out[first + place..]
                    .iter_mut()
                    .step_by(width)
                    .zip(&column)
                    .for_each(|(out, value)| *out = *value);
            }
        } else {
            self.read_values(rows * width, out)?;
        }
        self.passed += rows;
        Ok(())
    }

    fn read_values(&mut self, count: usize, out: &mut Vec<f64>) -> Result<()> {
        self.bytes.resize(count * self.scalar.size(), 0);
        self.file.read_exact(&mut self.bytes).map_err(unreadable)?;
        self.scalar.decode_all(&self.bytes, self.big_endian, out);
        Ok(())
    }

    /// All values, with the last index running fastest.
    pub(crate) fn load(mut self, context: &Context) -> Result<Vec<f64>> {
        let count = self.shape[0] * self.width();
        crate::job::afford(count, context)?;
        let mut values = Vec::with_capacity(count);
        while self.passed < self.shape[0] {
            context.check()?;
            self.read(
                ((1 << 18) / self.width()).max(if self.fortran { 256 } else { 1 }),
                &mut values,
            )?;
        }
        Ok(values)
    }
}

/// Writes a matrix of f64 in NumPy's `.npy` format.
pub fn write_npy(out: &mut dyn io::Write, matrix: &Matrix) -> io::Result<()> {
    // The header is padded so that the values start at a multiple of 64 bytes, as the format asks.
    let header = format!(
        "{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}",
        matrix.rows(),
        matrix.columns()
    );
    out.write_all(b"\x93NUMPY\x01\x00\x76\x00")?;
    writeln!(out, "{header:117}")?;
    let mut bytes = vec![[0; 8]; 1 << 15];
    matrix.values().chunks(bytes.len()).try_for_each(|values| {
        bytes
            .iter_mut()
            .zip(values)
            .for_each(|(bytes, value)| *bytes = value.to_le_bytes());
        out.write_all(bytes[..values.len()].as_flattened())
    })
}
