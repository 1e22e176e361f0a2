//! Telling formats apart.

use mercer::Result;

use super::source::Source;
use super::text::Text;
use super::wav;
use crate::settings::Dialect;

/// Enough for the longest signature, which is WAV's.
const SIGNATURE_BYTES: u64 = 12;
/// Enough text to tell a format by, after any remarks at the top of a file.
const TEXT_BYTES: u64 = 1 << 14;
const MAX_TEXT_BYTES: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Delimited,
    Workbook,
    Parquet,
    Arff,
    Frame,
    Libsvm,
    Fasta,
    Ts,
    Npy,
    Fcs,
    Png,
    Jpeg,
    Wav,
}

impl Format {
    /// Content decides, so that standard input and misnamed files are read too. The name only
    /// helps with text.
    pub(crate) fn of(source: &Source, dialect: &Dialect) -> Result<Self> {
        if source.frame().is_some() {
            return Ok(Self::Frame);
        }
        Ok(match source.head(SIGNATURE_BYTES)?.as_slice() {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'F', b'C', b'S', b'0'..=b'9', b'.', b'0'..=b'9', b' ', ..] => Self::Fcs,
            [b'P', b'K', 3, 4, ..] => Self::Workbook,
            // A CSV header may start with `PAR1` too, but not with a control byte after it.
            [b'P', b'A', b'R', b'1', next, ..] if *next < b' ' => Self::Parquet,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            head if wav::has_signature(head) => Self::Wav,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                bail!("this is an old or encrypted Excel file; save it as xlsx or CSV")
            }
            [0x89, b'H', b'D', b'F', ..] => {
                bail!("this is an HDF5 file; in Python, `mercer.read` takes those named `.h5ad`")
            }
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => {
                bail!("TIFF is not supported; convert it to PNG")
            }
            _ if source.has_extension(&["bmp", "gif", "webp"]) => {
                bail!("images must be PNG or JPEG; convert it")
            }
            _ if source.has_extension(&["fcs"]) => Self::Fcs,
            _ if source.has_extension(&["ts"]) => Self::Ts,
            _ if source.has_extension(&["svm", "libsvm", "svmlight"]) => Self::Libsvm,
            _ => Self::of_text(&head_past_remarks(source, dialect)?)?,
        })
    }

    fn of_text(head: &[u8]) -> Result<Self> {
        let all_lines = || head.split(|&byte| byte == b'\n');
        let lines: Vec<&[u8]> = all_lines()
            .filter(|line| !is_remark(line))
            .map(<[u8]>::trim_ascii)
            .collect();
        let first = lines.first().copied().unwrap_or_default();
        let opens_with = |keyword: &[u8]| first.to_ascii_lowercase().starts_with(keyword);
        // A FASTQ record is `@name`, the sequence, `+` and the qualities.
        let third = all_lines().nth(2).unwrap_or_default();
        Ok(if first.starts_with(b">") {
            Self::Fasta
        } else if opens_with(b"@relation") {
            Self::Arff
        } else if opens_with(b"@problemname") {
            Self::Ts
        } else if first.starts_with(b"@") && third.starts_with(b"+") {
            bail!("FASTQ is not supported; convert it to FASTA, as with `seqtk seq -a`")
        } else if first.starts_with(b"svm_type ") {
            bail!("this is a model of LIBSVM; use it with `mercer libsvm predict`")
        } else if are_libsvm(&lines) {
            Self::Libsvm
        } else {
            Self::Delimited
        })
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(
            self,
            Self::Delimited | Self::Workbook | Self::Parquet | Self::Arff | Self::Frame
        )
    }
}

fn is_remark(line: &[u8]) -> bool {
    matches!(line.trim_ascii(), [] | [b'#' | b'%' | b';', ..])
}

/// The start of a text, of which at least half comes after the opening remarks.
fn head_past_remarks(source: &Source, dialect: &Dialect) -> Result<Vec<u8>> {
    let mut length = TEXT_BYTES;
    loop {
        let head = Text::head(source, dialect.encoding, length)?;
        let lines = head.split_inclusive(|&byte| byte == b'\n');
        let remarks: usize = lines.take_while(|it| is_remark(it)).map(<[u8]>::len).sum();
        if 2 * remarks as u64 <= length || length >= MAX_TEXT_BYTES {
            return Ok(head);
        }
        length *= 4;
    }
}

/// Whether the lines go `label index:value ...`, with or without the label.
fn are_libsvm(lines: &[&[u8]]) -> bool {
    let is_number = |text: &[u8]| fast_float2::parse::<f64, _>(text).is_ok();
    // Lines of zero vectors hold just a label, so the first line with more decides.
    let Some(index) = lines.iter().position(|line| !is_number(line)) else {
        return false;
    };
    let mut tokens = lines[index]
        .split(u8::is_ascii_whitespace)
        .filter(|token| !token.is_empty());
    let label = tokens.next().unwrap_or_default();
    let first_entry = tokens.find(|token| !token.starts_with(b"qid:"));
    let is_numeric_label = label.split(|&byte| byte == b',').all(is_number);
    // Further down, a word before `12:30` is more likely a row of a table with times in it.
    let is_word_label = index == 0 && !label.iter().any(|byte| b",;|".contains(byte));
    is_libsvm_entry(label)
        || ((is_numeric_label || is_word_label) && first_entry.is_some_and(is_libsvm_entry))
}

fn is_libsvm_entry(token: &[u8]) -> bool {
    let digits = token.iter().take_while(|byte| byte.is_ascii_digit());
    let digits = digits.count();
    digits > 0 && token.get(digits) == Some(&b':') && !token.iter().any(|byte| b",;".contains(byte))
}
