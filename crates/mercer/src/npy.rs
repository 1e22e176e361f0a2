//! The header of a NumPy `.npy` file, which model files and data files share.
//!
//! The file begins with a magic string, a version and the length of a Python dictionary such as
//! `{'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }`. The values follow it.

use std::io::{self, Read};

const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// NumPy pads the header to a multiple of this, so that the values are aligned.
const ALIGNMENT: usize = 64;
/// NumPy's own limit, which keeps a damaged length from claiming memory.
const LONGEST_DICTIONARY: usize = 10_000;

/// What a `.npy` file says of its array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The byte order, kind and size of a value, such as `<f8`.
    pub dtype: String,
    /// Whether the first index varies fastest.
    pub fortran_order: bool,
    /// The size of each dimension. Their product may overflow, or exceed what the file holds.
    pub shape: Vec<usize>,
}

impl Header {
    /// Reads the header, and leaves `file` at the first value.
    ///
    /// An array of records gives an error of the kind [`io::ErrorKind::Unsupported`].
    pub fn read(file: &mut dyn Read) -> io::Result<Self> {
        let mut start = [0; 8];
        file.read_exact(&mut start)?;
        let length_size = match start.strip_prefix(MAGIC) {
            Some([1, _]) => 2,
            Some([2 | 3, _]) => 4,
            _ => return Err(damaged()),
        };
        let mut length = [0; 4];
        file.read_exact(&mut length[..length_size])?;
        let length = u32::from_le_bytes(length) as usize;
        if length > LONGEST_DICTIONARY {
            return Err(damaged());
        }
        let mut dictionary = vec![0; length];
        file.read_exact(&mut dictionary)?;
        let dictionary = String::from_utf8_lossy(&dictionary).replace('"', "'");
        if value_of("descr", &dictionary).is_some_and(|value| value.starts_with('[')) {
            let cause = "the array's values are records";
            return Err(io::Error::new(io::ErrorKind::Unsupported, cause));
        }
        Self::parse(&dictionary).ok_or_else(damaged)
    }

    fn parse(dictionary: &str) -> Option<Self> {
        let dtype = enclosed(value_of("descr", dictionary)?, '\'', '\'')?;
        let order = value_of("fortran_order", dictionary)?;
        let fortran_order = order.split([',', '}']).next()?.trim() == "True";
        if !fortran_order && !order.starts_with("False") {
            return None;
        }
        let sizes = enclosed(value_of("shape", dictionary)?, '(', ')')?;
        let mut shape = Vec::new();
        for size in sizes.trim().split_terminator(',') {
            // Python 2 wrote an L after a long integer.
            shape.push(size.trim().trim_end_matches('L').parse().ok()?);
        }
        Some(Self {
            dtype: dtype.to_owned(),
            fortran_order,
            shape,
        })
    }

    /// The bytes, in version 1.0, that precede the values of a row-major array.
    pub fn encode(dtype: &str, shape: &[usize]) -> Vec<u8> {
        let sizes: String = shape.iter().map(|size| format!("{size}, ")).collect();
        let dictionary =
            format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({sizes}), }}");
        let mut bytes = [MAGIC.as_slice(), &[1, 0]].concat();
        let start = bytes.len() + size_of::<u16>();
        let end = (start + dictionary.len() + 1).next_multiple_of(ALIGNMENT);
        bytes.extend(((end - start) as u16).to_le_bytes());
        bytes.extend(dictionary.bytes());
        bytes.resize(end - 1, b' ');
        bytes.push(b'\n');
        bytes
    }
}

fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "the array's header is damaged")
}

/// The rest of the dictionary, from the value of `key` on.
fn value_of<'a>(key: &str, dictionary: &'a str) -> Option<&'a str> {
    let (_, rest) = dictionary.split_once(&format!("'{key}'"))?;
    Some(rest.trim_start().strip_prefix(':')?.trim_start())
}

/// What lies between `open`, with which `text` begins, and the next `close`.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    Some(text.strip_prefix(open)?.split_once(close)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_version_2(dictionary: &str) -> io::Result<Header> {
        let length = (dictionary.len() as u32).to_le_bytes();
        let bytes = [MAGIC.as_slice(), &[2, 0], &length, dictionary.as_bytes()].concat();
        Header::read(&mut bytes.as_slice())
    }

    #[test]
    fn reads_what_it_encodes_and_refuses_any_part_of_it() {
        for shape in [&[][..], &[0], &[3, 4]] {
            let bytes = Header::encode("<f8", shape);
            assert_eq!(bytes.len() % ALIGNMENT, 0);
            let mut rest = bytes.as_slice();
            assert_eq!(Header::read(&mut rest).unwrap().shape, shape);
            assert!(rest.is_empty());
            for end in 0..bytes.len() {
                assert!(Header::read(&mut &bytes[..end]).is_err());
            }
        }
    }

    #[test]
    fn reads_other_writers_spellings() {
        let header = read_version_2(r#"{"shape":(2L,5L),"descr" : ">i4","fortran_order":True}"#);
        let expected = Header {
            dtype: ">i4".to_owned(),
            fortran_order: true,
            shape: vec![2, 5],
        };
        assert_eq!(header.unwrap(), expected);
    }

    #[test]
    fn refuses_records_and_damage() {
        let kind = |descr: &str, order: &str, shape: &str| {
            let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}");
            read_version_2(&text).unwrap_err().kind()
        };
        let records = kind("[('x', '<f8')]", "False", "(3,)");
        assert_eq!(records, io::ErrorKind::Unsupported);
        assert_eq!(kind("'<f8'", "0", "(3,)"), io::ErrorKind::InvalidData);
        for shape in [
            "(-1,)",
            "(,)",
            "((3,),)",
            "(99999999999999999999999,)",
            "(3",
        ] {
            assert_eq!(kind("'<f8'", "False", shape), io::ErrorKind::InvalidData);
        }
    }
}
