//! NumPy arrays of numbers.

use std::io::{self, Read, Seek, SeekFrom};

use mercer::data::Matrix;
use mercer::npy::Header;
use mercer::{Context, Error, Result};

use super::CHUNK_VALUES;
use super::scalar::Scalar;
use super::source::{Seekable, Source};
use crate::error::unreadable;
use crate::limits;

/// No file is this large, and below it the product of the shape cannot overflow.
const MAX_VALUES: f64 = 1e18;
/// An array in Fortran order costs a seek for each column of a chunk, so its chunks are long.
const MIN_FORTRAN_ROWS: usize = 256;
const VALUES_PER_WRITE: usize = 1 << 15;

/// An array of one to three dimensions, read along the first.
pub(crate) struct Array {
    pub(crate) shape: Vec<usize>,
    file: Box<dyn Seekable>,
    /// Where in the file the values start.
    start: u64,
    scalar: Scalar,
    big_endian: bool,
    fortran_order: bool,
    rows_read: usize,
    buffer: Vec<u8>,
}

impl Array {
    pub(crate) fn open(source: &Source, context: &Context) -> Result<Self> {
        let (mut file, length) = source.open_seekable(context)?;
        let header = Header::read(&mut file).map_err(|error| match error.kind() {
            io::ErrorKind::Unsupported => Error::data(
                "this is no plain array of numbers; \
                 save it with np.save(path, np.asarray(x, float))",
            ),
            _ => unreadable(error),
        })?;
        let Header { dtype, shape, .. } = header;
        let Some(scalar) = scalar_of(&dtype) else {
            bail!(
                "the array's dtype `{dtype}` is not of real numbers; save it with x.astype(float)"
            );
        };
        check_shape(&shape)?;
        let start = file.stream_position().map_err(unreadable)?;
        let count: u64 = shape.iter().map(|&size| size as u64).product();
        let needed = count * scalar.size() as u64;
        let present = length - start;
        ensure!(
            needed <= present,
            "the file is cut short (truncated): its shape {shape:?} needs {needed} bytes, \
             and it has {present}; save it again"
        );
        let array = Self {
            shape,
            file,
            start,
            scalar,
            big_endian: dtype.starts_with('>'),
            fortran_order: header.fortran_order,
            rows_read: 0,
            buffer: Vec::new(),
        };
        limits::check_columns(array.width())?;
        Ok(array)
    }

    /// The size of the first dimension.
    pub(crate) fn rows(&self) -> usize {
        self.shape[0]
    }

    /// The number of values in a row.
    pub(crate) fn width(&self) -> usize {
        self.shape[1..].iter().product()
    }

    /// All values, with the last index running fastest.
    pub(crate) fn load(mut self, context: &Context) -> Result<Vec<f64>> {
        let count = self.rows() * self.width();
        limits::check_memory(count, context)?;
        let min_rows = if self.fortran_order {
            MIN_FORTRAN_ROWS
        } else {
            1
        };
        let chunk_rows = (CHUNK_VALUES / self.width()).max(min_rows);
        let mut values = Vec::with_capacity(count);
        while self.rows_read < self.rows() {
            context.check()?;
            self.read(chunk_rows, &mut values)?;
        }
        Ok(values)
    }

    /// Appends up to `rows` more rows to `out`.
    pub(crate) fn read(&mut self, rows: usize, out: &mut Vec<f64>) -> Result<()> {
        let rows = rows.min(self.rows() - self.rows_read);
        if self.fortran_order && self.width() > 1 && rows > 0 {
            self.read_transposed(rows, out)?;
        } else {
            self.read_values(rows * self.width(), out)?;
        }
        self.rows_read += rows;
        Ok(())
    }

    fn read_transposed(&mut self, rows: usize, out: &mut Vec<f64>) -> Result<()> {
        let width = self.width();
        let first = out.len();
        out.resize(first + rows * width, 0.0);
        let mut values = Vec::new();
        for stored_column in 0..width {
            let offset = (stored_column * self.rows() + self.rows_read) * self.scalar.size();
            let position = SeekFrom::Start(self.start + offset as u64);
            self.file.seek(position).map_err(unreadable)?;
            values.clear();
            self.read_values(rows, &mut values)?;
            // In the file the second index runs faster than the third, and in `out` slower.
            let second = stored_column % self.shape[1];
            let third = stored_column / self.shape[1];
            let column = second * (width / self.shape[1]) + third;
            for (row, &value) in out[first..].chunks_exact_mut(width).zip(&values) {
                row[column] = value;
            }
        }
        Ok(())
    }

    fn read_values(&mut self, count: usize, out: &mut Vec<f64>) -> Result<()> {
        self.buffer.resize(count * self.scalar.size(), 0);
        self.file.read_exact(&mut self.buffer).map_err(unreadable)?;
        self.scalar.decode_all(&self.buffer, self.big_endian, out);
        Ok(())
    }
}

/// A dtype is a byte order, a kind and a size in bytes, such as `<f8`.
fn scalar_of(dtype: &str) -> Option<Scalar> {
    let (kind, size) = dtype.strip_prefix(['<', '>', '|'])?.split_at_checked(1)?;
    match (kind, size.parse().ok()?) {
        ("b" | "u", size @ 1..=8) => Some(Scalar::Unsigned(size)),
        ("i", size @ 1..=8) => Some(Scalar::Signed(size)),
        ("f", 2) => Some(Scalar::Half),
        ("f", 4) => Some(Scalar::Single),
        ("f", 8) => Some(Scalar::Double),
        _ => None,
    }
}

fn check_shape(shape: &[usize]) -> Result<()> {
    let claimed: f64 = shape.iter().map(|&size| size.max(1) as f64).product();
    ensure!(
        claimed < MAX_VALUES,
        "the array's header is damaged: it claims {claimed:e} values; save the array again"
    );
    let dimensions = shape.len();
    ensure!(
        (1..=3).contains(&dimensions),
        "the array has {dimensions} dimensions; reshape it to 1, 2 or 3"
    );
    ensure!(
        !shape.contains(&0),
        "the array is empty, with the shape {shape:?}; it needs at least one value"
    );
    Ok(())
}

/// Writes a matrix of f64 in NumPy's `.npy` format.
pub fn write_npy(out: &mut dyn io::Write, matrix: &Matrix) -> io::Result<()> {
    out.write_all(&Header::encode("<f8", &[matrix.rows(), matrix.columns()]))?;
    let mut buffer = Vec::new();
    for values in matrix.values().chunks(VALUES_PER_WRITE) {
        buffer.clear();
        buffer.extend(values.iter().map(|value| value.to_le_bytes()));
        out.write_all(buffer.as_flattened())?;
    }
    Ok(())
}
