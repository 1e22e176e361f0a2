//! The container of a model file: an uncompressed zip of `manifest.json` and `.npy` arrays.
//!
//! The zip's checksums catch damage, and as nothing is compressed, nothing unpacks to more than the
//! file's size.

use std::io::{self, Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::arrays::{Array, Arrays};
use crate::data::Matrix;
use crate::npy::Header;

const MANIFEST: &str = "manifest.json";
/// The bytes with which a zip's first entry begins.
const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// Where that entry's name begins.
const NAME_OFFSET: usize = 30;
/// Bytes enough to hold both.
const SIGNATURE_SIZE: usize = 64;
/// An entry from this size on is written with the zip format's 64-bit sizes.
const LARGE_ENTRY: usize = 1 << 31;

/// Whether `start` begins a zip whose first entry is a manifest.
pub(super) fn has_signature(start: &[u8]) -> bool {
    let name = start.get(NAME_OFFSET..).unwrap_or_default();
    start.starts_with(ZIP_MAGIC) && name.starts_with(MANIFEST.as_bytes())
}

/// Whether `bytes` have the signature, or end too soon to show that they do not.
pub(super) fn could_be_start(bytes: &[u8]) -> bool {
    let agrees = bytes.iter().zip(ZIP_MAGIC).all(|(a, b)| a == b);
    has_signature(bytes) || (bytes.len() < SIGNATURE_SIZE && agrees)
}

pub(super) fn pack(manifest: &[u8], arrays: &Arrays) -> io::Result<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, bytes: &[u8]| {
        let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
        zip.start_file(name, options.large_file(bytes.len() >= LARGE_ENTRY))?;
        zip.write_all(bytes)
    };
    add(MANIFEST, manifest)?;
    for (name, array) in &arrays.0 {
        add(&format!("{name}.npy"), &encode(array))?;
    }
    Ok(zip.finish()?.into_inner())
}

/// An opened model file.
pub(super) struct Archive<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// The bytes that may still be read. Entries that overlap cannot add up to more than the file.
    allowance: usize,
}

impl<'a> Archive<'a> {
    pub(super) fn open(bytes: &'a [u8]) -> io::Result<Self> {
        Ok(Self {
            zip: ZipArchive::new(Cursor::new(bytes))?,
            allowance: bytes.len(),
        })
    }

    pub(super) fn manifest(&mut self) -> io::Result<Vec<u8>> {
        self.read(MANIFEST)
    }

    pub(super) fn arrays(&mut self, names: &[String]) -> io::Result<Arrays> {
        let mut arrays = Arrays::default();
        for name in names {
            let bytes = self.read(&format!("{name}.npy"))?;
            arrays.0.insert(name.clone(), decode(&bytes)?);
        }
        Ok(arrays)
    }

    fn read(&mut self, name: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.zip.by_name(name)?.read_to_end(&mut bytes)?;
        if bytes.len() > self.allowance {
            return Err(io::Error::other("its entries overlap"));
        }
        self.allowance -= bytes.len();
        Ok(bytes)
    }
}

/// The `.npy` file of `array`.
fn encode(array: &Array) -> Vec<u8> {
    match array {
        Array::Numbers(matrix) => {
            let mut file = Header::encode("<f8", &[matrix.rows(), matrix.columns()]);
            file.extend(matrix.values().iter().flat_map(|value| value.to_le_bytes()));
            file
        }
        Array::Counts(counts) => {
            let mut file = Header::encode("<u8", &[counts.len()]);
            file.extend(counts.iter().flat_map(|count| count.to_le_bytes()));
            file
        }
        Array::Bytes(bytes) => [&Header::encode("|u1", &[bytes.len()]), &bytes[..]].concat(),
    }
}

fn decode(file: &[u8]) -> io::Result<Array> {
    let too_large = || io::Error::other("an array is larger than its file");
    let mut body = file;
    let Header { dtype, shape, .. } = Header::read(&mut body)?;
    let bytes = |count: Option<usize>| {
        count
            .and_then(|count| body.get(..count))
            .ok_or_else(too_large)
    };
    let words = |count: Option<usize>| -> io::Result<_> {
        let (words, _) = bytes(count.and_then(|count| count.checked_mul(8)))?.as_chunks();
        // A model that was saved on a big-endian machine says so.
        let is_big_endian = dtype.starts_with('>');
        Ok(words.iter().map(move |&word| {
            if is_big_endian {
                u64::from_be_bytes(word)
            } else {
                u64::from_le_bytes(word)
            }
        }))
    };
    match (&shape[..], dtype.trim_start_matches(['<', '>', '|'])) {
        // Rows of no columns take no room in the file, but loops over them would take time.
        (&[rows, _], "f8") if rows > file.len() => Err(too_large()),
        (&[rows, columns], "f8") => {
            let values = words(rows.checked_mul(columns))?.map(f64::from_bits);
            let matrix = Matrix::new(rows, columns, values.collect());
            matrix.map(Array::Numbers).map_err(io::Error::other)
        }
        (&[count], "u8") => Ok(Array::Counts(words(Some(count))?.collect())),
        (&[count], "u1") => Ok(Array::Bytes(bytes(Some(count))?.to_vec())),
        _ => Err(io::Error::other("an array has an unknown type")),
    }
}
