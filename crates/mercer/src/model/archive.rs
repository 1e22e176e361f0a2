//! The container of a model file: an uncompressed zip of `manifest.json` and `.npy` arrays.
//!
//! The zip's checksums catch damage, and as nothing is compressed, nothing unpacks to more than the file's size.

use std::io::{self, Cursor, Read, Write};

use npyz::{AutoSerialize, NpyFile, WriteOptions, WriterBuilder};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::arrays::{Array, Arrays};
use crate::data::Matrix;

const MANIFEST: &str = "manifest.json";

fn npy<T: AutoSerialize + Copy>(shape: &[usize], values: &[T]) -> io::Result<Vec<u8>> {
    let (mut bytes, shape) = (
        Vec::new(),
        shape.iter().map(|&size| size as u64).collect::<Vec<_>>(),
    );
    let mut writer = WriteOptions::<T>::new()
        .default_dtype()
        .shape(&shape)
        .writer(&mut bytes)
        .begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}

pub(super) fn pack(manifest: &[u8], arrays: &Arrays) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, bytes: &[u8]| {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        zip.start_file(name, options.large_file(bytes.len() >= 1 << 31))?;
        zip.write_all(bytes)
    };
    add(MANIFEST, manifest)?;
    for (name, array) in &arrays.0 {
        let bytes = match array {
            Array::Numbers(matrix) => npy(&[matrix.rows(), matrix.columns()], matrix.values()),
            Array::Counts(counts) => npy(&[counts.len()], counts),
            Array::Bytes(bytes) => npy(&[bytes.len()], bytes),
        };
        add(&format!("{name}.npy"), &bytes?)?;
    }
    Ok(zip.finish()?.into_inner())
}

fn array(bytes: &[u8]) -> io::Result<Array> {
    let file = NpyFile::new(bytes)?;
    let shape: Vec<usize> = file.shape().iter().map(|&size| size as usize).collect();
    let count = shape
        .iter()
        .try_fold(1_usize, |count, &size| count.checked_mul(size));
    if count.is_none_or(|count| count > bytes.len())
        || shape.first().is_some_and(|&rows| rows > bytes.len())
    {
        return Err(io::Error::other("an array is larger than its file"));
    }
    match (
        shape.as_slice(),
        file.dtype().descr().trim_matches(['\'', '<', '>', '|']),
    ) {
        (&[rows, columns], "f8") => Matrix::new(rows, columns, file.into_vec()?)
            .map(Array::Numbers)
            .map_err(io::Error::other),
        ([_], "u8") => file.into_vec().map(Array::Counts),
        ([_], "u1") => file.into_vec().map(Array::Bytes),
        _ => Err(io::Error::other("an array has an unknown type")),
    }
}

/// An opened model file.
pub(super) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// The bytes that may still be read. Entries that overlap cannot add up to more than the file.
    left: usize,
}

impl<'a> Archive<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> io::Result<Self> {
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes))?,
            left: bytes.len(),
        })
    }

    fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.zip.by_name(name)?.read_to_end(&mut bytes)?;
        self.left = self
            .left
            .checked_sub(bytes.len())
            .ok_or_else(|| io::Error::other("its entries overlap"))?;
        Ok(bytes)
    }

    pub(super) fn manifest(&mut self) -> io::Result<Vec<u8>> {
        self.read(MANIFEST)
    }

    pub(super) fn arrays(&mut self, names: &[String]) -> io::Result<Arrays> {
        let one = |name: &String| Ok((name.clone(), array(&self.read(&format!("{name}.npy"))?)?));
        names.iter().map(one).collect::<io::Result<_>>().map(Arrays)
    }
}
