//! The formats that are no tables, and telling all formats apart.

pub(crate) mod fasta;
pub(crate) mod image;
pub(crate) mod libsvm;
pub(crate) mod npy;
pub(crate) mod scalar;
pub(crate) mod ts;
pub(crate) mod tu;
pub(crate) mod wav;

use mercer::Result;

use crate::settings::Dialect;
use crate::source::Source;
use crate::text::Text;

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
    /// Content decides, so that standard input and misnamed files are read too. The name only helps with text.
    pub(crate) fn of(source: &Source, dialect: &Dialect) -> Result<Self> {
        if source.frame().is_some() {
            return Ok(Self::Frame);
        }
        Ok(match source.head(12)?.as_slice() {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Self::Npy,
            [b'F', b'C', b'S', b'0'..=b'9', b'.', b'0'..=b'9', b' ', ..] => Self::Fcs,
            [b'P', b'K', 3, 4, ..] => Self::Workbook,
            [b'P', b'A', b'R', b'1', next, ..] if *next < b' ' => Self::Parquet,
            [0x89, b'P', b'N', b'G', ..] => Self::Png,
            [0xff, 0xd8, 0xff, ..] => Self::Jpeg,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'A', b'V', b'E'] => Self::Wav,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                bail!("this is an old or encrypted Excel file; save it as xlsx or CSV")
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
            _ => Self::of_text(&Text::head(source, dialect.encoding, 1 << 14)?)?,
        })
    }

    fn of_text(head: &[u8]) -> Result<Self> {
        let lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let mut lines = lines
            .filter(|line| !line.is_empty() && !b"#%;".contains(&line[0]))
            .peekable();
        let first = lines.peek().copied().unwrap_or_default();
        let is_entry = |token: &[u8]| {
            let digits = token
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            digits > 0
                && token.get(digits) == Some(&b':')
                && !token.contains(&b',')
                && !token.contains(&b';')
        };
        Ok(match first {
            [b'>', ..] => Self::Fasta,
            [b'@', rest @ ..] if rest.to_ascii_lowercase().starts_with(b"relation") => Self::Arff,
            [b'@', rest @ ..] if rest.to_ascii_lowercase().starts_with(b"problemname") => Self::Ts,
            [b'@', ..]
                if head
                    .split(|&byte| byte == b'\n')
                    .nth(2)
                    .is_some_and(|line| line.starts_with(b"+")) =>
            {
                bail!("FASTQ is not supported; convert it to FASTA, as with `seqtk seq -a`")
            }
            _ if first.starts_with(b"svm_type ") => {
                bail!("this is a model of LIBSVM; use it with `mercer libsvm predict`")
            }
            _ => {
                // Lines of zero vectors hold just a label, so the first line with more decides.
                let is_label = |line: &[u8]| fast_float2::parse::<f64, _>(line).is_ok();
                let line = lines.find(|line| !is_label(line)).unwrap_or_default();
                let mut tokens = line
                    .split(u8::is_ascii_whitespace)
                    .filter(|token| !token.is_empty());
                let (label, entry) = (
                    tokens.next().unwrap_or_default(),
                    tokens.find(|t| !t.starts_with(b"qid:")),
                );
                let is_word = || first == line && !label.iter().any(|byte| b",;|".contains(byte));
                let is_labels = label.split(|&byte| byte == b',').all(is_label);
                let is_sparse =
                    is_entry(label) || ((is_labels || is_word()) && entry.is_some_and(is_entry));
                if is_sparse {
                    Self::Libsvm
                } else {
                    Self::Delimited
                }
            }
        })
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(
            self,
            Self::Delimited | Self::Workbook | Self::Parquet | Self::Arff | Self::Frame
        )
    }
}
